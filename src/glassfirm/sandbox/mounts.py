"""Giving a copy what is not in git: environments, mounts and what setup made."""

import json
import os
import shutil
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from glassfirm.base.file_names import native, parents, portable
from glassfirm.base.ids import key
from glassfirm.sandbox import environments
from glassfirm.workspace import confined

_COPIED_BYTES, _COPIED_FILES = 50_000_000, 2_000
# What a private folder remembers of its copy.
_COMMITTED, _MOUNTED, _ONLINE = "committed.json", "lent.json", "online"


@dataclass(frozen=True)
class Mount:
    """A file or folder from elsewhere that appears in a copy, read-only."""

    name: str
    """Where it appears in the copy."""
    source: Path
    origin: Path
    """The project's folder in which `source` was made."""
    copied: bool = False
    """Whether the copy gets its own, if it is small, so that a build can write there."""
    replaces: bool = False
    """Whether it takes the place of an environment that a command has made in the copy."""
    imports: tuple[Path, ...] = ()
    """For a virtual environment, further folders to import from."""


@dataclass(frozen=True)
class PrivateFolder:
    """What a copy keeps outside itself: its home folder and its views of what is mounted."""

    root: Path
    copy: Path

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def views(self) -> Path:
        return self.root / confined.MOUNTS

    def open(self) -> None:
        if self.root.exists():
            self.home.mkdir(exist_ok=True)
            return
        self.root.mkdir(parents=True)
        (self.root / "copy").symlink_to(self.copy)
        self.home.mkdir()
        for link in self.root.parent.glob("*/copy"):
            if not os.path.exists(link):
                with suppress(OSError):  # another worker may be clearing it too
                    confined.remove(link.parent)

    def clear_for(self, mounts: Sequence[Mount], environments: Sequence[str]) -> None:
        """Remove what a check's fresh copy would not have, before `mounts` are linked in.

        That is what was mounted earlier and is no longer, and the environments that a command
        with the network has made. `environments` are those in the copy now.
        """
        if not (self.root / _COMMITTED).exists():
            self._note(_COMMITTED, environments)
        names, earlier = [mount.name for mount in mounts], self._recall(_MOUNTED)
        for name in set(earlier) - set(names):
            if confined.is_mount(self.copy, name):
                confined.remove(self.copy / native(name))
        if names != earlier:
            self._note(_MOUNTED, names)
        if (self.root / _ONLINE).exists():
            for name in set(environments) - set(self._recall(_COMMITTED)):
                if confined.status(self.copy, name):
                    confined.remove(self.copy / native(name))
            (self.root / _ONLINE).unlink()

    def going_online(self) -> None:
        """Note that a command is about to be able to install packages by itself."""
        (self.root / _ONLINE).touch()

    def _note(self, file: str, names: Sequence[str]) -> None:
        (self.root / file).write_text(json.dumps(names), encoding="ascii")

    def _recall(self, file: str) -> list[str]:
        with suppress(OSError, ValueError):
            return list(json.loads((self.root / file).read_bytes()))
        return []

    def link(self, mounts: Sequence[Mount], into: Path) -> list[Path]:
        """Link each mount in, unless something of the copy's own is there.

        Returns the folders that the command may write, for the caches of Node's tools.
        """
        writable = []
        for mount in mounts:
            view = (
                self.views / key(portable(into), mount, _changed(mount.source)) / mount.source.name
            )
            if confined.status(into, mount.name) and not confined.is_mount(into, mount.name):
                if not mount.replaces or mount.name in self._recall(_COMMITTED):
                    continue
                confined.remove(into / native(mount.name))
            linked = confined.link_target(into, mount.name) == os.fsencode(view) and view.exists()
            if not linked or not _is_whole(mount, view):
                if any(_is_file_or_link(into, above) for above in parents(mount.name)):
                    continue
                confined.remove(view.parent)
                view.parent.mkdir(parents=True)
                if mount.copied and self._copy_in(mount, view, into):
                    continue
                self._view(mount, view)
                confined.link(into, mount.name, os.fsencode(view))
            if _is_node_modules(mount) and not view.is_symlink():
                writable.append(view)
        return writable

    def _view(self, mount: Mount, view: Path) -> None:
        if mount.source.is_symlink() or not mount.source.is_dir():
            view.symlink_to(mount.source)
        elif _is_node_modules(mount):
            environments.view_node_modules(mount.source, view, mount.origin, self.copy)
        elif environments.is_venv(mount.source):
            environments.view_venv(mount.source, view, mount.origin, self.copy, mount.imports)
        else:
            view.symlink_to(mount.source)

    def _copy_in(self, mount: Mount, draft: Path, into: Path) -> bool:
        source = mount.source
        if _is_node_modules(mount) or environments.is_venv(source) or not _is_small(source):
            return False
        try:
            if source.is_dir():
                shutil.copytree(source, draft, symlinks=True)
            else:
                shutil.copy2(source, draft)
            with confined.parent_of(into, mount.name, create=True) as (folder, last):
                os.rename(os.fsencode(draft), last, dst_dir_fd=folder)
        except OSError:
            confined.remove(draft)
            return False
        return True


def installed(folder: Path, packages: Iterable[str] = ()) -> list[str]:
    """The environments in a person's folder: the upper ones, and those of these packages."""
    beside = (
        f"{package}/{name}" for package in packages if package for name in ("node_modules", ".venv")
    )
    found, level = [name for name in beside if os.path.isdir(folder / native(name))], [""]
    for _ in range(3):
        deeper = []
        for above in level:
            with suppress(OSError):
                for entry in os.scandir(folder / native(above)):
                    if not entry.is_dir():
                        continue
                    name = f"{above}/{portable(entry.name)}".removeprefix("/")
                    if entry.name == "node_modules" or environments.is_venv(Path(entry)):
                        found.append(name)
                    elif not entry.is_symlink() and not entry.name.startswith("."):
                        deeper.append(name)
        level = deeper[:500]
    return sorted(set(found))


def _is_node_modules(mount: Mount) -> bool:
    return mount.name.rpartition("/")[2] == "node_modules"


def _is_whole(mount: Mount, view: Path) -> bool:
    return not _is_node_modules(mount) or environments.is_whole(view, mount.source)


def _is_file_or_link(root: Path, name: str) -> bool:
    about = confined.status(root, name)
    return about is not None and not stat.S_ISDIR(about.st_mode)


def _changed(source: Path) -> list[int]:
    """Times that change when a package is installed or removed."""
    return [path.lstat().st_mtime_ns for path in (source, *source.glob("lib/*/site-packages"))]


def _is_small(source: Path) -> bool:
    if source.is_symlink():
        return False
    size, count = source.stat().st_size, 0
    for folder, _, names in os.walk(source):
        count += len(names)
        size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
        if count > _COPIED_FILES:
            return False
    return size <= _COPIED_BYTES
