"""Finding the files and lines that an answer cites, and checking that they exist.

Much that is no citation looks like one: `localhost:8000`, `12:30`, `node:20`. So a name counts if
it leads to a file, and counts as a mistake only if it can hardly be anything but a file's name.
"""

import difflib
import re
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from glassfirm.base.errors import Invalid, NotFound
from glassfirm.base.file_names import folders_of
from glassfirm.base.output import clip
from glassfirm.base.text import file_text
from glassfirm.tools.edits import lines_of
from glassfirm.tools.files import number_lines
from glassfirm.workspace.confined import CACHES

QUOTED_CHARACTERS = 8_000
"""The most that is quoted for one citation."""
ALL_QUOTED_CHARACTERS = 80_000
"""What the citations of one answer share."""
_LINE_CHARACTERS = 500
_LONGEST_PATH = 300
_SUGGESTED_FOR = 20

# Without emphasis, a name such as __init__.py stays in one piece.
_PARSER = MarkdownIt("commonmark", {"html": False}).disable("emphasis")
_RANGE = r"L?([0-9]{1,9})(?:C[0-9]+)?(?:[-–—~]L?([0-9]{1,9})(?:C[0-9]+)?)?(?![0-9A-Za-z]|\.[0-9])"
_CLOSED = r"(?=[`,.;)\]，。；、）行]|$)"
# After a wide colon or a space, a number may begin a phrase: "a.py:12, 30 lines on".
_LINES = re.compile(
    rf"(?::|#(?=L)|：(?={_RANGE}{_CLOSED})){_RANGE}(?:,{_RANGE}|(?:, |[，、]){_RANGE}{_CLOSED})*"
)
_BEFORE_A_NAME = re.compile(r"^|(?<=[^A-Za-z0-9_./\\$@+~}\])-])(?![/\\])|(?<=[\s`(\"'])|(?<=\s_)")
_PLAIN_NAME = re.compile(r"(?:[^\s`'\"*,;:=<>|(\[，。；：、（「“]|(?<=/)[(\[])+$")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]{0,20}://[!#-&(-_a-~]+")
_STACK_FRAME = re.compile(r"^\s*at .*:[0-9]+:[0-9]+\)?$")
_COPY = re.compile(r"^/.*/copy-[0-9a-f]+/")
_EXTENSIONS = frozenset({
    ".c", ".cfg", ".cpp", ".cs", ".css", ".csv", ".go", ".h", ".html", ".ini", ".java", ".js",
    ".json", ".jsx", ".kt", ".md", ".mjs", ".php", ".py", ".rb", ".rs", ".rst", ".sh", ".sql",
    ".swift", ".toml", ".ts", ".tsx", ".txt", ".vue", ".xml", ".yaml", ".yml",
})  # fmt: skip
_DOMAINS = frozenset({".ai", ".app", ".com", ".dev", ".io", ".local", ".net", ".org", ".test"})
_BARE_NAMES = frozenset({"Dockerfile", "Gemfile", "LICENSE", "Makefile", "README"})


@dataclass(frozen=True)
class Citation:
    path: str
    first: int
    last: int
    text: str
    """The lines, each after its number. The middle of a long passage is left out."""


