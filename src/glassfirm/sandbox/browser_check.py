"""The `browser-check` program. It runs inside the sandbox, so it imports nothing of Glassfirm.

Its launcher passes what this installation found, as JSON, before the command's own arguments.
"""

import argparse
import json
import linecache
import os
import re
import runpy
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playwright.sync_api import Browser, BrowserContext, Playwright, Response

MAX_SCREENSHOTS = 20
"""As many as a check's evidence keeps."""
_MAX_NOTES = 20


class Site(SimpleHTTPRequestHandler):
    def list_directory(self, path: object) -> None:
        """A listing would be a page with the files' names in it, which a check could pass on."""
        self.send_error(404)

    def log_message(self, format: str, *args: object) -> None:
        pass


class FileServer(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request: object, client_address: object) -> None:
        """A browser hangs up whenever it leaves a page."""


class Screenshots:
    def __init__(self, context: "BrowserContext", folder: Path) -> None:
        self._context, self._folder, self._last = context, folder, b""

    def screenshot(self, name: str = "page") -> None:
        if self._taken() >= MAX_SCREENSHOTS - 1:
            print(f"The screenshot {name} is left out: a check keeps {MAX_SCREENSHOTS}.")
        else:
            self._save(name, self._context.pages[-1].screenshot(timeout=30_000))

    def finish(self) -> None:
        """Take a last screenshot. The round trip also brings in the page's last errors."""
        for page in self._context.pages[-1:]:
            picture = page.screenshot(timeout=30_000)
            if picture != self._last:
                self._save("end", picture)

    def _save(self, name: str, picture: bytes) -> None:
        plain = re.sub(r"\W+", "-", str(name))[:50]
        (self._folder / f"{self._taken() + 1:02}-{plain}.png").write_bytes(picture)
        self._last = picture

    def _taken(self) -> int:
        return len(os.listdir(self._folder))


class PageLog:
    """What the pages did while the script ran."""

    def __init__(self, context: "BrowserContext") -> None:
        self.opened = False
        self.errors: list[str] = []
        self.notes: list[str] = []
        context.on("request", lambda _: setattr(self, "opened", True))
        context.on("weberror", lambda web: self.errors.append(web.error.stack or web.error.message))
        context.on("requestfailed", lambda asked: self._note(f"{asked.failure}: {asked.url}"))
        context.on("response", self._answered)
        context.on("console", lambda said: self._logged(said.type, said.text))

    def _answered(self, response: "Response") -> None:
        if response.status >= 400:
            self._note(f"HTTP {response.status}: {response.url}")

    def _logged(self, level: str, text: str) -> None:
        if level == "error" and not text.startswith("Failed to load resource"):
            self._note(f"console.error: {text}")

    def _note(self, text: str) -> None:
        if not text.endswith("/favicon.ico"):
            self.notes.append(text)


def main() -> int:
    found = json.loads(sys.argv[1])
    if len(sys.argv) == 4 and sys.argv[2] == "--view":
        return _view(found, json.loads(sys.argv[3]))
    parser = argparse.ArgumentParser(
        prog="browser-check",
        description="Serve a folder, and run a Python script that has a Playwright `page`, the "
        "folder's `url`, `expect` and `screenshot(name)`. An uncaught error in the page fails it.",
    )
    parser.add_argument("--root", default=".", help="the folder to serve (default: this one)")
    parser.add_argument("script", help="a Python file, or - for standard input")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the script's sys.argv[1:]")
    given = parser.parse_args(sys.argv[2:])
    try:
        source = sys.stdin.buffer.read() if given.script == "-" else Path(given.script).read_bytes()
    except OSError as error:
        parser.error(f"cannot read {given.script}: {error.strerror}")
    if not os.path.isdir(given.root):
        print(f"There is no folder {given.root} to serve. Build it first.", file=sys.stderr)
        return 1
    with _browsing(found, given.root) as (context, url, pictures):
        sys.argv = [given.script, *given.arguments]
        return _check(context, url, source, pictures)


