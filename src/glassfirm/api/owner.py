"""Which process serves a data folder, and the admin's token for it. Light to import."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from glassfirm.base.atomic import replace_file
from glassfirm.base.errors import Invalid, Refused
from glassfirm.settings import Settings


class Taken(Refused):
    """Another process serves this data folder."""


@contextmanager
def owning(home: Path, patience: float = 0.2) -> Iterator[None]:
    """Be the data folder's one server. The lock is released however the process ends."""
    lock = _lock(home)
    try:
        lock.acquire(timeout=patience)  # a client that is only looking holds it for a moment
    except Timeout:
        where = f" at {url}" if (url := server_url(home)) else ""
        raise Taken(f"Another Glassfirm serves {home}{where}. Use it, or end it first.") from None
    try:
        withdraw(home)
        yield
    finally:
        withdraw(home)
        lock.release()


def announce(home: Path, url: str) -> None:
    replace_file(home / "server.url", url.encode(), mode=0o644)


def withdraw(home: Path) -> None:
    (home / "server.url").unlink(missing_ok=True)


def server_url(home: Path) -> str | None:
    """Return the address of a live server. One left by a crash may be someone else's by now."""
    if not (home / "server.url").exists():
        return None
    try:
        with _lock(home).acquire(blocking=False):
            return None
    except Timeout:
        try:
            return (home / "server.url").read_text(encoding="utf-8")
        except FileNotFoundError:
            return None


def admin_token(settings: Settings) -> str:
    """Return the token in the settings, or else the data folder's, which is made on first use."""
    if settings.token:
        return settings.token.get_secret_value()
    path = data_folder(settings.home) / "token"
    if token := _stored_token(path):
        return token
    with FileLock(settings.home / "token.lock"):
        if not _stored_token(path):
            replace_file(path, f"gf_{secrets.token_urlsafe(32)}\n".encode())
        return _stored_token(path)


def _stored_token(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig").strip() if path.exists() else ""


def _lock(home: Path) -> FileLock:
    return FileLock(data_folder(home) / "server.lock", thread_local=False)


def data_folder(home: Path) -> Path:
    """Create the data folder if it is missing, and refuse one that cannot be written."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Invalid(f"GLASSFIRM_HOME: cannot create {home}: {error.strerror}.") from None
    if not os.access(home, os.W_OK):
        raise Invalid(f"GLASSFIRM_HOME: {home} is not writable.")
    return home
