"""What the journal still names, and giving its free pages back to the disk. Each call blocks."""

import re

import sqlalchemy as sa

from glassfirm.journal.database import explained, is_shared, take_time
from glassfirm.journal.tables import events, streams, views

_ID = re.compile(r"[0-9a-f]{40,}")
_PG_SIZE = sa.select(sa.func.pg_database_size(sa.func.current_database()))


def named_ids(database: sa.Engine, company_id: str) -> set[str]:
    """Find whatever could be the id of a git object or an input, in any event of a company.

    The events' text is searched, so that no new field can be forgotten here.
    """
    query = sa.select(events.c.body).join(streams).where(streams.c.company_id == company_id)
    with database.connect() as connection:
        take_time(connection)
        bodies = connection.scalars(query.execution_options(yield_per=200))
        return {id for body in bodies for id in _ID.findall(body) if len(id) in (40, 64)}


def compact(database: sa.Engine, share: float = 0) -> int:
    """Give free pages back, if they are more than this share of a file. Returns the bytes freed."""
    with explained(database), database.connect() as connection:
        try:
            if is_shared(database):
                return _vacuum_tables(connection)
            return _vacuum_file(connection, share)
        finally:
            connection.invalidate()  # with its settings


def _vacuum_tables(connection: sa.Connection) -> int:
    """This holds nobody up. What it cannot give back, PostgreSQL uses again."""
    connection.execution_options(isolation_level="AUTOCOMMIT")
    before = connection.scalar(_PG_SIZE)
    connection.exec_driver_sql(f"VACUUM {events.name}, {views.name}")
    return max(int(before) - int(connection.scalar(_PG_SIZE)), 0)


def _vacuum_file(connection: sa.Connection, share: float) -> int:
    def pragma(name: str) -> int:
        return int(connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())

    before = pragma("page_count")
    if pragma("freelist_count") > share * before:
        connection.exec_driver_sql("VACUUM")
    pragma("busy_timeout=2000")  # writers wait for as long as this waits for a reader
    pragma("wal_checkpoint(TRUNCATE)")
    return max(before - pragma("page_count"), 0) * pragma("page_size")
