"""The read-only folders beside the project, which file tools know by their variables."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from glassfirm.base.errors import Invalid
from glassfirm.base.file_names import native, portable
from glassfirm.tools import files
from glassfirm.tools.documents import kind_of
from glassfirm.tools.tool import Result
from glassfirm.workspace import confined

PLAIN = "plain"
"""The folder in `$INPUTS` with each input's plain form."""

_PATH = re.compile(r"\$\{?(INPUTS|SOURCES|SKILLS|BRIEF)\}?(?:/+(.*))?", re.DOTALL)


@dataclass(frozen=True)
class MaterialPath:
    variable: str
    root: Path
    path: str

    def read(self, start: int | None, lines: int | None) -> Result:
        """An input is read in its plain form, where it has one."""
        name = portable(confined.inside(self.root, self.path).relative_to(self.root.resolve()))
        plain = self.root / PLAIN / native(name)
        if self.variable != "INPUTS" or name == "." or not plain.is_dir():
            return Result(files.read_file(self.root, self.path, start, lines))
        if kind_of(name) == "picture":
            said = f"The picture {name} follows. If you see none, say so, and do not guess."
            return Result(said, picture=name)
        parts = sorted(portable(part.relative_to(self.root)) for part in plain.iterdir())
        if len(parts) > 1:
            return Result(f"Read one of its sheets:\n{self._marked(*parts)}")
        return Result(files.read_file(self.root, parts[0], start, lines))

    def list(self, pattern: str | None) -> Result:
        return Result(self._marked(*files.list_files(self.root, self.path, pattern).split("\n")))

    def search(self, pattern: str) -> Result:
        plain = f"{PLAIN}/{self.path}"
        rendered = (
            self.variable == "INPUTS"
            and self.path != "."
            and confined.inside(self.root, plain).is_dir()
        )
        found = files.search_files(self.root, pattern, plain if rendered else self.path)
        return Result(self._marked(*found.split("\n")))

    def _marked(self, *lines: str) -> str:
        return "\n".join(x if x.startswith("[") else f"${self.variable}/{x}" for x in lines)


@dataclass(frozen=True)
class Material:
    folders: Callable[[], Mapping[str, Path]]
    """By variable. Sources come into being while an agent works."""

    def place(self, path: str) -> MaterialPath | None:
        """None for a path in the project. Commands print full paths, so those count too."""
        if named := _PATH.fullmatch(path):
            if (root := self.folders().get(named[1])) is None:
                raise Invalid(f"There is nothing under ${named[1]}.")
            return MaterialPath(named[1], root, named[2] or ".")
        for variable, root in self.folders().items() if path.startswith("/") else ():
            if Path(path).is_relative_to(real := portable(root.resolve())):
                return MaterialPath(variable, root, str(Path(path).relative_to(real)))
        return None

    def protect(self, path: str) -> None:
        if place := self.place(path):
            raise Invalid(f"${place.variable} is read-only. Write into the project instead.")
