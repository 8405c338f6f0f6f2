"""What processes tell each other through PostgreSQL. A notice is sent when its transaction commits.

A notice only says where to look, so one that is lost is made up for by looking everywhere.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from glassfirm.journal.database import is_shared, lock_key

CHANNEL = "glassfirm"
WORK = "work"
"""There is something in the queue. Every other notice is `SENDER STREAM`: that stream has moved."""

_VOUCH = sa.text(
    "SELECT pg_advisory_xact_lock(:turn),"
    " (SELECT count(pg_notify(:channel, notice)) FROM unnest(CAST(:notices AS text[])) notice)"
    " FROM journal_workers WHERE id = :worker FOR KEY SHARE"
)


class Fenced(Exception):
    """Another driver has claimed the stream, or this worker was taken for dead. It must stop."""


def vouch(connection: sa.Connection, worker: str, moved: Sequence[str] = ()) -> None:
    """Let this transaction commit only while `worker` is alive, and say which streams it moves.

    It takes the worker's turn, too: see `Writer._landed`.
    """
    if is_shared(connection):
        notices = [f"{worker} {stream}" for stream in moved]
        given = {"turn": lock_key(worker), "channel": CHANNEL, "notices": notices, "worker": worker}
        if connection.execute(_VOUCH, given).first() is None:
            raise Fenced(worker)


def announce_work(connection: sa.Connection) -> None:
    if is_shared(connection):
        connection.execute(sa.select(sa.func.pg_notify(CHANNEL, WORK)))
