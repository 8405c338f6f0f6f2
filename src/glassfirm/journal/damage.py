"""Telling a damaged database from one that is only away. Damage is never tried again."""

import sqlite3

import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from glassfirm.base.errors import Damaged

_WAY_ON = (
    "End any server, then run one of these. Both set the damaged data aside, and delete nothing.\n"
    "  glassfirm restore FILE         brings a backup back\n"
    "  glassfirm restore --salvage    keeps the companies and goals that can still be read"
)
_POSTGRESQL_WAY_ON = (
    "End every server and worker, and set GLASSFIRM_DATABASE_URL to a new, empty database. "
    "Then `glassfirm restore FILE` brings a backup back, and `glassfirm restore --salvage` starts "
    "afresh without one."
)
_SQLITE_DAMAGE = (
    *("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_READONLY_DBMOVED"),
    *("SQLITE_IOERR_SHORT_READ", "SQLITE_IOERR_CORRUPTFS", "SQLITE_IOERR_DATA"),
)
_POSTGRESQL_DAMAGE, _NO_SUCH_TABLE = ("XX001", "XX002"), "42P01"


class DamagedDatabase(Damaged, SQLAlchemyError):
    """Whatever goes on when the database fails, such as a shutdown, goes on after this too."""


def damaged(what: str) -> DamagedDatabase:
    return DamagedDatabase(f"{what}\n{_WAY_ON}")


def name_damage(database: sa.Engine) -> None:
    """Have the database raise `DamagedDatabase` in place of its driver's errors for damage."""

    @sa.event.listens_for(database, "handle_error")
    def translate(context: sa.engine.ExceptionContext) -> None:
        error = context.original_exception
        said = str(error).partition("\n")[0]
        if isinstance(error, sqlite3.Error):
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(_SQLITE_DAMAGE) or said.startswith("no such table: journal_"):
                raise damaged(f"The database {database.url.database} is damaged ({said}).")
        state = getattr(error, "sqlstate", None)
        if state in _POSTGRESQL_DAMAGE or (state == _NO_SUCH_TABLE and "journal_" in said):
            raise DamagedDatabase(f"The database is damaged ({said}).\n{_POSTGRESQL_WAY_ON}")


def close_off(database: sa.Engine, damage: Damaged) -> None:
    """Answer every later use with this error, since writing on would spread the damage."""

    @sa.event.listens_for(database, "checkout")
    def refuse(*_: object) -> None:
        raise DamagedDatabase(str(damage))
