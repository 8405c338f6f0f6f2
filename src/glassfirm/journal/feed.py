"""The live side of the journal: who is listening to which stream, and what happened last.

Listeners have no queues. Each keeps its own place, and one that falls behind the recent events
reads the database, so a slow listener costs neither time nor memory.
"""

import asyncio
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from glassfirm.journal.heads import Head
from glassfirm.journal.writer import Stored
from glassfirm.state.agenda import Agenda, agenda

_RECENT = 64


class Channel:
    def __init__(self, stream: str) -> None:
        self.head = Head(stream)
        self.listeners = 0
        self.deleted = False
        self.moved = asyncio.Event()
        """Set, and then replaced, with every commit."""
        self.changed = asyncio.Event()
        """Likewise, but only when more than the transcripts and the usage has changed."""
        self.driving = asyncio.Lock()
        """Held by the stream's driver in this process."""
        self._agenda: Agenda | None = None
        self._recent: deque[Stored] = deque(maxlen=_RECENT)

    @property
    def agenda(self) -> Agenda:
        """The head's agenda. It is kept until the next change, as every turn looks at it."""
        if self._agenda is None:
            self._agenda = agenda(self.head.state) if self.head.state else {}
        return self._agenda

    def publish(self, head: Head, stored: Sequence[Stored], *, changed: bool) -> None:
        if head.seq <= self.head.seq:
            return
        missed = head.seq - len(stored) != self.head.seq
        if missed:
            self._recent.clear()
        self.head = head
        self._recent.extend(stored)
        self.moved.set()
        self.moved = asyncio.Event()
        if changed or missed:
            self._agenda = None
            self.changed.set()
            self.changed = asyncio.Event()

    def since(self, seq: int) -> list[Stored] | None:
        """The events after `seq`, or None if they are not all at hand."""
        behind = self.head.seq - seq
        if behind > len(self._recent):
            return None
        return list(islice(self._recent, len(self._recent) - behind, None))


class Feed:
    def __init__(self) -> None:
        self.channels: dict[str, Channel] = {}

    @contextmanager
    def listen(self, stream: str) -> Iterator[Channel]:
        channel = self.channels.setdefault(stream, Channel(stream))
        channel.listeners += 1
        try:
            yield channel
        finally:
            channel.listeners -= 1
            if not channel.listeners and not channel.deleted:
                del self.channels[stream]

    def publish(self, head: Head, stored: Sequence[Stored], *, changed: bool) -> None:
        if channel := self.channels.get(head.stream):
            if channel.head.born in ("", head.born):
                channel.publish(head, stored, changed=changed)
            else:
                self.drop(head.stream)

    def drop(self, stream: str) -> None:
        """Close a deleted stream's channel. A new stream with its id gets a new one."""
        if channel := self.channels.pop(stream, None):
            channel.deleted = True
            channel.moved.set()
