"""A stream outlives the check that opened it, so it holds its access only on a lease."""

import asyncio
from collections.abc import AsyncIterator
from typing import TypeVar
from weakref import WeakSet

T = TypeVar("T")

LEASE_SECONDS = 30
"""How long a revocation that another process made can go unnoticed."""


class Lease:
    """Access for a while. Take it before the check, so that a revocation meanwhile ends it."""

    def __init__(self) -> None:
        self._until = asyncio.get_running_loop().time() + LEASE_SECONDS
        self._waiting: asyncio.Timeout | None = None
        _leases.add(self)

    async def next(self, items: AsyncIterator[T]) -> T | None:
        """Return the next item, or None at the end. Raises `TimeoutError` if the lease ends."""
        if asyncio.get_running_loop().time() >= self._until:
            raise TimeoutError
        try:
            async with asyncio.timeout_at(self._until) as self._waiting:
                return await anext(items, None)
        finally:
            self._waiting = None

    def end(self) -> None:
        self._until = 0
        if self._waiting and not self._waiting.expired():
            self._waiting.reschedule(0)


_leases: WeakSet[Lease] = WeakSet()


def end_leases() -> None:
    """Have every open stream checked again before it sends anything newer."""
    for lease in _leases:
        lease.end()
