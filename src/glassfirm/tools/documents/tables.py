"""A table as people save it, made into CSV with commas and one header.

No value is respelt. Whatever is moved or in doubt is said in the part's description.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise, zip_longest
from pathlib import Path

from glassfirm.base.errors import Invalid
from glassfirm.tools.documents import Part
from glassfirm.tools.documents.values import BLANKS, is_figure, spelling_note

MAX_CELLS = 5_000_000
_TITLE_ROWS = 10
_MAX_NOTES = 20
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_NUMBER_WITH_COMMAS = re.compile(r"\W?\d[\d.]*(,\d[\d.]*)+\W*")
_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|合\s*计|总\s*计|小\s*计)[:：]?", re.IGNORECASE)

Rows = list[list[str]]


class Ambiguous(Exception):
    """A table can be split into cells in more than one way."""


def require_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise Invalid(f"it has a table of more than {MAX_CELLS:,} cells. Split it up.")


def parse(text: str) -> tuple[Rows, list[str]]:
    """The rows of a CSV file, and any doubt about how they were split."""
    csv.field_size_limit(2**30)
    doubts: list[str] = []
    if stated := re.match(r'"?sep=(.)"?[,;]*\r?\n', text, re.IGNORECASE):  # Excel's hint
        text, separator = text[stated.end() :], stated[1]
    else:
        separator, doubts = _separator(text[:100_000])
    require_size(text.count(separator) + text.count("\n"))
    # The last line reveals a quote that is never closed. `strict` would refuse harmless ones too.
    lines = io.StringIO(f"{text}\n\0\n", newline="")
    *rows, end = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    if end != ["\0"]:
        raise Invalid(f"a quotation mark in row {len(rows) + 1} is never closed. Close it.")
    return rows, doubts


def _separator(sample: str) -> tuple[str, list[str]]:
    """The separator that gives the most rows the same number of cells, and any doubt of it.

    `csv.Sniffer` is misled by title rows, and never says that it is unsure.
    """
    fits = {separator: _fit(sample, separator) for separator in _SEPARATORS}
    best, second, *_ = sorted(fits, key=lambda separator: -fits[separator])
    if not fits[best] or (best == "," and _is_one_column_of_numbers(sample)):
        return "\t", []
    if best == "\t" or 2 * fits[second] <= fits[best]:  # nobody types a tab into a cell
        return best, []
    either = f"{_SEPARATORS[best]} or {_SEPARATORS[second]}"
    cuts_numbers = best == "," and re.search(rf"[{second}] ?-?[\d.]+,\d", sample)
    if fits[second] == fits[best] or cuts_numbers:
        raise Ambiguous(f"left as written, since it is ambiguous whether {either} part its cells")
    if second == "," and re.search(r"\d,\d", sample):  # they are decimal commas
        return best, []
    return best, [f"{either} may part its cells, and it was split at {_SEPARATORS[best]}"]


def _fit(sample: str, separator: str) -> int:
    """How many of the first rows have the usual number of cells, if that is more than one."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(reader, 200) if "".join(row).strip())
    best = max((rows for width, rows in widths.items() if width > 1), default=0)
    return best if best * 4 >= widths.total() else 0


def _is_one_column_of_numbers(sample: str) -> bool:
    """Whether the only commas are those of numbers, as in `1,50` under the header `Preis`."""
    header, *rows = sample.strip().splitlines()[:200]
    with_commas = [row for row in rows if "," in row]
    return "," not in header and all(map(_NUMBER_WITH_COMMAS.fullmatch, with_commas))


def write(path: Path, rows: Rows, *, notes: Sequence[str] = ()) -> Part:
    rows = [[_cell(text) for text in row] for row in rows]
    start = _header(rows)
    titles = [" ".join(filter(None, row)) for row in rows[:start] if any(row)]
    rows = [row for row in rows[start:] if any(row)]
    require_size(len(rows) * max(map(len, rows), default=0))
    said = [*notes, *_shape_notes(rows)]
    columns = [list(column) for column in zip_longest(*rows, fillvalue="") if any(column)]
    rows = [list(row) for row in zip(*columns, strict=True)]
    two_headers = _has_second_header(columns)
    if two_headers and _are_groups_above_names(rows[0], rows[1]):
        groups = rows.pop(0)
        titles.append(",".join(groups))
        rows[0] = _told_apart(rows[0], groups)
    elif two_headers:
        said.append(f"the first row may be units and not data: {_short(','.join(rows[1]), 200)}")
    if titles:
        said.append(f"above the header stood: {_short(' / '.join(titles), 600)}")
    labels = (next(filter(None, row), "") for row in rows[1:])
    if totals := [label for label in labels if _TOTAL.fullmatch(label)]:
        said.append(f"{len(totals)} of the rows hold totals ({totals[0]}): do not count them again")
    for name, *cells in zip(*rows, strict=True):
        if note := spelling_note(cells):
            said.append(f"{_short(name, 60)}: {note}")
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    if not rows:
        return Part(path.name, "empty")
    if len(said) > _MAX_NOTES:
        said[_MAX_NOTES:] = [f"{len(said) - _MAX_NOTES} more columns need the same care"]
    shape = f"{len(rows) - 1:,} rows under the header {_short(','.join(rows[0]), 300)}"
    return Part(path.name, "; ".join([shape, *said]))


def _shape_notes(rows: Rows) -> list[str]:
    """What suggests that the first row is no header, or that a separator is part of a value."""
    if not rows:
        return []
    notes = []
    if any(map(is_figure, rows[0])):
        notes.append("the header has figures, so it may be a row of data")
    if longer := sum(any(row[len(rows[0]) :]) for row in rows):
        notes.append(f"{longer} rows have more cells than the header: a value may have been split")
    return notes


def _are_groups_above_names(groups: list[str], names: list[str]) -> bool:
    """As in `,Q1,,Q2,` above `who,n,sum,n,sum`. A real header may leave only its corner blank."""
    return all(names) and not all(groups[1:])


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
    """The index of the first cell that is not empty."""
    return next(index for index, text in enumerate(row) if text)


def _short(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[:limit]}…"
