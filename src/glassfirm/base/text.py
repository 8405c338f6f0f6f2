"""Turning bytes into text, and making any text safe to store."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's mark, with which it begins
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class FileText:
    """A file's text, with what it takes to write it back."""

    text: str
    """With its own line ends. A byte that the encoding lacks is held as a lone surrogate."""
    encoding: str = "utf-8"
    mark: bytes = b""
    """The byte-order mark, which is no part of the text."""
    guessed: bool = False

    @property
    def lossy(self) -> bool:
        """Whether some bytes are not text in this encoding."""
        return _UNDECODED.search(self.text) is not None

    @property
    def shown(self) -> str:
        """The text as people and agents read it, with CRLF as LF."""
        return storable(self.text).replace("\r\n", "\n")

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")


def file_text(data: bytes, encoding: str | None = None) -> FileText | None:
    """Decode a file without losing a byte. None if it is not text.

    `encoding` counts only where the bytes leave it open: they have no byte-order mark, and are
    ASCII or not UTF-8. Without it, an encoding other than UTF-8 is chardet's guess.
    """
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    guessed = False
    if mark:
        encoding = _MARKS[mark]
    elif _is_utf8(data) and not (encoding and data.isascii()):
        encoding = "utf-8"  # chardet takes some of it for UTF-7, or for no text at all
    elif not encoding and b"\0" not in data:
        encoding, guessed = likely_encoding(data), True
    if not encoding:
        return None
    with suppress(UnicodeError):
        text = data.removeprefix(mark).decode(encoding, "surrogateescape")
        if "\0" not in text:
            return FileText(text, codecs.lookup(encoding).name, mark, guessed)
    return None


def likely_encoding(data: bytes) -> str | None:
    """The encoding that a file declares, as in `# coding: gbk`, or else the one that fits best."""
    import chardet  # it takes 0.1 s to load, and most projects never need it

    # Among many lines of code, a few foreign words would count for nothing.
    lines = data.split(b"\n")
    telling = b"\n".join(lines[:2] + [line for line in lines[2:] if not line.isascii()])
    found = chardet.detect(telling, encoding_era=chardet.EncodingEra.MODERN_WEB, compat_names=False)
    return found["encoding"]


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def text_of(data: bytes) -> str:
    """Decode a program's output as UTF-8, without a byte-order mark. Other bytes become U+FFFD."""
    return data.decode("utf-8-sig", errors="replace")


def storable(text: str) -> str:
    """Return text that UTF-8, JSON and PostgreSQL can all hold.

    NULs and lone surrogates become U+FFFD. The two halves of a surrogate pair, as a model's
    stream or a JSON escape may give them, are joined into their character.
    """
    if not text.isascii():
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text.replace("\0", "\ufffd")


def uses_crlf(data: bytes) -> bool:
    """Whether most lines of a file end in CRLF."""
    return 2 * data.count(b"\r\n") > data.count(b"\n")
