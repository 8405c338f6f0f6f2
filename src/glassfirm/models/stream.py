"""One request under way: its text goes out in batches, and silence ends it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import groupby
from operator import itemgetter
from typing import Literal

from glassfirm.base.text import storable
from glassfirm.models.failures import ModelError
from glassfirm.models.types import Emit, Tokens
from glassfirm.records.transcript import ModelStreamed

Kind = Literal["text", "thinking", "tool_call"]

BATCH_SECONDS = 0.1
MAX_REPLY = 2_000_000
"""Characters, far above any model's output limit. A longer reply is cut off there."""


class Stream:
    def __init__(self, emit: Emit, *, text_as: Kind = "text") -> None:
        self.tokens: Tokens | None = None
        """The provider's count so far. A request that fails has often cost something too."""
        self.pieces: list[str] = []
        self.full = False
        self._emit = emit
        self._text_as = text_as
        self._loop = asyncio.get_running_loop()
        self._heard = self._loop.time()
        self._size = 0
        self._unsent: list[tuple[Kind, str]] = []
        self._batch: asyncio.TimerHandle | None = None

    def alive(self) -> None:
        self._heard = self._loop.time()

    def add(self, kind: Kind, text: str) -> None:
        self._unsent.append((self._text_as if kind == "text" else kind, text))
        self.pieces.append(text)
        self._size += len(text)
        self.full = self._size > MAX_REPLY
        if self._batch is None:
            self._batch = self._loop.call_later(BATCH_SECONDS, self.flush)

    def flush(self) -> None:
        self._stop_batch()
        unsent, self._unsent = self._unsent, []
        for kind, run in groupby(unsent, key=itemgetter(0)):
            if text := "".join(piece for _, piece in run):
                self._emit(ModelStreamed(kind=kind, text=storable(text)))

    @asynccontextmanager
    async def watched(self, idle_seconds: float) -> AsyncIterator[None]:
        """Fail after so much silence. If the request does not complete, keep what it streamed."""

        timer: asyncio.TimerHandle

        # One timer that looks at the clock costs less than a new timer for every chunk.
        def look() -> None:
            nonlocal timer
            due = self._heard + idle_seconds
            if due > self._loop.time():
                timer = self._loop.call_at(due, look)
            else:
                timeout.reschedule(due)

        self.alive()
        timer = self._loop.call_later(idle_seconds, look)
        try:
            async with asyncio.timeout(None) as timeout:
                yield
        except BaseException as error:
            self.flush()
            if isinstance(error, TimeoutError):
                raise ModelError(
                    "silent", f"nothing arrived for {idle_seconds:g} seconds"
                ) from None
            raise
        finally:
            timer.cancel()
            self._stop_batch()

    def _stop_batch(self) -> None:
        if self._batch is not None:
            self._batch.cancel()
            self._batch = None
