"""Copying the journal between databases of either kind, as it was at one moment."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from glassfirm.journal.database import is_shared, take_time
from glassfirm.journal.tables import deletions, events, streams, users, views

_TABLES = (streams, events, views, users, deletions)
"""Not the workers, nor DBOS's own: what is due is dispatched again from these."""
_ROWS = 200


@contextmanager
def snapshot(database: sa.Engine) -> Iterator[sa.Connection]:
    """A connection that goes on seeing the database as it is now, and holds up no writer."""
    with database.connect() as connection:
        if is_shared(database):
            connection.execution_options(isolation_level="REPEATABLE READ")
            take_time(connection)
        else:
            connection.exec_driver_sql("BEGIN")
        is_empty(connection)  # the moment is that of the first read
        yield connection


def is_empty(connection: sa.Connection) -> bool:
    return not any(connection.execute(table.select().limit(1)).first() for table in _TABLES)


def copy(source: sa.Connection, target: sa.Connection) -> None:
    """Copy every row. Both databases have this version's tables, and the target's are empty."""
    take_time(target)
    for table in _TABLES:
        rows = source.execute(table.select().execution_options(yield_per=_ROWS))
        for some in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in some])
