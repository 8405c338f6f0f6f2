"""Text and its bytes."""


def uses_crlf(data: bytes) -> bool:
    """Whether most of its lines end so."""
    return 2 * data.count(b"\r\n") > data.count(b"\n")
