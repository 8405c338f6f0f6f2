"""Package registries on loopback, which the real package managers install from.

Like the public ones, the index sends its clients to another host for the packages themselves.
"""

import base64
import hashlib
import io
import json
import os
import re
import ssl
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

_SETTINGS = re.compile(r"^(PIP_|UV_|POETRY_|NPM_CONFIG_|YARN_|CARGO_|GO[A-Z]|XDG_)|_PROXY$", re.I)


class Site(ThreadingHTTPServer):
    """Serves `pages` by path, and keeps each request's path and headers in `requests`."""

    request_queue_size = 128

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.requests, self.token = {}, [], None
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if certificate else 'http'}://{self.host}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def offer(self, path, content):
        self.pages[path] = content.encode() if isinstance(content, str) else content
        return self.url + path


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server, unquote(urlsplit(self.path).path)
        site.requests.append((self.path, dict(self.headers)))
        status, body = (200, site.pages[path]) if path in site.pages else (404, b"{}")
        if site.token and self.headers["Authorization"] != f"Bearer {site.token}":
            status, body = 401, b"{}"
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if path.endswith("/") else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Registries:
    """Each ecosystem's has `greet` in versions 1.0.0 and 2.0.0, which tells its version."""

    def __init__(self, certificate=None):
        self.index, self.downloads = Site(certificate), Site(certificate)
        self.index.offer("/cargo/config.json", json.dumps({"dl": f"{self.downloads.url}/crates"}))
        for version in ("1.0.0", "2.0.0"):
            said = f'"greet {version}"'
            self.python("greet", version, f"WORDS = {said}\ndef main(): print(WORDS)")
            self.node("greet", version, {"index.js": f"module.exports = {said}"})
            self.crate("greet", version, f"pub const WORDS: &str = {said};")
        self.python("pytest", "9.0.0", "import sys\ndef main(): print('pytest in', sys.prefix)")
        self.module("example.org/greet", "v1.0.0", 'package greet\nconst Words = "greet 1.0.0"')

    def __enter__(self):
        self.index.__enter__()
        self.downloads.__enter__()
        return self

    def __exit__(self, *_):
        self.index.__exit__()
        self.downloads.__exit__()

    def choose(self, home, monkeypatch):
        """Make these the person's registries, so that no package manager looks anywhere else."""
        url = self.index.url
        for name in filter(_SETTINGS.search, list(os.environ)):
            monkeypatch.delenv(name)
        variables = {
            "HOME": home,
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{url}/simple",
            "UV_DEFAULT_INDEX": f"{url}/simple",
            "GOPROXY": f"{url}/go",
            "GOSUMDB": "off",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        mirror = f"<mirror><id>ours</id><mirrorOf>*</mirrorOf><url>{url}/maven</url></mirror>"
        files = {
            ".npmrc": f"registry={url}/npm/\n",
            ".yarnrc": f'registry "{url}/npm/"\n',
            ".cargo/config.toml": (
                '[source.crates-io]\nreplace-with = "ours"\n'
                f'[source.ours]\nregistry = "sparse+{url}/cargo/"\n'
            ),
            ".m2/settings.xml": f"<settings><mirrors>{mirror}</mirrors></settings>",
        }
        for name, text in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)

    def python(self, name, version, code):
        file, page = f"{name}-{version}-py3-none-any.whl", f"/simple/{name}/"
        url = self.downloads.offer(f"/wheels/{file}", wheel(name, version, code))
        link = f'<a href="{url}">{file}</a>'.encode()
        self.index.offer(page, self.index.pages.get(page, b"<!DOCTYPE html>") + link)

    def node(self, name, version, files, **fields):
        package = {"name": name, "version": version, **fields}
        archive = tarball("package", {**files, "package.json": json.dumps(package)})
        url = self.downloads.offer(f"/tarballs/{name}-{version}.tgz", archive)
        digest = base64.b64encode(hashlib.sha512(archive).digest()).decode()
        versions = json.loads(self.index.pages.get(f"/npm/{name}", "{}")).get("versions", {})
        versions[version] = package | {"dist": {"tarball": url, "integrity": f"sha512-{digest}"}}
        page = {"name": name, "dist-tags": {"latest": version}, "versions": versions}
        self.index.offer(f"/npm/{name}", json.dumps(page))

    def crate(self, name, version, code):
        manifest = f'[package]\nname = "{name}"\nversion = "{version}"\n'
        archive = tarball(f"{name}-{version}", {"Cargo.toml": manifest, "src/lib.rs": code})
        self.downloads.offer(f"/crates/{name}/{version}/download", archive)
        entry = {"name": name, "vers": version, "deps": [], "features": {}, "yanked": False}
        line = json.dumps(entry | {"cksum": hashlib.sha256(archive).hexdigest()})
        page = f"/cargo/{name[:2]}/{name[2:4]}/{name}"
        self.index.offer(page, self.index.pages.get(page, b"") + f"{line}\n".encode())

    def module(self, path, version, code):
        root, manifest = f"/go/{path}/@v", f"module {path}\n"
        files = {f"{path}@{version}/go.mod": manifest, f"{path}@{version}/code.go": code}
        self.index.offer(f"{root}/list", version)
        self.index.offer(f"{root}/{version}.info", json.dumps({"Version": version}))
        self.index.offer(f"{root}/{version}.mod", manifest)
        self.index.offer(f"{root}/{version}.zip", _zip(files))


def wheel(name, version, code):
    """One module, whose `main` is a command of the same name."""
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    record = "".join(f"{file},,\n" for file in (*files, f"{info}/RECORD"))
    return _zip(files | {f"{info}/RECORD": record})


def tarball(top, files):
    made = io.BytesIO()
    with tarfile.open(fileobj=made, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.size, entry.mode = len(data), 0o755
            archive.addfile(entry, io.BytesIO(data))
    return made.getvalue()


def _zip(files):
    made = io.BytesIO()
    with zipfile.ZipFile(made, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return made.getvalue()
