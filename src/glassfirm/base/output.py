"""Keeping long output within bounds."""

from collections.abc import Iterable

OUTPUT_LIMIT = 1_000_000
"""The bytes of one command's output that are kept."""

SHORTEST_SECRET = 4
"""Masking a value such as `1` would ruin the output and hide nothing."""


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
    """A stream's head and tail, in bounded memory. Secrets are masked before anything is cut."""

    def __init__(self, secrets: Iterable[bytes] = (), limit: int = OUTPUT_LIMIT) -> None:
        self._secrets = sorted(
            (secret for secret in secrets if len(secret) >= SHORTEST_SECRET), key=len, reverse=True
        )
        self._head_size, self._tail_size = limit // 4, limit - limit // 4
        self._head, self._tail = bytearray(), bytearray()
        self._held = b""
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        data = self._held + chunk
        for secret in self._secrets:
            data = data.replace(secret, b"***")
        # The end may be the start of a secret.
        safe = max(len(data) - len(self._secrets[0]), 0) if self._secrets else len(data)
        data, self._held = data[:safe], data[safe:]
        room = self._head_size - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        if (excess := len(self._tail) - self._tail_size) > 0:
            del self._tail[:excess]
            self._dropped += excess

    def text(self) -> str:
        gap = _note(self._dropped, "bytes").encode() if self._dropped else b""
        kept = self._head + gap + self._tail + self._held
        return kept.decode(errors="replace").replace("\0", "\ufffd")
