"""Limits on concurrent model calls: for the process, and for each model."""

import asyncio
from bisect import insort
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass


@dataclass(eq=False)
class _Waiter:
    model: str
    limit: int | None
    priority: int
    granted: asyncio.Event


class Slots:
    """Higher priority goes first, then whoever came first. A full model holds up no other."""

    def __init__(self, limit: int) -> None:
        self._free = limit
        self._running: Counter[str] = Counter()
        self._waiting: list[_Waiter] = []

    @asynccontextmanager
    async def taken(self, model: str, limit: int | None, priority: int) -> AsyncIterator[None]:
        waiter = _Waiter(model, limit, priority, asyncio.Event())
        insort(self._waiting, waiter, key=lambda each: -each.priority)
        self._grant()
        try:
            await waiter.granted.wait()
            yield
        finally:
            if waiter.granted.is_set():
                self._free += 1
                self._running[model] -= 1
                self._grant()
            else:
                self._waiting.remove(waiter)

    def _grant(self) -> None:
        if not self._free:
            return
        for waiter in list(self._waiting):
            if waiter.limit is None or self._running[waiter.model] < waiter.limit:
                self._waiting.remove(waiter)
                self._running[waiter.model] += 1
                self._free -= 1
                waiter.granted.set()
                if not self._free:
                    return
