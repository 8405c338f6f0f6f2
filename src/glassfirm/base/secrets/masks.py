"""Masking secrets in text, bytes, streams and JSON values.

>>> mask = Mask(["p@ssword"])
>>> mask("login with p@ssword at /?pw=p%40ssword")
'login with *** at /?pw=***'
"""

import re
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any, Protocol

from glassfirm.base.secrets import shapes
from glassfirm.base.secrets.known import Known
from glassfirm.base.text import storable

SHORTEST_SECRET = 4
"""In bytes. Masking a value such as `1` would ruin the output and hide nothing."""
MASK = "[secret " + "withheld]"
"""What stands in a secret's place. In two parts, so that this file does not hold a mask."""


def adds_mask(before: str, after: str) -> bool:
    """Whether changing a text like this would write a mask, and so lose the value behind it."""
    return after.count(MASK) > before.count(MASK)


class _Finder(Protocol):
    def places(self, data: bytes) -> Iterator[tuple[int, int]]: ...
    def undecided(self, data: bytes, least: int) -> int: ...


class Mask:
    """Replaces the given secrets with a placeholder, in every form in which programs print them.

    The forms are the value itself, each of its lines, a piece of a random one, and the value as it
    is written in JSON, HTML, an address and base64. `patterns` are regular expressions for more
    to mask. They apply to whole texts, not to streams.

    `a | b` masks what either does. Where both do, it has the placeholder of `a`.
    """

    def __init__(
        self,
        secrets: Iterable[str] = (),
        placeholder: str = "***",
        *,
        shortest: int = SHORTEST_SECRET,
        patterns: Iterable[str] = (),
    ) -> None:
        finders: list[_Finder] = [Known(secrets, shortest), *map(_Matching, patterns)]
        self._finders = [(finder, placeholder.encode()) for finder in finders]

    def __or__(self, other: "Mask") -> "Mask":
        both = Mask()
        both._finders = self._finders + other._finders
        return both

    def __call__(self, text: str) -> str:
        """The text without the secrets, and fit to be stored."""
        return self.in_bytes(storable(text).encode()).decode(errors="replace")

    def in_bytes(self, data: bytes, start: int = 0, end: int | None = None) -> bytes:
        """The data from `start` to `end`. A secret that reaches over either is masked too."""
        end = len(data) if end is None else end
        places = sorted(
            (max(first, start), rank, last, placeholder)
            for rank, (finder, placeholder) in enumerate(self._finders)
            for first, last in finder.places(data)
            if last > start and first < end
        )
        pieces, done = [], start
        for first, _, last, placeholder in places if start < end else ():
            if first >= done:  # Secrets that overlap share one placeholder.
                pieces += [data[done:first], placeholder]
            done = max(done, last)
        return b"".join([*pieces, data[done:end]])

    def in_json(self, value: Any) -> Any:
        """A JSON value with every string masked. The keys of objects stay as they are."""
        match value:
            case str():
                return self(value)
            case list():
                return [self.in_json(each) for each in value]
            case dict():
                return {key: self.in_json(each) for key, each in value.items()}
        return value

    def undecided(self, data: bytes, least: int = 1) -> int:
        """From where on the data may be the beginning of a secret; its length if it ends in none.

        Fewer than `least` bytes are no beginning.
        """
        return min(finder.undecided(data, least) for finder, _ in self._finders)

    def split(self, text: str) -> tuple[str, str]:
        """For a stream: what can be passed on, masked, and an end that may begin a secret.

        Put that end in front of the next piece, and mask it as a whole when no more comes.
        """
        data = text.encode(errors="surrogatepass")
        cut = self.undecided(data)
        places = [place for finder, _ in self._finders for place in finder.places(data)]
        for first, last in sorted(places, reverse=True):
            if first < cut < last:
                cut = first
        ready, held = self.in_bytes(data, 0, cut), data[cut:]
        return ready.decode(errors="surrogatepass"), held.decode(errors="surrogatepass")


class Secrets(Mask):
    """Masks the given secrets, and whatever else has the shape of one."""

    def __init__(self, secrets: Iterable[str] = (), placeholder: str = MASK) -> None:
        super().__init__(secrets, placeholder)
        self._shaped = _Shaped()
        self._finders.append((self._shaped, placeholder.encode()))

    def plus(self, secrets: Iterable[str]) -> "Secrets":
        """The same, with these secrets too."""
        more = copy(self)
        more._finders = (self | Mask(secrets, MASK))._finders
        return more

    def allow(self, text: str) -> None:
        """Note a text that a model wrote or may read. No value in it is masked for its shape.

        So an agent gets its own test values back. The given secrets stay masked.
        """
        self._shaped.allowed += text.encode(errors="replace") + b"\n"


class _Matching:
    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern.encode())

    def places(self, data: bytes) -> Iterator[tuple[int, int]]:
        return (match.span() for match in self._pattern.finditer(data))

    def undecided(self, data: bytes, least: int) -> int:
        return len(data)


class _Shaped:
    def __init__(self) -> None:
        self.allowed = bytearray()

    def places(self, data: bytes) -> Iterator[tuple[int, int]]:
        allowed: dict[bytes, bool] = {}
        for start, end, session in shapes.find(data):
            value = data[start:end]
            if value not in allowed:
                allowed[value] = value in self.allowed
            if not (session or allowed[value]):
                yield start, end

    def undecided(self, data: bytes, least: int) -> int:
        return shapes.undecided(data)


def key_fragments(key: str) -> list[str]:
    """Patterns for an API key as a server echoes it in an error, such as `sk-12345****cdef`."""
    if len(key) < 16:
        return []
    ends = f"{re.escape(key[:8])}|{re.escape(key[-8:])}"
    return [rf"[\w*.-]{{0,200}}(?:{ends})(?:[\w*.-]*[\w*])?"]
