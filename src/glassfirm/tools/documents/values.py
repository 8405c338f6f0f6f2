"""Numbers and dates in a column, spelled the plain way where the whole column has one reading."""

import re
from collections.abc import Callable, Iterable
from datetime import date

Reading = Callable[[str], str | None]

_DATE = re.compile(r"(\d{1,4})[-/.年](\d{1,2})[-/.月](\d{1,4})日?( \d{1,2}:\d\d(?::\d\d)?)?")
BLANKS = ("", "-", "–", "—", "n/a", "na", "null", "#n/a")


def plain_column(cells: list[str], *, decimal_comma: bool) -> tuple[list[str], str | None]:
    """The cells, and a note if they were changed or can be read in two ways."""
    values = dict.fromkeys(cell for cell in cells if cell.lower() not in BLANKS)
    numbers = [_POINT, _COMMA] if decimal_comma else [_POINT]
    possible = list(filter(None, (_all(reading, values) for reading in (*numbers, *_DATES))))
    if not possible:
        return cells, None
    first, *others = possible
    for other in others:
        if cell := next((cell for cell in values if first[cell] != other[cell]), None):
            return cells, f"left as written, since {cell} may mean {first[cell]} or {other[cell]}"
    if cell := next((cell for cell in values if first[cell] != cell), None):
        return [first.get(each, each) for each in cells], f"{cell} is written as {first[cell]}"
    return cells, None


def is_figure(cell: str) -> bool:
    """Whether the cell is a number or a date, in any of the readings."""
    return any(reading(cell) for reading in (_POINT, _COMMA, *_DATES))


def _all(reading: Reading, values: Iterable[str]) -> dict[str, str]:
    read = {}
    for value in values:
        plain = reading(value)
        if plain is None:
            return {}
        read[value] = plain
    return read


def _number(point: str, groups: str) -> Reading:
    # Plain spaces also group the digits of telephone numbers, so they need a fraction to count.
    whole = rf"[1-9]\d{{0,2}}(?:[{groups}'’\xa0\u202f]\d{{3}})+"
    whole += rf"|[1-9]\d{{0,2}}(?: \d{{3}})+(?=[{point}])|\d+"
    pattern = re.compile(rf"([-−]?)({whole})(?:[{point}](\d+))?", re.ASCII)

    def read(text: str) -> str | None:
        if not (found := pattern.fullmatch(text)):
            return None
        sign, digits, fraction = found.groups()
        number = re.sub(r"\D", "", digits)
        if fraction:
            number += f".{fraction}"
        return f"-{number}" if sign else number

    return read


def _date(order: str) -> Reading:
    def read(text: str) -> str | None:
        if not (found := _DATE.fullmatch(text)):
            return None
        parts = dict(zip(order, found.groups(), strict=False))
        if not re.fullmatch(r"(19|20)\d\d", parts["y"]):
            return None
        try:
            return date(*(int(parts[key]) for key in "ymd")).isoformat() + (found[4] or "")
        except ValueError:
            return None

    return read


_POINT, _COMMA = _number(".", ","), _number(",", ".")
_DATES = [_date(order) for order in ("ymd", "dmy", "mdy")]
