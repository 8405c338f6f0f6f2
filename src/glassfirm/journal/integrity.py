"""Looking for damage before the database is used, and saving what is left of a damaged one."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from glassfirm.journal.damage import DamagedDatabase, damaged
from glassfirm.journal.database import FILE, connect, explained, is_shared, take_time
from glassfirm.journal.projection import rebuild
from glassfirm.journal.tables import deletions, events, streams, users, views
from glassfirm.records.events import Event
from glassfirm.settings import Settings
from glassfirm.state.company import company_stream, is_company_stream

_SMALL = 32_000_000
"""Up to this size, looking at every page of the file does not slow a command's start."""
_TABLES = (streams, events, views, users, deletions)


def companies_on_disk(home: Path) -> list[str]:
    """List the ids of the companies that have worked in this data folder."""
    return sorted(path.parent.name for path in home.glob("companies/*/repository.git"))


def require_whole(settings: Settings, *, deep: bool = False) -> None:
    """Raise `Damaged` if the database is damaged, or is empty beside companies' files. Blocks.

    `deep` reads every event, however large the database is.
    """
    path, companies = settings.home / FILE, companies_on_disk(settings.home)
    size = path.stat().st_size if path.exists() else 0
    if not (settings.database_url or size):  # opening it would make a new one
        if companies:
            raise _lost(settings, companies, "empty" if path.exists() else "missing")
        return
    database = connect(settings)
    try:
        with explained(database), database.connect() as connection:
            take_time(connection)
            if not is_shared(database) and (deep or size < _SMALL):
                _check_pages(connection, path, "integrity_check" if deep else "quick_check")
            made = any(sa.inspect(connection).has_table(table.name) for table in _TABLES)
            filled = [table for table in _TABLES if made and _has_rows(connection, table)]
            if companies and not {streams, deletions}.intersection(filled):
                raise _lost(settings, companies, "empty")
            if deep and made:
                for _ in connection.scalars(
                    sa.select(events.c.body).execution_options(yield_per=200)
                ):
                    pass
    finally:
        database.dispose()


def _check_pages(connection: sa.Connection, path: Path, pragma: str) -> None:
    found = str(connection.exec_driver_sql(f"PRAGMA {pragma}(1)").scalar())
    if found != "ok":
        raise damaged(f"The database {path} is damaged ({found.splitlines()[-1]}).")


def _has_rows(connection: sa.Connection, table: sa.Table) -> bool:
    return connection.scalar(sa.select(1).select_from(table).limit(1)) is not None


def _lost(settings: Settings, companies: list[str], state: str) -> DamagedDatabase:
    home = settings.home
    names = ", ".join(companies[:5]) + (" and more" if companies[5:] else "")
    held = f"but the data folder holds the files of companies ({names})"
    if settings.database_url:
        return damaged(
            f"The PostgreSQL database is empty, {held}. If they are in another database, correct "
            "or unset GLASSFIRM_DATABASE_URL. Otherwise:"
        )
    return damaged(
        f"The database {home / FILE} is {state}, {held}. If you moved it, put it back, and if "
        "they are in PostgreSQL, set GLASSFIRM_DATABASE_URL. Otherwise:"
    )


def salvage(path: Path, target: sa.Connection) -> list[str]:
    """Copy the streams that can be read whole from a damaged SQLite file. Returns their ids."""

    def opened() -> sqlite3.Connection:
        connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
        connection.execute("PRAGMA writable_schema=ON")  # or a file that was cut short is refused
        return connection

    if not (path.exists() and path.stat().st_size):
        return []
    database, kept = sa.create_engine("sqlite://", creator=opened), []
    try:
        rows = list(_readable(database, streams))
        for row in sorted(rows, key=lambda row: not is_company_stream(row["id"])):
            owned = is_company_stream(row["id"]) or company_stream(row["company_id"]) in kept
            if owned and (whole := _events_of(database, row["id"], row["last_seq"])):
                target.execute(streams.insert(), row | {"worker": None})
                target.execute(events.insert(), whole)
                kept.append(row["id"])
        for table in (users, deletions):
            for row in _readable(database, table):
                target.execute(table.insert(), row)
    finally:
        database.dispose()
    rebuild(target)
    return kept


def _readable(database: sa.Engine, table: sa.Table, **where: str) -> Iterator[dict[str, Any]]:
    """Yield the rows before the first one that cannot be read."""
    with suppress(SQLAlchemyError), database.connect() as connection:
        for row in connection.execute(table.select().filter_by(**where)).mappings():
            yield dict(row)


def _events_of(database: sa.Engine, stream: str, count: int) -> list[dict[str, Any]]:
    """Return all of a stream's events, or none if one is lost."""
    rows = list(_readable(database, events, stream=stream))
    try:
        numbers = sorted(Event.model_validate_json(row["body"]).seq for row in rows)
    except ValueError:
        return []
    return rows if numbers == list(range(1, count + 1)) else []
