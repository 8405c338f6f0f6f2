"""A process's standing connection to PostgreSQL, for its lock, its heartbeat and notices.

It has a thread of its own, so no model call or command, however long, can delay a heartbeat.
"""

import logging
import math
import threading
import time
from collections.abc import Callable
from typing import Any

import psycopg
import sqlalchemy as sa

from glassfirm.journal.database import cause
from glassfirm.journal.notices import CHANNEL
from glassfirm.journal.workers import BEAT, life_key

log = logging.getLogger(__name__)

_HEARTBEAT = (
    "UPDATE journal_workers SET heartbeat = extract(epoch FROM clock_timestamp()) WHERE id = %s"
)


class Presence:
    """`hear` gets each notice, or None when some may have been missed. Both run on the thread."""

    def __init__(
        self,
        database: sa.Engine,
        worker: str,
        timeout: float,
        hear: Callable[[str | None], None],
        evicted: Callable[[], None],
    ) -> None:
        self._database, self._worker, self._timeout = database, worker, timeout
        self._hear, self._evicted = hear, evicted
        self._beaten, self._interrupted = time.monotonic(), -math.inf
        self._closing = threading.Event()
        self._session = self._connect()
        self._thread = threading.Thread(target=self._run, name="presence", daemon=True)

    def start(self) -> None:
        """Start the heartbeat. The worker must have its row by now."""
        self._thread.start()

    def close(self) -> None:
        """End the thread at its next notice or heartbeat. Call this before the row goes."""
        self._closing.set()

    def steady(self) -> bool:
        """Whether it has been in touch for so long that any live worker has been, too."""
        now = time.monotonic()
        return now - self._beaten < self._timeout / 2 and now - self._interrupted > self._timeout

    def _connect(self) -> psycopg.Connection[Any]:
        arguments = self._database.dialect.create_connect_args(self._database.url)[1]
        session = psycopg.connect(**arguments, autocommit=True)
        # Shared, or what is left of an earlier connection would be in the way.
        session.execute("SELECT pg_advisory_lock_shared(%s)", [life_key(self._worker)])
        session.execute("SET synchronous_commit = off")
        session.execute(f"LISTEN {CHANNEL}")
        return session

    def _run(self) -> None:
        lost = False
        while not self._closing.is_set():
            try:
                if self._session.closed:
                    self._session = self._connect()
                self._beat()
                if lost:
                    log.warning("In touch with the database again")
                    lost, self._interrupted = False, time.monotonic()
                    self._hear(None)
                for notice in self._session.notifies(timeout=BEAT):
                    if self._closing.is_set():
                        break
                    self._hear(notice.payload)
            except psycopg.Error as error:
                self._interrupted = time.monotonic()
                self._session.close()
                if lost:
                    self._closing.wait(BEAT / 4)
                elif not self._closing.is_set():
                    log.warning("Lost touch with the database: %s", cause(error))
                lost = True
        self._session.close()

    def _beat(self) -> None:
        alive = self._session.execute(_HEARTBEAT, [self._worker]).rowcount
        if not alive and not self._closing.is_set():
            self._evicted()
        now = time.monotonic()
        if now - self._beaten > self._timeout / 2:
            self._interrupted = now
        self._beaten = now
