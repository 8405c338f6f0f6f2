"""Seeding small faults in changed lines, to see whether the checks catch them."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from zlib import crc32

from glassfirm.acceptance.syntax import returns
from glassfirm.acceptance.syntax.edits import edits_at
from glassfirm.acceptance.syntax.grammars import Script, scripts_in
from glassfirm.acceptance.syntax.harmless import is_harmless
from glassfirm.acceptance.syntax.places import FUNCTIONS, Edit, Place
from glassfirm.acceptance.syntax.recognise import tests_among
from glassfirm.base.text import storable, text_of

_ENOUGH = 2
"""A function with fewer faults than this gets spare ones too."""
_DIFF_WIDTH = 160
_DIFF_LINES = 6
_FUSING = re.compile(rb"\w\w|[-+*/<>=&|!][-+*/<>=&|]")
"""Two bytes that would read as one token."""


@dataclass(frozen=True)
class Fault:
    """One fault in one file: `original` with the bytes from `start` to `end` replaced."""

    path: str
    line: int
    kind: str
    function: int
    """The offset of the function that it is in, or -1."""
    start: int
    end: int
    replacement: bytes
    original: bytes = field(repr=False)

    @property
    def source(self) -> bytes:
        """The whole file with the fault in it."""
        return self.original[: self.start] + self.replacement + self.original[self.end :]

    @property
    def diff(self) -> str:
        """A unified diff for people to read. Long lines and long changes are cut."""
        lead = self.original[self.original.rfind(b"\n", 0, self.start) + 1 : self.start]
        rest = self.original[self.end :].partition(b"\n")[0]
        old = text_of(lead + self.original[self.start : self.end] + rest).split("\n")
        new = text_of(lead + self.replacement + rest).split("\n")
        column = len(text_of(lead))
        lines = [f"--- a/{self.path}", f"+++ b/{self.path}"]
        lines.append(f"@@ -{self.line},{len(old)} +{self.line},{len(new)} @@")
        for sign, side in (("-", old), ("+", new)):
            lines.append(sign + _cut(side[0], column))
            lines += [sign + _cut(line, 0) for line in side[1:_DIFF_LINES]]
            if len(side) > _DIFF_LINES:
                lines.append(f"{sign}…")
        return storable("\n".join(lines) + "\n")


def faults_in(path: str, source: bytes, lines: Collection[int]) -> list[Fault] | None:
    """The faults that change only the given lines, counted from 1, in the order of the file.

    The result is None if no grammar reads the file. Code that does not parse gets no faults.
    """
    scripts = scripts_in(path, source)
    if scripts is None:
        return None
    asked = _Lines(source, lines)
    faults: dict[tuple[int, int, bytes], Fault] = {}
    found = [each for script in scripts for each in _edits_in(script, asked)]
    offered: Counter[int] = Counter()
    for function, edit in sorted(found, key=lambda each: each[1].spare):
        if edit.spare and offered[function] >= _ENOUGH:
            continue
        offered[function] += 1
        change = (edit.start, edit.end, _set_apart(source, edit))
        faults[change] = Fault(path, asked.number(edit.start), edit.kind, function, *change, source)
    return [faults[change] for change in sorted(faults)]


def pick(faults: Sequence[Fault], most: int) -> list[Fault]:
    """At most `most` faults, always the same ones, in an order of which any start is well spread.

    Files take turns, and so do the functions of a file. A function gives a fault from the line,
    and then of the kind, that has been used least.
    """
    files: dict[str, dict[int, list[Fault]]] = defaultdict(lambda: defaultdict(list))
    for fault in sorted(faults, key=_shuffled):
        files[fault.path][fault.function].append(fault)
    lines: Counter[tuple[str, int]] = Counter()
    kinds: Counter[str] = Counter()
    picked: list[Fault] = []
    while files and len(picked) < most:
        # Whatever has had its turn goes to the end of its dict.
        functions = files.pop(path := next(iter(files)))
        left = functions.pop(function := next(iter(functions)))
        uses = [(lines[path, fault.line], kinds[fault.kind]) for fault in left]
        fault = left.pop(uses.index(min(uses)))
        picked.append(fault)
        lines[path, fault.line] += 1
        kinds[fault.kind] += 1
        if left:
            functions[function] = left
        if functions:
            files[path] = functions
    return picked


class _Lines:
    """The lines that faults may change. As in git, only a line feed ends one."""

    def __init__(self, source: bytes, numbers: Collection[int]) -> None:
        self._starts = [0, *(found.end() for found in re.finditer(rb"\n", source))]
        self._numbers = sorted(set(numbers))

    def number(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def touch(self, start: int, end: int) -> bool:
        return self._among(start, end) > 0

    def cover(self, start: int, end: int) -> bool:
        return self._among(start, end) > self.number(end) - self.number(start)

    def _among(self, start: int, end: int) -> int:
        last = bisect_right(self._numbers, self.number(end))
        return last - bisect_left(self._numbers, self.number(start))


def _edits_in(script: Script, asked: _Lines) -> Iterator[tuple[int, Edit]]:
    """Each edit on the asked lines, after the offset of its function."""
    pending = [Place(script, script.root)]
    while pending:
        place = pending.pop()
        node = place.node
        if not asked.touch(*node.byte_range) or is_harmless(place):
            continue
        if not node.has_error:
            function = node if node.type in FUNCTIONS else place.function
            for edit in edits_at(place):
                if asked.cover(edit.start, edit.end):
                    yield function.start_byte if function else -1, edit
        if not returns.fails(place):
            tests = set(tests_among(script, node))
            pending += [child for child in place.children() if child.node not in tests]


def _set_apart(source: bytes, edit: Edit) -> bytes:
    """The replacement, with a space wherever it would run into its neighbour."""
    before, after = source[edit.start - 1 : edit.start], source[edit.end : edit.end + 1]
    text = edit.replacement
    if edit.kind == "string":
        return text
    if _FUSING.fullmatch(before + (text or after)[:1]):
        text = b" " + text
    return text + b" " if _FUSING.fullmatch(text[-1:] + after) else text


def _shuffled(fault: Fault) -> tuple[int, str, int, bytes]:
    """An order that is fixed, but does not favour the top of a file."""
    key = (fault.path, fault.start, fault.replacement)
    return crc32(ascii(key).encode()), *key


def _cut(line: str, column: int) -> str:
    """A line, or the part of it around a column."""
    line = line.removesuffix("\r")
    start = max(0, column - _DIFF_WIDTH // 2) if len(line) > _DIFF_WIDTH else 0
    end = start + _DIFF_WIDTH
    return ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")
