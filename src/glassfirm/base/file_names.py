"""File names as text, the same under every locale.

A name is UTF-8. A byte that is not becomes a private-use character rather than a lone surrogate,
so that every name can be stored as JSON and still leads back to its file.
"""

import os
from collections.abc import Iterable

_TO_PRIVATE = {0xDC00 + byte: 0x10FF00 + byte for byte in range(0x80, 0x100)}
_FROM_PRIVATE = {private: surrogate for surrogate, private in _TO_PRIVATE.items()}
# A name that really holds one of those characters is spelled out byte by byte.
_ESCAPES = _TO_PRIVATE | {
    private: "".join(chr(0x10FF00 + byte) for byte in chr(private).encode())
    for private in _FROM_PRIVATE
}


def decode(raw: bytes) -> str:
    name = raw.decode(errors="surrogateescape")
    return name if name.isascii() else name.translate(_ESCAPES)


def encode(name: str) -> bytes:
    return (name if name.isascii() else name.translate(_FROM_PRIVATE)).encode(
        errors="surrogateescape"
    )


def native(name: str) -> str:
    """The name as `os` and `pathlib` need it under this process's locale."""
    return os.fsdecode(encode(name))


def portable(path: str | os.PathLike[str]) -> str:
    """The reverse of `native`."""
    return decode(os.fsencode(path))


def parents(name: str) -> list[str]:
    """The folders above `a/b/c`: `a` and `a/b`."""
    parts = name.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def folders_of(names: Iterable[str]) -> set[str]:
    direct = {name.rpartition("/")[0] for name in names} - {""}
    return direct.union(*map(parents, direct))


def in_git(name: str) -> bool:
    return ".git" in name.lower().split("/")