def _view(found: dict[str, Any], asked: dict[str, Any]) -> int:
    viewer = runpy.run_path(str(Path(__file__).with_name("browser_view.py")))
    root, address = viewer["locate"](asked["url"])
    with _browsing(found, root) as (context, _, pictures):
        log = PageLog(context)
        worked = viewer["look"](context.new_page(), address, asked, pictures)
        problems = [*(f"Uncaught error: {error}" for error in log.errors), *log.notes]
        print("", *(_some(problems) or ["No console errors or failed requests."]), sep="\n")
    return 0 if worked else 1


@contextmanager
def _browsing(found: dict[str, Any], root: str) -> Iterator[tuple["BrowserContext", str, Path]]:
    """A new browser, the address at which `root` is served, and the folder for screenshots."""
    sys.path += found["packages"]
    try:
        from playwright.sync_api import sync_playwright
    except ImportError as error:
        raise SystemExit(_unavailable(f"Playwright does not load ({error}).")) from None
    server = FileServer(("127.0.0.1", 0), partial(Site, directory=os.path.abspath(root)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        sync_playwright() as playwright,
    ):
        # Chromium's launcher is a shell script, so neither PATH nor HOME may be the copy's.
        env = {"PATH": found["path"], "HOME": scratch, "TMPDIR": tempfile.gettempdir()}
        browser = _launch(playwright, found["browsers"], env)
        pictures = Path(os.environ.get("SCREENSHOTS") or tempfile.mkdtemp(dir=scratch))
        url = f"http://127.0.0.1:{server.server_port}/"
        context = browser.new_context(base_url=url, locale="en-US", timezone_id="UTC")
        context.set_default_timeout(10_000)
        context.set_default_navigation_timeout(30_000)
        yield context, url, pictures


def _launch(playwright: "Playwright", paths: Sequence[str], env: dict[str, str]) -> "Browser":
    """Start the first browser that works. An empty path is the one that Playwright installed."""
    from playwright.sync_api import Error

    problem = ""
    for path in paths:
        try:
            return playwright.chromium.launch(
                executable_path=path or None, env={**env}, args=["--disable-gpu"]
            )
        except Error as error:
            problem = error.message
    print(problem[-3000:], file=sys.stderr)
    raise SystemExit(_unavailable(f"Chromium does not start ({problem.splitlines()[0]})."))


def _check(context: "BrowserContext", url: str, source: bytes, pictures: Path) -> int:
    from playwright.sync_api import Error, expect

    log, shots = PageLog(context), Screenshots(context, pictures)
    names = {"page": context.new_page(), "url": url, "expect": expect}
    failures = _run(source, {**names, "screenshot": shots.screenshot})
    try:
        shots.finish()
    except Error as error:
        failures.append(f"The page no longer answers: {error.message.splitlines()[0]}")
    if not (failures or log.opened):
        failures.append("The script opened no page. Call page.goto(url) at its top level.")
    failures += [f"Uncaught error in the page: {error}" for error in _some(log.errors)]
    if failures:
        sys.stdout.flush()
        print(*_some(log.notes), *failures, sep="\n", file=sys.stderr)
    return 1 if failures else 0


def _run(source: bytes, names: dict[str, object]) -> list[str]:
    """Why the script failed, with only its own lines of the traceback."""
    script = "<stdin>" if sys.argv[0] == "-" else os.path.abspath(sys.argv[0])
    linecache.cache[script] = (0, None, source.decode(errors="replace").splitlines(True), script)
    if sys.argv[0] != "-":
        sys.path.append(os.path.dirname(script))
    try:
        exec(compile(source, script, "exec"), {**names, "__name__": "__main__", "__file__": script})
    except SystemExit as ended:
        return [f"The script exited with: {ended.code}"] if ended.code else []
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        own = traceback.format_list([f for f in frames if "/playwright/" not in f.filename])
        told = "".join([*own, *traceback.format_exception_only(error)]).rstrip()
        return [told.replace(f'File "{os.path.dirname(script)}/', 'File "')]
    return []


def _some(lines: Sequence[str]) -> list[str]:
    return [line[:1000] for line in dict.fromkeys(lines)][:_MAX_NOTES]


def _unavailable(why: str) -> int:
    print(f"browser-check is not available: {why}", file=sys.stderr)
    return 127


if __name__ == "__main__":
    sys.exit(main())
