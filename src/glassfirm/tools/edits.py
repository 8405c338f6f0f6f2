"""Replacing a passage in a text, and saying what changed or why nothing did."""

import difflib
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from glassfirm.base.errors import Invalid
from glassfirm.base.secrets import MASK
from glassfirm.base.text import storable

_CONTEXT = 3
_COMPARED_LINES = 3000
_MASKED_VALUE = r"(\S{1,4000}?)"
_MASKED_END_OF_LINE = r"""([^\s"'`@,;]{1,4000})$"""


def lines_of(text: str) -> list[str]:
    """The lines with their ends. Unlike `splitlines`, this counts lines as grep and git do."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


@dataclass(frozen=True)
class Replacement:
    """`text` takes the place of the characters from `start` to `end`."""

    start: int
    end: int
    text: str


def replacement(path: str, text: str, old: str, new: str) -> Replacement:
    """How to replace the one occurrence of `old` in `text`. LF and CRLF match each other."""
    old, new, plain = (each.replace("\r\n", "\n") for each in (old, new, text))
    if not old:
        raise Invalid("`old` is empty. Give the text to replace, or use write_file.")
    if old == new:
        raise Invalid("`old` and `new` are the same, so there is nothing to change.")
    if MASK in old and old not in plain:
        old, new = _unmasked(path, plain, old, new)
    at = _only_place(path, plain, old, new)
    start, end = _offset(text, plain, at), _offset(text, plain, at + len(old))
    passage = text[start:end]
    # Within one line, that line's own end is the one to follow.
    surroundings = passage if "\n" in passage else text[end : text.find("\n", end) + 1] or text
    return Replacement(start, end, with_line_ends(new, passage, usual_line_end(surroundings)))


def _unmasked(path: str, text: str, old: str, new: str) -> tuple[str, str]:
    """`old` and `new` with the file's own values in place of the masks that the agent was shown.

    A value is put back only before or after all that changes, so none can be moved or copied.
    """
    first, *rest = old.split(MASK)
    pattern = re.escape(first)
    for piece in rest:
        pattern += _MASKED_VALUE + re.escape(piece) if piece else _MASKED_END_OF_LINE
    found = list(itertools.islice(re.finditer(pattern, text, re.MULTILINE), 2)) if first else []
    if len(found) != 1:
        raise Invalid(
            f"`old` does not name one place in {path}. {MASK} stands for a secret: name only "
            "text before or after it, or copy whole lines around it."
        )
    values = found[0].groups()
    start, from_end = _common_ends(old, new)
    end = len(new) - from_end
    head, changed, tail = new[:start], new[start:end], new[end:]
    last_values = values[len(values) - tail.count(MASK) :]
    return found[0][0], _filled(head, values) + changed + _filled(tail, last_values)


def _filled(text: str, values: Iterable[str]) -> str:
    """The text with the next value in the place of each mask."""
    remaining = iter(values)
    return re.sub(re.escape(MASK), lambda _: next(remaining), text)


def _only_place(path: str, text: str, old: str, new: str) -> int:
    places: list[int] = []
    at = text.find(old)
    while at >= 0 and len(places) <= 10:
        places.append(at)
        at = text.find(old, at + 1)
    if not places:
        raise Invalid(_miss(path, storable(text), old, new))
    if len(places) > 1:
        numbers = ", ".join(str(text.count("\n", 0, place) + 1) for place in places[:10])
        raise Invalid(
            f"`old` occurs more than once in {path}, at lines {numbers}"
            f"{' and more' if len(places) > 10 else ''}. Add neighbouring lines to make it unique."
        )
    return places[0]


def _offset(text: str, plain: str, at: int) -> int:
    """The place in `text` that is `at` in `plain`, where CRLF is one character."""
    ends = itertools.islice(re.finditer(r"\r?\n", text), plain.count("\n", 0, at))
    return at + sum(len(end[0]) - 1 for end in ends)


def usual_line_end(text: str) -> str:
    if "\r" in text and "\n" not in text:
        return "\r"
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def with_line_ends(new: str, old: str, usual: str) -> str:
    """`new`, where a line that `old` has keeps its end there, and any other LF becomes `usual`."""
    rows = lines_of(new)
    ended = [re.sub(r"(?<!\r)\n", usual, row) for row in rows]
    if "\r\n" in old:
        saved = lines_of(old)
        read = [row.replace("\r\n", "\n") for row in saved]
        for old_at, new_at, count in _unchanged(read, rows):
            ended[new_at : new_at + count] = saved[old_at : old_at + count]
    return "".join(ended)


def _unchanged(a: list[str], b: list[str]) -> list[tuple[int, int, int]]:
    """The runs of lines that both have: where each begins in `a` and in `b`, and its length."""
    head, tail = _common_ends(a, b)
    runs = [(0, 0, head), (len(a) - tail, len(b) - tail, tail)]
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    if min(len(a), len(b)) <= _COMPARED_LINES:
        for run in difflib.SequenceMatcher(None, a, b).get_matching_blocks():
            runs.append((head + run.a, head + run.b, run.size))
    return runs


def _miss(path: str, text: str, old: str, new: str) -> str:
    """Say that `old` is not in the text, and what is most like it."""
    rows, wanted = text.split("\n"), old.strip("\n").split("\n")
    message = f"`old` was not found in {path}."
    if "\ufffd" in old:
        return f"{message} U+FFFD stands for bytes that cannot be read. Name the text beside them."
    if len(new.strip()) > 20 and new in text:
        message += " `new` is there already, so this edit may have been made."
    first = _nearest([row.strip()[:200] for row in rows], [row.strip()[:200] for row in wanted])
    if first is None:
        return f"{message} Nothing in the file is like it. Read the file and copy the text exactly."
    near = rows[first : first + len(wanted)]
    passage = "\n".join(near)
    if passage.split() == old.split():
        message += " Only its whitespace differs."
    return (
        f"{message} The nearest match is at lines {first + 1}-{first + len(near)}; "
        f"copy it exactly:\n{passage[:3000]}"
    )


def _nearest(rows: list[str], wanted: list[str]) -> int | None:
    """Where the passage most likely starts: each of its lines votes, a rare one for more."""
    places: dict[str, list[int]] = {}
    for number, row in enumerate(rows):
        places.setdefault(row, []).append(number)
    votes: Counter[int] = Counter()
    for offset, row in enumerate(wanted[:200]):
        if not row:
            continue
        for number in places.get(row, [])[:200]:
            votes[max(number - offset, 0)] += 1000 // len(places[row]) + 1
    if votes:
        return votes.most_common(1)[0][0]
    longest = max(wanted, key=len)
    words = set(re.findall(r"\w+", longest))
    likely = sorted(places, key=lambda row: -len(words.intersection(re.findall(r"\w+", row))))
    close = difflib.get_close_matches(longest, likely[:300], n=1, cutoff=0.5)
    return max(places[close[0]][0] - wanted.index(longest), 0) if close else None


def unified_diff(name: str, old: str | None, new: str) -> str:
    """The change as git shows it. `old` is None for a new file."""
    if old == new:
        return ""
    header = f"--- {'/dev/null' if old is None else f'a/{name}'}\n+++ b/{name}\n"
    if "\0" in (old or "") + new:
        return f"{header}Binary files differ\n"
    a, b = lines_of(storable(old or "")), lines_of(storable(new))
    # Matching takes quadratic time at worst, so it only sees the part that differs.
    same_head, same_tail = _common_ends(a, b)
    head, tail = max(same_head - _CONTEXT, 0), max(same_tail - _CONTEXT, 0)
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    if min(len(a), len(b)) > _COMPARED_LINES:
        hunks = [[("replace", 0, len(a), 0, len(b))]]
    else:
        # Numbers stand in for the context, so that no change slides into it.
        before, after = range(same_head - head), range(tail - same_tail, 0)
        x = [*before, *a[len(before) : len(a) - len(after)], *after]
        y = [*before, *b[len(before) : len(b) - len(after)], *after]
        hunks = [[*hunk] for hunk in difflib.SequenceMatcher(None, x, y).get_grouped_opcodes()]
    rows = []
    for hunk in hunks:
        (_, a_start, _, b_start, _), (_, _, a_end, _, b_end) = hunk[0], hunk[-1]
        rows.append(f"@@ -{_span(head, a_start, a_end)} +{_span(head, b_start, b_end)} @@\n")
        for kind, a_from, a_to, b_from, b_to in hunk:
            rows += ((" " if kind == "equal" else "-") + row for row in a[a_from:a_to])
            rows += ("+" + row for row in b[b_from:b_to] if kind != "equal")
    unended = "\n\\ No newline at end of file\n"
    return header + "".join(row if row.endswith("\n") else row + unended for row in rows)


def file_of(diff: str) -> str:
    """The name of the file that `unified_diff` compared."""
    return diff.partition("\n+++ b/")[2].partition("\n")[0]


def _common_ends(a: Sequence[str], b: Sequence[str]) -> tuple[int, int]:
    """How many items are the same at the start, and how many of the others at the end."""
    head = _common_start(a, b)
    return head, _common_start(a[head:][::-1], b[head:][::-1])


def _common_start(a: Sequence[str], b: Sequence[str]) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((count for count, (x, y) in pairs if x != y), min(len(a), len(b)))


def _span(skipped: int, start: int, end: int) -> str:
    """A hunk's range. Lines count from 1, and an empty range names the line before it."""
    first = start + 1 if end > start else start
    return f"{skipped + first},{end - start}"
