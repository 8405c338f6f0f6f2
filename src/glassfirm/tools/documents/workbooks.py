"""The cells of an xlsx workbook, as text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from glassfirm.tools.documents.tables import Rows, require_size

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")


@dataclass(frozen=True)
class Sheet:
    title: str
    rows: Rows
    notes: list[str]


def sheets(source: Path) -> Iterator[Sheet]:
    # Given as files, since openpyxl refuses a path by its suffix.
    with source.open("rb") as file, source.open("rb") as again:
        book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        formulas = load_workbook(again, read_only=True, keep_links=False)
        for sheet, written in zip(book.worksheets, formulas.worksheets, strict=True):
            if read := _sheet(sheet, written):
                yield read


def _sheet(sheet: Any, written: Any) -> Sheet | None:
    with sheet._get_source() as part:  # a streamed sheet has no other way to its merged cells
        xml = part.read()
    sheet.reset_dimensions()  # many programs state them wrongly
    written.reset_dimensions()
    beside = written.iter_rows() if _FORMULA.search(xml) else None
    rows: Rows = []
    cells = uncomputed = 0
    for row in sheet.iter_rows():
        texts = [_text(cell) for cell in row]
        for column, cell in enumerate(next(beside) if beside else ()):
            # A formula that gave the empty text is saved with the type `str`.
            if cell.data_type == "f" and row[column].value is None and row[column].data_type == "n":
                texts[column] = str(getattr(cell.value, "text", cell.value))
                uncomputed += 1
        while texts and not texts[-1]:
            texts.pop()
        cells += len(texts)
        require_size(cells)
        rows.append(texts)
    if not cells:
        return None
    for merged in _MERGED.findall(xml):
        _fill_down(rows, merged.decode())
    notes = [] if sheet.sheet_state == "visible" else ["a hidden sheet"]
    if uncomputed:
        notes.append(f"{uncomputed} formulas were saved without a value, and stand as formulas")
    return Sheet(sheet.title, rows, notes)


def _fill_down(rows: Rows, merged: str) -> None:
    """A label that spans rows belongs to each. A number must not be counted again."""
    left, top, _, bottom = range_boundaries(merged)
    assert left and top and bottom
    label = "".join(rows[top - 1][left - 1 : left]) if top <= len(rows) else ""
    if label and not re.fullmatch(r"-?[\d.]+", label):
        for row in filter(None, rows[top:bottom]):
            row += [""] * (left - len(row))
            row[left - 1] = label


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case date() | time():
            return value.isoformat()
        case float():
            return f"{value:.15g}"  # the digits that a spreadsheet keeps
        case int() if re.fullmatch("0{2,}", cell.number_format or ""):
            return f"{value:0{len(cell.number_format)}}"  # a postcode, say
    return str(value)