async def cited(
    answer: str, read: Callable[[str], Awaitable[bytes]], paths: Collection[str]
) -> list[Citation]:
    """What the answer cites among `paths`, in order and each once. Code blocks cite nothing.

    Raises `Invalid`, which lists every citation whose file or lines do not exist.
    """
    project = _Project(paths)
    contents: dict[str, list[str]] = {}
    passages: dict[tuple[str, int, int], list[str]] = {}
    problems: dict[str, str] = {}
    for name, first, last in dict.fromkeys(_mentions(answer, project)):
        try:
            path = project.one_file(name, suggest=len(problems) < _SUGGESTED_FOR)
            if path not in contents:
                contents[path] = _rows(path, await read(path))
            passages[path, first, last] = _passage(path, contents[path], first, last)
        except (Invalid, NotFound) as problem:
            lines = str(first) if first == last else f"{first}-{last}"
            problems[f"{name}:{lines}"] = str(problem)
    if problems:
        listed = "\n".join(f"- {written}: {why}" for written, why in problems.items())
        raise Invalid(
            f"These citations lead nowhere:\n{listed}\n"
            "Correct them or take them out. read_file with numbered=true shows line numbers."
        )
    room = min(QUOTED_CHARACTERS, ALL_QUOTED_CHARACTERS // max(len(passages), 1))
    return [
        Citation(path, first, last, clip(number_lines(rows, first).removesuffix("\n"), room))
        for (path, first, last), rows in passages.items()
    ]


def _rows(path: str, data: bytes) -> list[str]:
    file = file_text(data)
    if file is None:
        raise Invalid(f"{path} is not a text file, so it has no lines. Name it without any.")
    return lines_of(file.shown)


def _passage(path: str, rows: list[str], first: int, last: int) -> list[str]:
    if first < 1:
        raise Invalid("Lines are counted from 1.")
    if last < first:
        raise Invalid("The range ends before it begins.")
    if last > len(rows):
        raise Invalid(f"{path} ends at line {len(rows)}." if rows else f"{path} is empty.")
    return [
        row if len(row) <= _LINE_CHARACTERS else f"{row[:_LINE_CHARACTERS]}[...]\n"
        for row in rows[first - 1 : last]
    ]


class _Project:
    """The files that can be cited."""

    def __init__(self, paths: Collection[str]) -> None:
        self._by_last_part: dict[str, list[str]] = {}
        for path in sorted(paths):
            self._by_last_part.setdefault(path.rpartition("/")[2], []).append(path)
        self._folders = folders_of(paths)
        own = {PurePosixPath(name).suffix for name in self._by_last_part}
        self._extensions = _EXTENSIONS | {e for e in own - _DOMAINS if e[1:2].isalpha()}

    def files(self, name: str) -> list[str]:
        """The file with this path, or else those whose path ends with it."""
        name = _COPY.sub("", name.replace("\\", "/")).removeprefix("./")
        name = re.sub(r"^\$\{(\w+)\}", r"$\1", name)
        namesakes = self._by_last_part.get(name.rpartition("/")[2], [])
        if (whole := name.removeprefix("/")) in namesakes:
            return [whole]
        # "redis:7" is an image, even in a project that has a file docker/redis.
        if name.islower() and "." not in name and "/" not in name:
            return []
        return [path for path in namesakes if path.endswith(f"/{name}")]

    def one_file(self, name: str, *, suggest: bool) -> str:
        found = self.files(name)
        if len(found) == 1:
            return found[0]
        if found:
            raise Invalid(f"Several files end so, such as {' and '.join(found[:4])}. Say which.")
        if suggest and (near := self._near(name)):
            raise Invalid(f"There is no such file. Did you mean {' or '.join(near)}?")
        raise Invalid("There is no such file.")

    def _near(self, name: str) -> list[str]:
        last = name.rpartition("/")[2]
        alike = difflib.get_close_matches(last, self._by_last_part, cutoff=0.75)
        paths = [path for each in alike for path in self._by_last_part[each]]
        return difflib.get_close_matches(name, paths, cutoff=0)

    def could_hold(self, name: str) -> bool:
        """Whether a name that leads to no file was meant as one of the project's files."""
        path = PurePosixPath(name.replace("\\", "/"))
        installed = not {*CACHES, "site-packages"}.isdisjoint(path.parts)
        if not path.parts or path.is_absolute() or name.startswith("~") or installed:
            return False
        if path.suffix in self._extensions or path.name in _BARE_NAMES:
            return True
        return str(path.parent) in self._folders and path.suffix != ""


def _mentions(answer: str, project: _Project) -> Iterator[tuple[str, int, int]]:
    """Each name that is cited, with a first and a last line."""
    for block in _PARSER.parse(answer):
        for line in _prose(block.children or []).split("\n"):
            if _STACK_FRAME.match(line):
                continue
            line = _URL.sub(" ", line)
            for lines in _LINES.finditer(line):
                before = line[max(lines.start() - _LONGEST_PATH, 0) : lines.start()]
                if name := _name_ending(before.rstrip("`*"), project):
                    for first, last in re.findall(_RANGE, lines[0]):
                        yield name, int(first), int(last or first)


def _name_ending(text: str, project: _Project) -> str | None:
    """The file's name with which a text ends, if it does.

    A name may hold spaces and brackets, and Chinese puts no space before it. So every place where
    it could begin is tried, the earliest first.
    """
    for start in _BEFORE_A_NAME.finditer(text):
        if project.files(name := text[start.start() :]):
            return name
    plain = _PLAIN_NAME.search(text)
    if not plain or re.search(r"[A-Za-z0-9_][\[:]$", text[: plain.start()]):
        return None  # a slice such as rows[self.c:3], or a name such as node:internal/main.js
    name = re.sub(r"^[^\x00-\x7f]+(?=[A-Za-z$])", "", plain[0])
    return name if project.could_hold(name) else None


def _prose(tokens: list[Token]) -> str:
    """A paragraph's text, in which a link to a file's lines stands as `path:lines`."""
    parts: list[str] = []
    target, label_at = "", 0
    for token in tokens:
        if token.type == "link_open":
            target, label_at = unquote(str(token.attrs["href"])), len(parts)
        elif token.type == "link_close":
            parts[label_at:] = [f" {_link(''.join(parts[label_at:]), target)} "]
        elif token.type == "code_inline":
            parts.append(f"`{token.content}`")
        elif token.type in ("softbreak", "hardbreak"):
            parts.append("\n")
        else:
            parts.append(token.content)
    return "".join(parts)


def _link(label: str, target: str) -> str:
    """A link's target says better than its label which file is meant."""
    if not target or target.startswith("#") or _URL.match(target):
        return label
    if _LINES.search(target):
        return target
    lines = _LINES.search(label)
    return target + lines[0] if lines else label
