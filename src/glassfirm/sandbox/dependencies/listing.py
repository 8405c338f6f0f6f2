"""The files of a project, as far as finding and reading its manifests needs them."""

import os
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from glassfirm.base.config_files import parse_toml
from glassfirm.base.errors import Invalid
from glassfirm.base.file_names import native, portable
from glassfirm.base.text import file_text
from glassfirm.workspace import confined

_LARGEST = 50_000_000


class Unreadable(Exception):
    """A manifest cannot be understood. The message names the file."""


class Listing:
    """Every file's name, without environments, caches and `.git`. No link is followed out."""

    def __init__(self, root: Path, depth: int = 200) -> None:
        """`depth` is how many levels are listed. A file can be read by name all the same."""
        self.root = root
        self.folders: dict[str, set[str]] = {}
        """The names of the files in each folder. The root is the empty string."""
        self.environments: list[str] = []
        """Each `node_modules` and virtual environment that is a real folder."""
        level = [""]
        for _ in range(depth):
            level = [inner for folder in level for inner in self._enter(folder)]

    def _enter(self, folder: str) -> list[str]:
        try:
            entries = list(os.scandir(self.root / native(folder)))
        except OSError:
            return []
        if folder and any(entry.name in confined.CACHE_MARKS for entry in entries):
            if any(entry.name == "pyvenv.cfg" for entry in entries):
                self.environments.append(folder)
            return []
        files, inner = self.folders.setdefault(folder, set()), []
        for entry in entries:
            name = portable(entry.name)
            if not entry.is_dir(follow_symlinks=False):
                if not (entry.is_symlink() and confined.is_mount(self.root, join(folder, name))):
                    files.add(name)
            elif name in ("node_modules", ".venv"):
                self.environments.append(join(folder, name))
            elif name != ".git" and name not in confined.CACHES:
                inner.append(join(folder, name))
        return inner

    def has(self, name: str) -> bool:
        folder, _, last = name.rpartition("/")
        return last in self.folders.get(folder, ())

    def holding(self, file: str) -> list[str]:
        """The folders that hold a file of this name, the topmost first."""
        return sorted((f for f, files in self.folders.items() if file in files), key=by_depth)

    def under(self, folder: str) -> list[str]:
        """The files at any depth in a folder."""
        return sorted(
            join(inner, file)
            for inner, files in self.folders.items()
            if is_inside(inner, folder)
            for file in files
        )

    def present(self, folder: str, names: Iterable[str]) -> list[str]:
        return [join(folder, name) for name in names if self.has(join(folder, name))]

    def read(self, name: str) -> bytes:
        """A file's bytes; empty if it is missing, too large, or a link out of the project."""
        with suppress(OSError, ValueError):
            real = Path(os.path.realpath(self.root / native(name))).relative_to(self.root)
            return confined.read(self.root, portable(real), _LARGEST)
        return b""

    def text(self, name: str) -> str:
        """A file's text. It may be UTF-16, as PowerShell writes `pip freeze > requirements.txt`."""
        file = file_text(self.read(name))
        return file.shown.replace("\r", "\n") if file else ""

    def toml(self, name: str) -> dict[str, Any]:
        try:
            return parse_toml(self.text(name), name)
        except Invalid as error:
            raise Unreadable(str(error)) from None

    def matching(self, folder: str, patterns: Iterable[str], file: str) -> list[str]:
        """The folders with that file that a workspace's globs name. `!` takes some away."""
        found: set[str] = set()
        for pattern in sorted(patterns, key=lambda pattern: pattern.startswith("!")):
            glob = _glob(join(folder, pattern.removeprefix("!")))
            named = {inner for inner in self.holding(file) if glob.fullmatch(f"{inner}/")}
            found = found - named if pattern.startswith("!") else found | named
        return sorted(found - {folder})


def _glob(pattern: str) -> re.Pattern[str]:
    text = re.escape(f"{pattern}/").replace(r"\*\*/", "(?:[^/]+/){0,}")
    text = text.replace(r"\*", "[^/]*").replace(r"\?", "[^/]")
    return re.compile(re.sub(r"\\\{(.*?)\\\}", lambda m: f"(?:{m[1].replace(',', '|')})", text))


def join(folder: str, name: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, name))
    return "" if joined == "." else joined


def is_inside(name: str, folder: str) -> bool:
    return not folder or name == folder or name.startswith(f"{folder}/")


def by_depth(folder: str) -> tuple[int, str]:
    return (folder.count("/") + 1 if folder else 0, folder)


def table(parsed: object, *path: str) -> dict[str, Any]:
    """The table at that path of a parsed file; an empty one if something else is there."""
    for name in path:
        parsed = parsed.get(name) if isinstance(parsed, dict) else None
    return parsed if isinstance(parsed, dict) else {}


def strings(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []
