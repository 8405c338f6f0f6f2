"""The processes that use the database. One whose row is gone can write nothing more."""

import os
import re
import secrets
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from glassfirm.base.frozen import Record
from glassfirm.journal.database import application_name, is_shared, lock_key, writing
from glassfirm.journal.notices import announce_work
from glassfirm.journal.tables import streams, views, workers

BEAT = 1.0
_GONE = 2 * BEAT
"""A worker that has only lost its connection is back before this."""

NOW = sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Float)
"""The database's clock, so that those of the machines need not agree."""
_BOOT = sa.cast(sa.extract("epoch", sa.func.pg_postmaster_start_time()), sa.Float)
_DISCONNECT = sa.text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
    " WHERE application_name = :name AND usename = current_user"
)


class WorkerView(Record):
    id: str
    host: str
    pid: int
    started_at: datetime
    heartbeat_at: datetime
    working: bool
    """False for one that only serves the API or a single command, or is about to end."""
    goals: tuple[str, ...]
    """Those that it is driving now."""
    companies: tuple[str, ...]
    """Those that it is planning now."""


def new_worker_id() -> str:
    host = re.sub(r"[^A-Za-z0-9-]", "", socket.gethostname().partition(".")[0])[:30]
    return f"{host}-{os.getpid()}-{secrets.token_hex(3)}"


def life_key(worker: str) -> int:
    """Return the key of the advisory lock that a worker holds while it is connected."""
    return lock_key(f"{worker} lives")


@dataclass(frozen=True)
class Workers:
    """The table of workers. Call its methods in a thread."""

    database: sa.Engine

    def join(self, id: str, *, working: bool) -> None:
        row = {"id": id, "host": socket.gethostname(), "pid": os.getpid(), "working": working}
        with writing(self.database) as connection:
            if not is_shared(connection):
                connection.execute(workers.delete())  # SQLite has one process at a time
            now = NOW if is_shared(connection) else time.time()
            connection.execute(workers.insert().values(**row, started=now, heartbeat=now))

    def retire(self, id: str) -> None:
        with writing(self.database) as connection:
            connection.execute(workers.update().filter_by(id=id).values(working=False))

    def leave(self, id: str) -> None:
        with writing(self.database) as connection:
            connection.execute(workers.delete().filter_by(id=id))
            announce_work(connection)

    def connected(self) -> list[str]:
        if not is_shared(self.database):
            return []
        with self.database.connect() as connection:
            ids = connection.scalars(sa.select(workers.c.id)).all()
            return [id for id in ids if not _disconnected(connection, id)]

    def evict(
        self, timeout: float, sure: Callable[[], bool], end: Callable[[str], None]
    ) -> list[str]:
        """Remove those that are gone, or silent for `timeout`, once `end` has stopped them.

        `sure` is whether the caller has been in touch itself. If not, the fault may not be theirs.
        """
        silent = sa.select(workers.c.id, NOW - workers.c.heartbeat).where(
            workers.c.heartbeat < NOW - _GONE,
            (workers.c.heartbeat > _BOOT) | (sa.literal(timeout) < NOW - _BOOT),
        )
        evicted = []
        with writing(self.database) as connection:
            for id, silence in connection.execute(silent.order_by(workers.c.id)).all():
                if (silence > timeout or _disconnected(connection, id)) and sure():
                    end(id)
                    connection.execute(_DISCONNECT, {"name": application_name(id)})
                    if connection.execute(workers.delete().filter_by(id=id)).rowcount:
                        evicted.append(id)
        return evicted

    def listed(self) -> list[WorkerView]:
        """Return every worker, the oldest first."""
        driven = sa.select(streams.c.worker, streams.c.id, streams.c.company_id, views.c.kind)
        driven = driven.join(views).where(streams.c.worker.in_(sa.select(workers.c.id)))
        with self.database.connect() as connection:
            rows = connection.execute(workers.select().order_by(workers.c.started)).all()
            held = connection.execute(driven.order_by(views.c.created_at)).all()
        return [
            WorkerView(
                id=row.id,
                host=row.host,
                pid=row.pid,
                started_at=datetime.fromtimestamp(row.started, UTC),
                # On SQLite the only worker is the one that is answering.
                heartbeat_at=datetime.fromtimestamp(
                    row.heartbeat if is_shared(self.database) else time.time(), UTC
                ),
                working=row.working,
                goals=tuple(s.id for s in held if (s.worker, s.kind) == (row.id, "goal")),
                companies=tuple(
                    s.company_id for s in held if (s.worker, s.kind) == (row.id, "company")
                ),
            )
            for row in rows
        ]


def _disconnected(connection: sa.Connection, id: str) -> bool:
    return bool(connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(life_key(id)))))
