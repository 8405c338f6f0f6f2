"""Stores a data folder of today's format: `python -m tests.runtime.stored`.

It is what a kill leaves behind, with one goal finished and one in the middle of a command. Every
later version must open it, so run this once for each new migration, and keep the older archives.
"""

import socket
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from glassfirm.journal.database import FILE, connect_file, writing
from glassfirm.journal.projection import rebuild
from glassfirm.journal.tables import events
from tests.cast import CODER, DONE, cast, item, items, tasks, turns, write
from tests.engine.waiting import Sleeper
from tests.model_server import ModelServer
from tests.runtime.crash_scenarios import CHECKS, SUB
from tests.runtime.killable import KillableServer

ARCHIVES = Path(__file__).with_name("stored_folders")
COMPANY = "stored"
_ELSEWHERE = "/var/lib/glassfirm"
_REMADE = {"cache", "scratch", "indexes", "locks"}


def _hide_host():
    socket.gethostname = lambda: "host"


def _run(root):
    with ModelServer(cast()) as model:
        firm, sleeper = KillableServer(root, model), Sleeper()
        firm.prepare = _hide_host
        try:
            firm.start()
            company = firm.post("/companies", {"id": COMPANY, "name": "Stored"})
            firm.until(f"/companies/{COMPANY}", lambda view: view["orgGraphStatus"] == "ready")
            firm.goal(company, title="Add numbers").rests("completed")
            firm.settled()
            firm.post(f"/companies/{COMPANY}/org-graph", CODER)
            firm.play(
                task_planning=tasks("Write sub.py"),
                goal_benchmark=items(item("Subtracts", CHECKS[1])),
                org_coder=turns(write("sub.py", SUB), sleeper.call, DONE),
            )
            firm.goal(company, title="Subtract numbers")
            sleeper.started()
        finally:
            firm.kill()
    return firm.home


def _move_elsewhere(home):
    """A delivery names its folder. Returns the format, and all the text of the journal."""
    database = connect_file(home / FILE)
    with writing(database) as connection:
        rows = connection.execute(events.select()).all()
        for row in (row for row in rows if str(home) in row.body):
            update = events.update().filter_by(stream=row.stream, seq=row.seq)
            connection.execute(update.values(body=row.body.replace(str(home), _ELSEWHERE)))
        rebuild(connection)
        text = "".join(connection.scalars(sa.select(events.c.body)))
        format = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    database.dispose()
    with closing(sqlite3.connect(home / FILE)) as connection:
        connection.execute("VACUUM")
    return format, text


def main():
    with tempfile.TemporaryDirectory() as root:
        home = _run(Path(root).resolve())
        format, text = _move_elsewhere(home)
        local = [str(path).encode() for path in (home.parent, Path.cwd(), Path.home(), sys.prefix)]
        archive = ARCHIVES / f"{format}.tar.xz"

        def kept(info):
            if Path(info.name).name in _REMADE:
                return None
            content = (home / info.name).read_bytes() if info.isfile() else info.linkname.encode()
            content += text.encode() * (info.name == FILE)
            assert not any(path + b"/" in content for path in local), f"a path is in {info.name}"
            info.uid, info.gid, info.uname, info.gname, info.mtime = 0, 0, "", "", 0
            return info

        ARCHIVES.mkdir(exist_ok=True)
        with tarfile.open(archive, "w:xz") as tar:
            for name in (FILE, "companies"):
                tar.add(home / name, name, filter=kept)
    print(f"Stored {archive.stat().st_size:,} bytes in {archive}")


if __name__ == "__main__":
    main()
