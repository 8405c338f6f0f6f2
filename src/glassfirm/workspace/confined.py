"""Access to a folder that someone else may be changing.

Every step is opened relative to the one before and never through a link, so a link swapped in at
any moment leads nowhere. Names are relative, in the form of `base.file_names`.
"""

import errno
import hashlib
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from glassfirm.base.errors import Invalid
from glassfirm.base.file_names import encode, native, portable

MOUNTS = ".glassfirm-lent"
"""A link that leads through a folder of this name is one of our mounts, and is never committed."""

CACHES = frozenset({
    ".venv", "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache",
    ".hypothesis", ".tox", ".nox", ".gradle", ".next", ".nyc_output", ".parcel-cache", ".turbo",
})  # fmt: skip
CACHE_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG")
"""A folder that holds one of these is an environment or a cache, whatever its name."""

_FOLDER = os.O_RDONLY | os.O_DIRECTORY


@contextmanager
def parent_of(root: Path, name: str, *, create: bool = False) -> Iterator[tuple[int, bytes]]:
    """The open folder that holds `name`, and the name's last part."""
    *steps, last = parts = encode(name).split(b"/")
    if b".." in parts:
        raise OSError(errno.EINVAL, "the name leads out of the folder", name)
    folder = os.open(root, _FOLDER)
    try:
        for step in steps:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(step, dir_fd=folder)
            above, folder = folder, os.open(step, _FOLDER | os.O_NOFOLLOW, dir_fd=folder)
            os.close(above)
        yield folder, last
    finally:
        os.close(folder)


def status(root: Path, name: str) -> os.stat_result | None:
    """Like `lstat`, but None if nothing is there, or if the way there is not through folders."""
    try:
        with parent_of(root, name) as (folder, last):
            return os.lstat(last, dir_fd=folder)
    except (FileNotFoundError, NotADirectoryError):
        return None


def read(root: Path, name: str, limit: int | None = None) -> bytes:
    with parent_of(root, name) as (folder, last):
        # Without O_NONBLOCK, opening a FIFO waits for a writer.
        opened = os.open(last, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        found = os.fstat(opened)
        if stat.S_ISDIR(found.st_mode):
            raise OSError(errno.EISDIR, "it is a folder", name)
        if not stat.S_ISREG(found.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file", name)
        if limit is not None and found.st_size > limit:
            raise OSError(errno.EFBIG, f"it is larger than {limit:,} bytes", name)
        with open(opened, "rb", closefd=False) as file:
            return file.read(found.st_size)
    finally:
        os.close(opened)


def write(root: Path, name: str, data: bytes, mode: int | None = None, *, new: int = 0o666) -> None:
    """Replace a file in one step. Without a `mode`, it gets `new` less the umask."""
    with replacing(root, name) as (folder, draft):
        opened = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, new, dir_fd=folder)
        with open(opened, "wb") as file:
            if mode is not None:
                os.fchmod(opened, stat.S_IMODE(mode))
            file.write(data)
            file.flush()
            os.fsync(opened)


def link(root: Path, name: str, target: bytes) -> None:
    with replacing(root, name) as (folder, draft):
        os.symlink(target, draft, dir_fd=folder)


def draft_name(last: bytes) -> str:
    """The same for a name each time, so that a repeat clears what a crash left."""
    return f".glassfirm-{hashlib.sha256(last).hexdigest()[:16]}.tmp"


@contextmanager
def replacing(root: Path, name: str) -> Iterator[tuple[int, str]]:
    """Give the open folder, and a name in it for a draft, which then takes the file's place."""
    with parent_of(root, name, create=True) as (folder, last):
        draft = draft_name(last)
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=folder)
        try:
            yield folder, draft
            os.replace(draft, last, src_dir_fd=folder, dst_dir_fd=folder)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft, dir_fd=folder)
            raise


def link_target(root: Path, name: str) -> bytes | None:
    """Where a link points, or None if `name` is no link."""
    try:
        with parent_of(root, name) as (folder, last):
            return os.readlink(last, dir_fd=folder)
    except OSError:
        return None


def is_mount(root: Path, name: str) -> bool:
    return f"/{MOUNTS}/".encode() in (link_target(root, name) or b"")


def is_cache(folder: Path) -> bool:
    return any(os.path.lexists(folder / mark) for mark in CACHE_MARKS)


def entries(root: Path, name: str = "") -> list[tuple[str, os.stat_result]]:
    """What a folder holds, by name from the root, in order."""
    prefix = f"{name}/" if name else ""
    found = []
    with parent_of(root, prefix + ".") as (folder, _):
        for entry in os.listdir(folder):
            with suppress(FileNotFoundError):
                found.append((prefix + portable(entry), os.lstat(entry, dir_fd=folder)))
    return sorted(found, key=lambda entry: entry[0])


def walk(root: Path, start: str = "", depth: int = 200) -> Iterator[tuple[str, os.stat_result]]:
    """Everything but folders under `start`, without entering caches or `.git`."""
    try:
        found = entries(root, start)
    except OSError:
        return
    for name, about in found:
        last = name.rpartition("/")[2]
        if last in CACHES or last == ".git":
            continue
        if not stat.S_ISDIR(about.st_mode):
            yield name, about
        elif depth > 1 and not is_cache(root / native(name)):
            yield from walk(root, name, depth - 1)


def remove(path: Path) -> None:
    """Remove whatever is there, also folders that a command left without permissions."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(0o700)
        for above, folders, _ in os.walk(path):
            for folder in folders:
                if not (inner := Path(above, folder)).is_symlink():
                    inner.chmod(0o700)
        shutil.rmtree(path)


def inside(root: Path, path: str) -> Path:
    """Where `path` really leads, which must be within `root`."""
    root = root.resolve()
    try:
        found = Path(os.path.realpath(root / native(path)))
    except ValueError:
        raise Invalid(f"{path!r} is not a valid path.") from None
    if not found.is_relative_to(root):
        raise Invalid(
            f"{path} leads outside the working copy. Give a path from its root, such as "
            "src/app.py. Installed dependencies can be read with a command."
        )
    return found
