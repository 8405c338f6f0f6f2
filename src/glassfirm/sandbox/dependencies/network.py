"""How the person reaches the network: their proxy and their certificates."""

import os
import re
import ssl
import urllib.request
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import certifi

_CERTIFICATES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT"),
    *("CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
)
_TRUST_SWITCHES = ("UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "NODE_USE_SYSTEM_CA")
_PORTS = {"http": 80, "https": 443}


class Host(NamedTuple):
    name: str
    port: int

    @classmethod
    def of(cls, url: str) -> "Host | None":
        """None for what is not an HTTP address."""
        with suppress(ValueError):
            parts = urlsplit(url.removeprefix("sparse+"))
            if parts.scheme in _PORTS and re.fullmatch(r"[\w.:-]+", parts.hostname or "", re.A):
                return cls(str(parts.hostname), parts.port or _PORTS[parts.scheme])
        return None

    @property
    def address(self) -> str:
        return f"[{self.name}]:{self.port}" if ":" in self.name else f"{self.name}:{self.port}"

    @property
    def is_local(self) -> bool:
        return re.fullmatch(r"(.*\.)?localhost|127\.[\d.]+|::1|0\.0\.0\.0", self.name) is not None

    def __str__(self) -> str:
        return self.name if self.port in _PORTS.values() else self.address


def without_credentials(text: str) -> str:
    """The text, without the user and password of any address in it."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def certificate_variables() -> dict[str, str]:
    found = {name: os.environ[name] for name in _TRUST_SWITCHES if name in os.environ}
    for name in _CERTIFICATES:
        if os.path.exists(os.environ.get(name, "")):
            found[name] = os.path.abspath(os.environ[name])
    return found


def certificate_paths() -> list[Path]:
    return [Path(path) for name, path in certificate_variables().items() if name in _CERTIFICATES]


def trust(more: Iterable[Path]) -> ssl.SSLContext:
    """Trusts what the person's package managers trust."""
    context = ssl.create_default_context()
    for path in {Path(certifi.where()), *certificate_paths(), *more}:
        with suppress(OSError):  # a folder, or a file that holds no certificate
            context.load_verify_locations(path)
    return context


def proxy_variables() -> dict[str, str]:
    """For a command that has the whole network."""
    found: dict[str, str] = {}
    for scheme, value in urllib.request.getproxies_environment().items():
        if scheme in ("http", "https", "all", "no"):
            plain = value if scheme == "no" else without_credentials(_with_scheme(value))
            found |= {f"{scheme}_proxy": plain, f"{scheme.upper()}_PROXY": plain}
    return found


def upstream_proxy(host: Host, secure: bool, configured: str | None) -> str | None:
    """The person's proxy for this host. `configured` is one from a package manager's settings."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get("https" if secure else "http") or proxies.get("all") or configured
    if not proxy or host.is_local or urllib.request.proxy_bypass(host.address):
        return None
    return _with_scheme(proxy)


def _with_scheme(proxy: str) -> str:
    return proxy if "://" in proxy else f"http://{proxy}"
