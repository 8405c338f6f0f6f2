"""Stores a data folder for each database: `python -m tests.runtime.stored [COMMIT]`.

The source of that commit writes them, or else today's. Each is what a kill leaves behind, unedited,
together with what the API had answered until then. Every later version must open it, so run this
once for each new migration, and keep the older archives. Commit 9dd4f9d wrote those of format 0001.
"""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg

from tests.cast import CODER, DONE, cast, fail, item, items, tasks, turns, write
from tests.engine.waiting import Held, Sleeper
from tests.firm import Firm
from tests.model_server import ModelServer, call
from tests.postgres import Postgres
from tests.runtime.scenes import at_rest
from tests.schedules.timetable import Timetable
from tests.training.school import Role, definition, scribe

ARCHIVES = Path(__file__).with_name("stored_folders")
COMPANY = "/companies/stored"
ANSWERS, DUMP = "answers.json", "database.sql"
SUMS = {"paused": "*", "asking": "%", "stuck": "**", "killed": "-", "scheduled": "+"}
"""Goals, by how they were left. Each is to write a program that applies this operator."""
_REMADE = {"cache", "scratch", "indexes", "locks"}
_REPOSITORY = Path(__file__).parents[2]


def program(name):
    return f"import sys\nprint(int(sys.argv[1]) {SUMS[name]} int(sys.argv[2]))\n"


def build(name):
    return write(f"{name}.py", program(name))


def _check(name):
    return f'test "$(python3 {name}.py 7 3)" = "$((7 {SUMS[name]} 3))"'


def _quick(name):
    return {"title": f"Write {name}.py", "quick": True, "checks": [_check(name)]}


def _planned(firm, company, name, coder):
    firm.play(
        task_planning=tasks(f"Write {name}.py"),
        goal_benchmark=items(item("Calculates", _check(name))),
        org_coder=coder,
    )
    return firm.goal(company, title=f"Write {name}.py")


def _fill(firm):
    """Returns the goals by how they are left. The last is in the middle of a command."""
    company = firm.post("/companies", {"id": "stored", "name": "Stored"})
    firm.until(COMPANY, lambda view: view["orgGraphStatus"] == "ready")
    goals = {"finished": firm.goal(company)}
    goals["finished"].rests("completed")
    at_rest(firm)
    firm.post(f"{COMPANY}/org-graph", CODER)

    firm.play(org_coder=[build("scheduled"), DONE])
    weekly = Timetable(firm, company, goal=_quick("scheduled"), overlap="allow")
    goals["scheduled"] = weekly.start()
    goals["scheduled"].rests("completed")

    firm.play(org_scribe=scribe)
    role = Role(firm, cases=["ant", "bee"], company=company)
    # It inherits nothing, so no change to a shipped agent makes its score an old one.
    role.edit(definition("ant", head="tools: [write_file, finish]"))
    goals["benchmark"] = role.start("benchmark")
    goals["benchmark"].rests("completed")

    held = Held(call("read_file", path="paused.py"))
    goals["paused"] = _planned(firm, company, "paused", turns(build("paused"), held))
    held.reached()
    goals["paused"].do("pause")
    held.release()
    goals["paused"].rests("paused")

    firm.play(org_coder=call("ask_human", question="Which operator?"))
    goals["asking"] = firm.goal(company, **_quick("asking"))
    goals["asking"].rests("blocked")

    firm.play(org_coder=turns([write("stuck.py", "print(0)\n"), DONE], fail("skill_defect")))
    goals["stuck"] = firm.goal(company, **_quick("stuck"))
    goals["stuck"].rests("blocked")
    at_rest(firm)

    sleeper = Sleeper()
    goals["killed"] = _planned(firm, company, "killed", turns(build("killed"), sleeper.call))
    sleeper.started()
    return goals


def _run(root, source, **settings):
    """Leaves a data folder in `root`, and returns what the API said of it."""
    (site := root / "site").mkdir()
    (site / "sitecustomize.py").write_text("import socket\nsocket.gethostname = lambda: 'host'\n")
    with ModelServer(cast()) as model:
        firm = Firm(root, model, workers=0, work=True, fresh=True, **settings)
        firm.env["PYTHONPATH"] = os.pathsep.join(map(str, (site, source)))
        firm.start()
        try:
            user = firm.post("/users", {"name": "reader"})
            goals = _fill(firm)
            firm.ask("PUT", f"{COMPANY}/members/reader", {"role": "viewer"})
            streams = [COMPANY, *(goal.path for goal in goals.values())]
            parts = ("org-graph", "guards", "schedules", "agents/org-scribe")
            paths = [*streams, *(f"{COMPANY}/{part}" for part in parts)]
            return {
                "token": user["token"],
                "goals": {name: goal.id for name, goal in goals.items()},
                "views": {path: firm.get(path) for path in paths},
                "events": {path: firm.get(f"{path}/events", limit=100_000) for path in streams},
            }
        finally:
            firm.kill()


def _on_sqlite(root, source):
    answers = _run(root, source)
    # Asked of a copy, since opening the file would tidy up after the kill.
    (copy := root / "copy").mkdir()
    for file in (root / "home").glob("glassfirm.db*"):
        shutil.copy(file, copy)
    with closing(sqlite3.connect(copy / "glassfirm.db")) as connection:
        return answers, _format(connection)


def _on_postgresql(root, source):
    with Postgres() as cluster:
        url = cluster.database()
        answers = _run(root, source, database_url=url)
        dump = subprocess.check_output([cluster.programs / "pg_dump", "--no-owner", url])
        # Only a recent psql knows these two commands.
        (root / DUMP).write_bytes(re.sub(rb"(?m)^\\(un)?restrict \w+$", b"", dump))
        with psycopg.connect(url) as connection:
            return answers, _format(connection)


def _format(connection):
    return connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]


def _pack(root, archive):
    local = [f"{path}/".encode() for path in (_REPOSITORY, Path.home(), sys.prefix)]

    def kept(info):
        if Path(info.name).name in _REMADE:
            return None
        content = (root / info.name).read_bytes() if info.isfile() else info.linkname.encode()
        assert not any(path in content for path in local), f"a path of yours is in {info.name}"
        info.uid, info.gid, info.uname, info.gname, info.mtime = 0, 0, "", "", 0
        return info

    with tarfile.open(archive, "w:xz") as tar:
        for name in (ANSWERS, DUMP, "home"):
            if (root / name).exists():
                tar.add(root / name, name, filter=kept)
    print(f"Stored {archive.stat().st_size:,} bytes in {archive}")


def main(commit=None):
    with tempfile.TemporaryDirectory(prefix="glassfirm-") as temporary:
        folder, source = Path(temporary).resolve(), _REPOSITORY / "src"
        if commit:
            files = subprocess.check_output(["git", "archive", commit, "src"], cwd=_REPOSITORY)
            subprocess.run(["tar", "x"], input=files, cwd=folder, check=True)
            source = folder / "src"
        for database, store in (("sqlite", _on_sqlite), ("postgresql", _on_postgresql)):
            (root := folder / database).mkdir()
            answers, format = store(root, source)
            (root / ANSWERS).write_text(json.dumps({"commit": commit} | answers))
            _pack(root, ARCHIVES / f"{format}-{database}.tar.xz")


if __name__ == "__main__":
    main(*sys.argv[1:])
