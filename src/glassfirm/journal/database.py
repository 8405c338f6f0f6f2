"""Opening the database, and bringing its tables up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from glassfirm.errors import Invalid


def connect(home: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(home / "glassfirm.db"))
    database = sa.create_engine(url, pool_size=8, max_overflow=-1)

    @sa.event.listens_for(database, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = "IMMEDIATE"
        for pragma in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=FULL"):
            connection.execute(f"PRAGMA {pragma}")
        connection.execute("PRAGMA foreign_keys=ON")

    return database


@contextmanager
def writing(database: sa.Engine) -> Iterator[sa.Connection]:
    """A transaction whose reads are still true when it commits."""
    with database.begin() as connection:
        if database.dialect.name == "sqlite":
            # The driver would begin only at the first write, and SQLite has no FOR UPDATE.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection


def migrate(connection: sa.Connection) -> bool:
    """True if anything changed."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "glassfirm.journal:migrations")
    scripts = ScriptDirectory.from_config(config)
    current = MigrationContext.configure(connection).get_current_revision()
    if current == scripts.get_current_head():
        return False
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise Invalid(
            f"The database was written by a newer Glassfirm (format {current}), and has not been "
            "changed. Upgrade Glassfirm, or set GLASSFIRM_HOME to another folder."
        )
    command.upgrade(config, "head")
    return True
