"""Turning bytes into text, and making any text safe to store."""


def text_of(data: bytes) -> str:
    """Decode UTF-8, without a leading byte-order mark. Bytes that are not UTF-8 become U+FFFD."""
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
