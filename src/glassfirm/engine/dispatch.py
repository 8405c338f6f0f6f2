"""DBOS decides which worker drives which stream. It holds no state of the work itself.

There is one workflow, with one step, that takes a stream's id. The queue runs at most one at a
time for each stream, so a wake-up that races with a driver's exit is never lost.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any, ClassVar

import sqlalchemy as sa
from dbos import DBOS, DBOSClient
from sqlalchemy.exc import SQLAlchemyError

from glassfirm.journal.writer import Fenced

log = logging.getLogger(__name__)

_NAME = "glassfirm"
_QUEUE = "streams"
_VERSION = "1"
"""Fixed, or every upgrade would strand the workflows that are pending."""
_DATABASE_RETRY = 1.0

Drive = Callable[[str], Coroutine[Any, Any, None]]


class Dispatcher:
    """DBOS is one for the whole process, and so is this."""

    current: ClassVar["Dispatcher"]

    def __init__(self, database: sa.Engine, worker: str, drive: Drive) -> None:
        self._database, self._worker, self._drive = database, worker, drive
        self._drivers: set[asyncio.Task[None]] = set()
        self._open = False

    async def start(self) -> None:
        Dispatcher.current = self
        DBOS(
            config={
                "name": _NAME,
                "system_database_engine": self._database,
                "application_version": _VERSION,
                "executor_id": self._worker,
                "log_level": "ERROR",
                "use_listen_notify": False,
                "notification_listener_polling_interval_sec": 3600,
            }
        )
        self._client = DBOSClient(
            system_database_engine=self._database, application_name=_NAME, lazy=True
        )
        self._open = True
        DBOS.launch()  # on this thread, so that workflows run on this event loop
        await asyncio.to_thread(
            DBOS.register_queue, _QUEUE, partition_concurrency=1, on_conflict="always_update"
        )

    def enqueue(self, connection: sa.Connection, stream: str) -> None:
        self._client.enqueue_in_transaction(
            connection,
            {
                "queue_name": _QUEUE,
                "workflow_name": "drive",
                "queue_partition_key": stream,
                "app_version": _VERSION,
            },
            stream,
        )

    def wake(self) -> None:
        if self._open:
            DBOS.wake_queue(_QUEUE)

    async def drain(self, grace: float) -> None:
        """Give the drivers `grace` seconds to park, then cancel them."""
        if self._drivers and grace:
            await asyncio.wait(self._drivers, timeout=grace)
        for driver in self._drivers:
            driver.cancel()
        await asyncio.gather(*self._drivers, return_exceptions=True)

    async def close(self) -> None:
        self._open = False
        await self.drain(0)
        await asyncio.to_thread(DBOS.destroy, workflow_completion_timeout_sec=2)

    async def run(self, stream: str) -> None:
        if not self._open:
            return
        driver = asyncio.create_task(self._persist(stream))
        self._drivers.add(driver)
        driver.add_done_callback(self._drivers.discard)
        await asyncio.wait([driver])
        # The stream's next workflow can start only once DBOS has recorded the end of this one.
        for delay in (0.01, 0.03, 0.1, 0.3):
            asyncio.get_running_loop().call_later(delay, self.wake)

    async def _persist(self, stream: str) -> None:
        while True:
            try:
                return await self._drive(stream)
            except Fenced:
                return log.warning("Another worker has taken over %s", stream)
            except SQLAlchemyError as error:
                log.warning("The database failed %s; trying again: %s", stream, error)
                await asyncio.sleep(_DATABASE_RETRY)
            except Exception:
                return log.exception("The driver of %s failed", stream)


@DBOS.step(name="advance")
async def _advance(stream: str) -> None:
    await Dispatcher.current.run(stream)


@DBOS.workflow(name="drive", max_recovery_attempts=None)
async def _workflow(stream: str) -> None:
    await _advance(stream)
