"""Finding listed secrets, in every form in which programs print them."""

import base64
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from urllib.parse import quote

from glassfirm.base.secrets.patterns import Pattern, compiled
from glassfirm.base.secrets.values import is_random, scrambled

SHORTEST_PIECE = 12
"""So many characters of a key are found wherever it was cut, wrapped or coloured."""
_BLOCK, _STEP = 8, 4
"""Blocks of this size and at this distance are looked for. Every piece holds a whole one."""
_START = 32
"""How much of a form is looked for. The rest is then compared."""
_MOST_IN_FULL = 200
"""Further values are found only whole and as they are, so that the search stays quick."""
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;"})


class Known:
    def __init__(self, secrets: Iterable[str], shortest: int) -> None:
        self._shortest = shortest
        self._secrets = [s for s in dict.fromkeys(secrets) if len(os.fsencode(s)) >= shortest]

    def places(self, data: bytes) -> Iterator[tuple[int, int]]:
        at = 0
        while self._secrets and (match := self._pattern.search(data, at)):
            at = match.start()
            for size in self._sizes:
                for form, offset in self._clues.get(data[at : at + size], ()):
                    if place := _place(data, at, form, offset):
                        yield place
            at += 1

    def undecided(self, data: bytes, least: int) -> int:
        """From where on the data is the first `least` or more bytes of a secret."""
        earliest = len(data)
        for form in self._forms:
            start = data.find(form[:least], max(len(data) - len(form) + 1, 0))
            while start >= 0 and not form.startswith(data[start:]):
                start = data.find(form[:least], start + 1)
            if start >= 0:
                earliest = min(earliest, start)
        return earliest

    @cached_property
    def _forms(self) -> dict[bytes, bool]:
        """Each with whether its pieces count too. Those of a phrase would be ordinary words."""
        forms = dict.fromkeys(map(os.fsencode, self._secrets[_MOST_IN_FULL:]), False)
        for secret in self._secrets[:_MOST_IN_FULL]:
            raw = os.fsencode(secret.strip())
            in_pieces = raw.isascii() and is_random(raw) and b"://" not in raw
            forms |= dict.fromkeys(map(os.fsencode, _written(secret)), in_pieces)
            forms |= dict.fromkeys(_inside_base64(raw), in_pieces)
        return {form: pieces for form, pieces in forms.items() if len(form) >= self._shortest}

    @cached_property
    def _clues(self) -> dict[bytes, list[tuple[bytes, int]]]:
        """What to look for, and where in which forms it stands."""
        clues = defaultdict(list)
        for form, in_pieces in self._forms.items():
            clues[form[:_START]].append((form, -1))
            for offset in range(0, len(form) - _BLOCK + 1, _STEP) if in_pieces else ():
                block = form[offset : offset + _BLOCK]
                if len(set(block)) > 3:  # padding is found in any picture
                    clues[block].append((form, offset))
        return clues

    @cached_property
    def _sizes(self) -> set[int]:
        return set(map(len, self._clues))

    @cached_property
    def _pattern(self) -> Pattern:
        return compiled(
            "|".join("\\x" + clue.hex(" ").replace(" ", "\\x") for clue in sorted(self._clues))
        )


def _place(data: bytes, at: int, form: bytes, offset: int) -> tuple[int, int] | None:
    """Where the data agrees with a form: wholly, or around the block at `offset` in it."""
    if offset < 0:
        return (at, at + len(form)) if data.startswith(form, at) else None
    if at >= offset and data.startswith(form, at - offset):
        return None  # it is found as a whole
    before = _alike(data[max(at - offset, 0) : at][::-1], form[:offset][::-1])
    after = _alike(data[at : at + len(form) - offset], form[offset:])
    piece = data[at - before : at + after]
    # How a service's keys all begin is no secret.
    return (at - before, at + after) if len(piece) >= SHORTEST_PIECE and _tells(piece) else None


def _tells(piece: bytes) -> bool:
    return len(piece) >= 20 or scrambled(piece) >= 5


def _alike(a: bytes, b: bytes) -> int:
    """How many bytes they begin alike with."""
    pairs = enumerate(zip(a, b, strict=False))
    return next((count for count, (x, y) in pairs if x != y), min(len(a), len(b)))


def _written(secret: str) -> Iterator[str]:
    for value in (secret, secret.strip()):
        raw = os.fsencode(value)
        yield value
        yield json.dumps(value)[1:-1]
        yield json.dumps(value, ensure_ascii=False)[1:-1]
        yield value.translate(_HTML)
        yield quote(raw, safe="")
        yield base64.b64encode(raw).decode().rstrip("=")
    yield from (line.strip() for line in secret.splitlines())


def _inside_base64(raw: bytes) -> Iterator[bytes]:
    """As part of a longer text, such as `user:password`, in each of the three positions."""
    for skipped in range(3) if len(raw) >= SHORTEST_PIECE else ():
        rest = raw[skipped:]
        yield base64.b64encode(rest[: len(rest) // 3 * 3])
