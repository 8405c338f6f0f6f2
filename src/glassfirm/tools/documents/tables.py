"""A table as people save it, made into clean CSV. Whatever is moved or in doubt is noted."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise, zip_longest
from pathlib import Path

from glassfirm.base.errors import Invalid
from glassfirm.tools.documents import Part
from glassfirm.tools.documents.values import BLANKS, is_figure, plain_column

MAX_CELLS = 5_000_000
_TITLE_ROWS = 10
_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|合\s*计|总\s*计|小\s*计)[:：]?", re.IGNORECASE)

Rows = list[list[str]]


def require_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise Invalid(f"it has a table of more than {MAX_CELLS:,} cells. Split it up.")


def parse(text: str) -> tuple[Rows, str]:
    """The rows of a CSV file, and its separator."""
    csv.field_size_limit(2**30)
    if stated := re.match(r'"?sep=(.)"?[,;]*\r?\n', text, re.IGNORECASE):  # Excel's hint
        text, separator = text[stated.end() :], stated[1]
    else:
        separator = max(",;\t|", key=lambda each: _fit(text[:100_000], each))
    require_size(text.count(separator) + text.count("\n"))
    # The last line reveals a quote that is never closed. `strict` would refuse harmless ones too.
    lines = io.StringIO(f"{text}\n\0\n", newline="")
    *rows, end = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    if end != ["\0"]:
        raise Invalid(f"a quotation mark in row {len(rows) + 1} is never closed. Close it.")
    return rows, separator


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How many rows have the usual number of cells, and that number. Only a header tells a
    separator from a decimal comma, and `csv.Sniffer` is misled by title rows."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(reader, 200) if "".join(row).strip())
    fits = [(rows, width) for width, rows in widths.items() if width > 1]
    best = max(fits, default=(0, 0))
    return best if best[0] * 4 >= widths.total() else (0, 0)


def write(
    path: Path, rows: Rows, *, decimal_comma: bool = False, notes: Sequence[str] = ()
) -> Part:
    rows = [[_cell(text) for text in row] for row in rows]
    start = _header(rows)
    titles = " / ".join(" ".join(filter(None, row)) for row in rows[:start] if any(row))
    rows = [row for row in rows[start:] if any(row)]
    require_size(len(rows) * max(map(len, rows), default=0))
    said = list(notes)
    columns = [list(column) for column in zip_longest(*rows, fillvalue="") if any(column)]
    depth = 2 if _has_second_header(columns) else 1
    for column in columns:
        column[depth:], note = plain_column(column[depth:], decimal_comma=decimal_comma)
        if note:
            said.append(f"{_short(' '.join(column[:depth]), 60)}: {note}")
    rows = [list(row) for row in zip(*columns, strict=True)]
    if depth == 2 and all(rows[1]) and not all(rows[0]):
        groups = rows.pop(0)
        titles = " / ".join(filter(None, [titles, ",".join(groups)]))
        rows[0] = _told_apart(rows[0], groups)
    elif depth == 2:
        said.insert(0, f"the first row may be units and not data: {_short(','.join(rows[1]), 200)}")
    if titles:
        said.append(f"above the header stood: {_short(titles, 600)}")
    labels = (next(filter(None, row), "") for row in rows[1:])
    if totals := [label for label in labels if _TOTAL.fullmatch(label)]:
        said.append(f"{len(totals)} of the rows hold totals ({totals[0]}): do not count them again")
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    if not rows:
        return Part(path.name, "empty")
    shape = f"{len(rows) - 1:,} rows under the header {_short(','.join(rows[0]), 300)}"
    return Part(path.name, "; ".join([shape, *said[:20]]))


def _cell(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\0", "").strip().strip("\ufeff\u200b")
    kept = re.fullmatch(r'="([^"]*)"', text)  # how exports keep Excel from dropping zeros
    return kept[1] if kept else text


def _header(rows: Rows) -> int:
    """The header's index. Above it are only single cells, or short rows before a blank one."""
    filled = [(index, sum(map(bool, row))) for index, row in enumerate(rows) if any(row)]
    width = max((count for _, count in filled[:100]), default=0)
    start = 0
    for (index, count), (following, _) in pairwise(filled[: _TITLE_ROWS + 1]):
        if count * 2 > width:
            break
        # A lone cell that is further right is a header with an unnamed first column.
        lone = count == 1 and _first(rows[index]) <= _first(rows[following])
        if following > index + 1 or (lone and start in (0, index)):
            start = following
    return start


def _has_second_header(columns: Rows) -> bool:
    """Whether the second row has words above a column of figures, and no figure itself."""
    if not columns or len(columns[0]) < 4 or any(is_figure(column[1]) for column in columns):
        return False
    return any(
        column[1].lower() not in BLANKS and all(map(is_figure, column[2:12])) for column in columns
    )


def _told_apart(names: list[str], groups: list[str]) -> list[str]:
    """A name that is repeated gets its group's, which is written only above the group's first."""
    counts, group, apart = Counter(names), "", []
    for above, name in zip(groups, names, strict=True):
        group = above or group
        apart.append(f"{group} {name}".strip() if counts[name] > 1 else name)
    return apart


def _first(row: list[str]) -> int:
    return next(index for index, text in enumerate(row) if text)


def _short(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[:limit]}…"
