"""Data folders that earlier versions left, which this one must open and finish."""

import shutil

import pytest
from alembic.script import ScriptDirectory

from glassfirm.journal import database
from glassfirm.records.events import Event
from tests.cast import ADD, cast
from tests.firm import Goal
from tests.model_server import ModelServer
from tests.runtime.crash_scenarios import SUB, UNKNOWN
from tests.runtime.killable import KillableServer
from tests.runtime.stored import ARCHIVES, COMPANY

MIGRATIONS = ScriptDirectory.from_config(database._config())
FORMATS = [migration.revision for migration in MIGRATIONS.walk_revisions()]


@pytest.mark.parametrize("format", FORMATS)
def test_a_stored_folder_opens_and_its_half_run_goal_finishes(tmp_path, format):
    archive = ARCHIVES / f"{format}.tar.xz"
    assert archive.exists(), "A new format needs its folder: python -m tests.runtime.stored"
    shutil.unpack_archive(archive, tmp_path / "home", filter="data")
    with ModelServer(cast()) as model:
        firm = KillableServer(tmp_path, model).start()
        try:
            company = firm.get(f"/companies/{COMPANY}")
            half, done = (Goal(firm, view["id"], company) for view in firm.get("/goals"))
            half.rests("completed")
            assert (done.view()["status"], done.view()["score"]) == ("completed", 92)
            assert firm.get(f"{done.path}/files/add.py") == ADD
            for goal in (done, half):
                read = [Event.model_validate(event) for event in goal.events()]
                assert [event.seq for event in read] == list(range(1, goal.view()["seq"] + 1))
                assert "Write " in firm.get(f"{goal.path}/report")
        finally:
            firm.kill()
    [resumed] = firm.calls("org-coder")
    assert resumed.turn == 2 and UNKNOWN in resumed.last
    files = firm.home / "companies" / COMPANY / "files"
    assert {path.name: path.read_text() for path in files.iterdir()} == {
        "add.py": ADD,
        "sub.py": SUB,
    }
    assert "Traceback" not in firm.log.read_text(), firm.log.read_text()
