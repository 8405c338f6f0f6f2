"""A command's own server works on what that command was asked about, and on nothing else."""

import json
import os
import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest

from glassfirm.journal.tables import events
from tests import processes
from tests.cast import cast
from tests.cli.shell import QUICK
from tests.engine.goals import BUILD
from tests.model_server import Fault, ModelServer
from tests.notifications.test_notifications import SECRET, receiver  # noqa: F401
from tests.runtime.scenes import Held

THINKING = Fault("silent", text="Thinking")


@pytest.fixture
def other_model():
    with ModelServer(cast()) as server:
        yield server


@contextmanager
def running(shell, *arguments):
    with open(os.devnull, "r+") as nothing:
        process = processes.start(shell.env, arguments, [nothing] * 3, cwd=shell.folder)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def abandon(shell, model, *arguments):
    """Kill a command during its first model call. Returns its goal's id."""
    model.answer = lambda request: THINKING
    with running(shell, *arguments):
        request = model.wait_for()
    model.answer = cast()
    model.requests.clear()
    return request.goal


def test_a_goal_that_was_left_behind_waits_for_resume(alone, model, other_model, tmp_path):
    left = abandon(alone, model, *QUICK)
    before = alone.json("goal", "show")
    elsewhere = alone.inside(tmp_path / "other").setting(GLASSFIRM_BASE_URL=other_model.url)

    done = elsewhere.json(*QUICK)

    assert {request.goal for request in other_model.requests} == {done["id"]}
    assert alone.json("goal", "show", left) == before and before["unattended"]
    said = alone.says("goal", "show", left)
    assert "‖ waiting" in said and f"continue  glassfirm resume {left}" in said
    assert alone.json("resume")["status"] == "completed"


def test_a_second_command_starts_only_its_own_goal_and_only_on_its_own_model(
    alone, model, other_model, tmp_path
):
    left = abandon(alone, model, *QUICK)
    held = Held(*BUILD)
    model.answer = cast(org_coder=held)
    with running(alone.inside(tmp_path / "first"), *QUICK) as first:
        try:
            assert held.asked.wait(120)
            model.answer = cast()
            assert "Nothing is running it" in alone.says("goal", "priority", "1", left)
            assert "‖ waiting" in alone.says("goal", "watch", left, status=3)
            foreign = alone.setting(GLASSFIRM_BASE_URL=other_model.url)
            assert "other model settings" in foreign.refuses(*QUICK)
            assert "other model settings" in alone.setting(GLASSFIRM_MODEL="x").refuses("resume")
            assert left not in {request.goal for request in model.requests}
            assert alone.json("resume", left)["status"] == "completed"
        finally:
            held.go.set()
        assert first.wait() == 0
    assert not other_model.requests


def test_a_company_is_planned_for_a_goal_that_needs_it_and_never_surveyed(alone, model, project):
    abandon(alone, model, "company", "create", "Acme", "--id", "acme", "--dir", project)
    assert "Nothing is planning it" in alone.says("company", "set", "--auto-train")

    alone(*QUICK)
    assert {request.agent for request in model.requests} == {"org-coder"}
    (project / "add.py").unlink()
    alone("run", "Add numbers again")

    assert model.requests[1].agent == "orggraph-planning"
    with closing(sqlite3.connect(project.parent / "home/glassfirm.db")) as database:
        recorded = {type for (type,) in database.execute(f"SELECT type FROM {events.name}")}
    assert "guard.kept" in recorded and "training.surveyed" not in recorded
    alone("company", "delete", "acme", "--yes")


def test_only_a_command_about_a_goal_sends_its_notifications(alone, receiver, tmp_path):  # noqa: F811
    (tmp_path / "home").mkdir()
    hook = f'[webhooks.team]\nurl = "{receiver.url}"\nsecret = "{SECRET}"'
    (tmp_path / "home/webhooks.toml").write_text(hook)
    receiver.usual = (500, "")
    first = alone.json(*QUICK)
    assert alone.json("goal", "show")["notifying"]
    receiver.usual = (200, "")
    receiver.got.queue.clear()

    second = alone.inside(tmp_path / "other").json(*QUICK)

    told = {json.loads(body)["data"]["goalId"] for _, _, body in receiver.got.queue}
    assert told == {second["id"]} and alone.json("goal", "show", first["id"])["notifying"]


def test_closing_the_terminal_stops_the_goal(alone, model):
    model.answer = cast(org_coder=THINKING)

    with alone.terminal(*QUICK) as terminal:
        terminal.sees("Thinking")
        terminal.child.ptyproc.fileobj.close()
        assert os.waitstatus_to_exitcode(os.waitpid(terminal.child.pid, 0)[1]) == 3
        terminal.child.ptyproc.terminated = terminal.child.ptyproc.closed = True

    assert alone.json("goal", "show")["status"] == "stopped"


def test_two_hang_ups_stop_a_goal_on_a_lasting_server(cli, firm):
    firm.play(org_coder=THINKING)

    with cli.started(*QUICK) as process:
        next(line for line in process.stdout if "org-coder" in line)
        process.send_signal(signal.SIGHUP)
        next(line for line in process.stdout if "Stopping" in line)
        process.send_signal(signal.SIGHUP)
        assert process.wait() == 3

    assert cli.json("goal", "show")["status"] == "stopped"
