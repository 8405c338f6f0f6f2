"""Regular expressions that take linear time, whatever the text."""

from collections.abc import Iterator
from typing import Protocol


class Match(Protocol):
    def __getitem__(self, group: int | str) -> bytes: ...
    def start(self, group: int = 0) -> int: ...
    def end(self, group: int = 0) -> int: ...
    @property
    def lastindex(self) -> int: ...


class Pattern(Protocol):
    def search(self, data: bytes, pos: int = 0) -> Match | None: ...
    def finditer(self, data: bytes) -> Iterator[Match]: ...


def compiled(pattern: str) -> Pattern:
    """For bytes in any encoding."""
    import re2  # type: ignore[import-untyped]  # here, since most commands never mask anything

    options = re2.Options()
    options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, 256 << 20
    options.log_errors = False
    result: Pattern = re2.compile(pattern.encode(), options)
    return result
