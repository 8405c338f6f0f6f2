"""Replacing a passage in a text, and saying what changed or why nothing did."""

import difflib
import itertools
import re
from collections import Counter

from glassfirm.base.errors import Invalid
from glassfirm.base.text import text_of, uses_crlf

_CONTEXT = 3
_COMPARED_LINES = 3000


def lines_of(text: str) -> list[str]:
    """The lines with their ends. Unlike `splitlines`, this counts lines as grep and git do."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def replace(path: str, data: bytes, old: bytes, new: bytes) -> bytes:
    """Replace the one occurrence of `old` in `data`.

    Either kind of line end in `old` matches both, and `new` takes the kind that it replaces.
    """
    old, new, plain = (text.replace(b"\r\n", b"\n") for text in (old, new, data))
    if not old:
        raise Invalid("`old` is empty. Give the text to replace, or use write_file.")
    if old == new:
        raise Invalid("`old` and `new` are the same, so there is nothing to change.")
    places: list[int] = []
    at = plain.find(old)
    while at >= 0 and len(places) <= 10:
        places.append(at)
        at = plain.find(old, at + 1)
    if not places:
        raise Invalid(_miss(path, text_of(plain), text_of(old), text_of(new)))
    if len(places) > 1:
        numbers = ", ".join(str(plain.count(b"\n", 0, place) + 1) for place in places[:10])
        raise Invalid(
            f"`old` occurs more than once in {path}, at lines {numbers}"
            f"{' and more' if len(places) > 10 else ''}. Add neighbouring lines to make it unique."
        )
    start, end = (_offset(data, plain, at) for at in (places[0], places[0] + len(old)))
    if uses_crlf(data[start:end] if b"\n" in old else data):
        new = new.replace(b"\n", b"\r\n")
    return data[:start] + new + data[end:]


def _offset(data: bytes, plain: bytes, at: int) -> int:
    """The place in `data` that is `at` in `plain`, where CRLF is one byte."""
    ends = itertools.islice(re.finditer(rb"\r?\n", data), plain.count(b"\n", 0, at))
    return at + sum(len(end[0]) - 1 for end in ends)


def _miss(path: str, text: str, old: str, new: str) -> str:
    rows, wanted = text.split("\n"), old.strip("\n").split("\n")
    message = f"`old` was not found in {path}."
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


def unified_diff(name: str, old: bytes | None, new: bytes) -> str:
    if old == new:
        return ""
    header = f"--- {'/dev/null' if old is None else f'a/{name}'}\n+++ b/{name}\n"
    if b"\0" in (old or b"") + new:
        return f"{header}Binary files differ\n"
    a, b = (lines_of(data.decode(errors="replace")) for data in (old or b"", new))
    # Matching takes quadratic time at worst, so it only sees the part that differs.
    same_head = _common(a, b)
    same_tail = _common(a[same_head:][::-1], b[same_head:][::-1])
    head, tail = max(same_head - _CONTEXT, 0), max(same_tail - _CONTEXT, 0)
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    if min(len(a), len(b)) > _COMPARED_LINES:
        hunks = [[("replace", 0, len(a), 0, len(b))]]
    else:
        # Numbers stand in for the context, so that no change slides into it.
        before, after = range(same_head - head), range(tail - same_tail, 0)
        x, y = ([*before, *rows[len(before) : len(rows) - len(after)], *after] for rows in (a, b))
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


def _common(a: list[str], b: list[str]) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((count for count, (x, y) in pairs if x != y), min(len(a), len(b)))


def _span(skipped: int, start: int, end: int) -> str:
    """A hunk's range. Lines count from 1, and an empty range names the line before it."""
    first = start + 1 if end > start else start
    return f"{skipped + first},{end - start}"
