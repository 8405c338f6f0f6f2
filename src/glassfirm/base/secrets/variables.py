"""Which values are secrets by their names alone: of variables, headers and query parameters."""

import os
import re
from collections.abc import Iterable, Iterator

_TELLING = re.compile(
    r"(?:key|token|secret|pass(?:word|wd|phrase|code)?|_pwd|auth(?:orization)?|cookie|credential)"
    r"s?(?![a-z])"
)
_ONLY_ABOUT_ONE = re.compile(
    r"max\w*tokens|[_-](?:type|mode|method|file|path|dir|sock|limit|ttl|timeout)\Z"
)
_NEXT_WORD = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SWITCHES = ("", "true", "false", "none")


def named_secrets(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Yield each value under a telling name, however weak: too weak, perhaps, to mask in code."""
    for name, given in pairs:
        words, value = _NEXT_WORD.sub("_", name).lower(), given.strip()
        is_telling = _TELLING.search(words) and not _ONLY_ABOUT_ONE.search(words)
        if is_telling and value.lower() not in _SWITCHES and not is_place(value):
            yield value
            if value.count(" ") == 1:  # also without its "Bearer"
                yield value.partition(" ")[2]


def is_place(value: str) -> bool:
    """Masking a folder, such as the home folder, would leave paths that nobody can use."""
    return os.path.isabs(value) and os.path.exists(value)
