"""Pointing out numbers and dates that a reader could take the wrong way. None is changed."""

import re

BLANKS = ("", "-", "–", "—", "n/a", "na", "null", "#n/a")

_FIGURE = re.compile(r"[-−]?\d[\d.,'’\s/:年月日-]*")
_DECIMAL_COMMA = re.compile(r"[-−]?\d[\d.'’\s]*,(\d{1,2}|\d{4,})|[-−]?\d{1,3}(\.\d{3})+,\d+")
_GROUPING_COMMA = re.compile(r"[-−]?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,})")
_THOUSANDS_OR_FRACTION = re.compile(r"[-−]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_POINT = re.compile(r"[-−]?(\d+\.(\d{1,2}|\d{4,})|(0|\d{4,})\.\d+)")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(?:19|20)\d\d\b")


def is_figure(cell: str) -> bool:
    """Whether the cell looks like a number or a date."""
    return _FIGURE.fullmatch(cell) is not None


def spelling_note(cells: list[str]) -> str | None:
    """What a script must know to read a column, or what the column itself does not settle."""

    def example(pattern: re.Pattern[str]) -> str | None:
        return next(filter(pattern.fullmatch, cells), None)

    if cell := example(_DECIMAL_COMMA):
        return f"the comma in {cell} may be a decimal point"
    if cell := example(_GROUPING_COMMA):
        return f"the commas in {cell} may group thousands"
    cell = example(_THOUSANDS_OR_FRACTION)
    if cell and ("," in cell or not example(_DECIMAL_POINT)):
        whole = re.sub("[.,]", "", cell)
        return f"{cell} is ambiguous, and may mean {cell.replace(',', '.')} or {whole}"
    dates = [date for date in map(_DAY_AND_MONTH.match, cells) if date]
    if dates and all(int(date[1]) <= 12 and int(date[3]) <= 12 for date in dates):
        return f"{dates[0][0]} is ambiguous, and may have the day or the month first"
    return None
