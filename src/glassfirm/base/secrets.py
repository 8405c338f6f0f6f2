"""Masking known secret values in text, bytes, streams and JSON values.

>>> mask = Mask(["p@ssword"])
>>> mask("login with p@ssword at /?pw=p%40ssword")
'login with *** at /?pw=***'
"""

import base64
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, AnyStr
from urllib.parse import quote

from glassfirm.base.text import storable

SHORTEST_SECRET = 4
"""In bytes. Masking a value such as `1` would ruin the output and hide nothing."""
MASK = "[secret " + "withheld]"
"""What stands in a secret's place. In two parts, so that this file does not hold a mask."""


def adds_mask(before: str, after: str) -> bool:
    """Whether changing a text like this would write a mask, and so lose the value behind it."""
    return after.count(MASK) > before.count(MASK)


class Mask:
    """Replaces each secret with a placeholder, in every form in which programs print it.

    The forms are the value itself, each of its lines, and the value as it is written in JSON, in
    an address and in base64. `patterns` are regular expressions for secrets that are known only
    by their shape. They apply to whole texts, not to streams.
    """

    def __init__(
        self,
        secrets: Iterable[str] = (),
        placeholder: str = "***",
        *,
        shortest: int = SHORTEST_SECRET,
        patterns: Iterable[str] = (),
    ) -> None:
        def long_enough(text: str) -> bool:
            return len(os.fsencode(text)) >= shortest

        forms = {form for secret in filter(long_enough, secrets) for form in _forms(secret)}
        self._texts = list(filter(long_enough, forms))
        self._bytes = [os.fsencode(form) for form in self._texts]
        self._placeholder = placeholder
        self._patterns = [re.compile(pattern) for pattern in patterns]

    def __call__(self, text: str) -> str:
        """The text without the secrets, and fit to be stored."""
        text, _ = _replace(text, self._texts, self._placeholder, len(text))
        for pattern in self._patterns:
            text = pattern.sub(self._placeholder, text)
        return storable(text)

    def in_bytes(self, data: bytes) -> bytes:
        masked, _ = _replace(data, self._bytes, self._placeholder.encode(), len(data))
        return masked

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

    def split(self, data: AnyStr) -> tuple[AnyStr, AnyStr]:
        """For a stream: what can be passed on, masked, and an end that may begin a secret.

        Put that end in front of the next piece, and mask it as a whole when no more comes.
        """
        if isinstance(data, str):
            return _replace(data, self._texts, self._placeholder, _undecided(data, self._texts))
        placeholder = self._placeholder.encode()
        return _replace(data, self._bytes, placeholder, _undecided(data, self._bytes))


def key_fragments(key: str) -> list[str]:
    """Patterns for an API key as a server echoes it in an error, such as `sk-12345****cdef`."""
    if len(key) < 16:
        return []
    return [rf"[\w*.-]{{0,200}}(?:{re.escape(key[:8])}|{re.escape(key[-8:])})[\w*.-]*"]


def _forms(secret: str) -> Iterator[str]:
    for value in (secret, secret.strip()):
        raw = os.fsencode(value)
        yield value
        yield json.dumps(value)[1:-1]
        yield json.dumps(value, ensure_ascii=False)[1:-1]
        yield quote(raw, safe="")
        yield base64.b64encode(raw).decode().rstrip("=")
    yield from (line.strip() for line in secret.splitlines())


def _replace(
    data: AnyStr, forms: Collection[AnyStr], placeholder: AnyStr, before: int
) -> tuple[AnyStr, AnyStr]:
    """Mask the secrets that begin before a position. Gives that part, and the rest as it was."""
    places = sorted(place for form in forms for place in _places(data, form) if place[0] < before)
    pieces: list[AnyStr] = []
    done = 0
    for start, end in places:
        if start >= done:  # Secrets that overlap share one placeholder.
            pieces += [data[done:start], placeholder]
        done = max(done, end)
    pieces.append(data[done:before])
    return data[:0].join(pieces), data[max(done, before) :]


def _places(data: AnyStr, form: AnyStr) -> Iterator[tuple[int, int]]:
    start = data.find(form)
    while start >= 0:
        yield start, start + len(form)
        start = data.find(form, start + len(form))


def _undecided(data: AnyStr, forms: Collection[AnyStr]) -> int:
    """From where on the data is the beginning of a secret; its length if it ends in none."""
    earliest = len(data)
    for form in forms:
        start = data.find(form[:1], max(len(data) - len(form) + 1, 0))
        while start >= 0 and not form.startswith(data[start:]):
            start = data.find(form[:1], start + 1)
        if start >= 0:
            earliest = min(earliest, start)
    return earliest
