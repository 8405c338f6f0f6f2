"""Keeping long output within bounds."""

from glassfirm.base.secrets import Mask
from glassfirm.base.text import storable

OUTPUT_LIMIT = 1_000_000
"""The bytes of one command's output that are kept."""


def clip(text: str, limit: int) -> str:
    """At most `limit` characters: the head, a note, and the tail, where failures usually are."""
    if len(text) <= limit:
        return text
    room = limit - len(_note(len(text), "characters"))
    if room <= 0:
        return text[: max(limit, 0)]
    head = room // 3
    return text[:head] + _note(len(text) - room, "characters") + text[head - room :]


def _note(count: int, unit: str) -> str:
    return f"\n[... {count:,} {unit} left out ...]\n"


class Capture:
    """Keeps a stream's head and tail in bounded memory. It masks secrets before it cuts."""

    def __init__(self, mask: Mask | None = None, limit: int = OUTPUT_LIMIT) -> None:
        self._mask = mask or Mask()
        self._head_size, self._tail_size = limit // 4, limit - limit // 4
        self._head, self._tail = bytearray(), bytearray()
        self._held = b""
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        data, self._held = self._mask.split(self._held + chunk)
        room = self._head_size - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        if (excess := len(self._tail) - self._tail_size) > 0:
            del self._tail[:excess]
            self._dropped += excess

    def text(self) -> str:
        gap = _note(self._dropped, "bytes").encode() if self._dropped else b""
        kept = self._head + gap + self._tail + self._mask.in_bytes(self._held)
        return storable(kept.decode(errors="replace"))
