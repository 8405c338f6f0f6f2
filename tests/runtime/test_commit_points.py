"""One goal, and a kill on each side of every kind of commit that it makes."""

import re
import signal
from contextlib import suppress
from functools import partial
from itertools import pairwise

import httpx
import pytest

from tests.cast import ADD, CODER, DONE, cast
from tests.engine.goals import quick
from tests.firm import Goal
from tests.model_server import ModelServer, call
from tests.runtime import faults
from tests.runtime.crash_scenarios import SUB, CrashModel, audit, orphans, outcome
from tests.runtime.killable import KillableServer
from tests.runtime.scenes import assert_whole, eventually

POINTS = (
    *("goal.created", "model.replied", "tool.started run_command", "tool.finished run_command"),
    *("git commit", "task.committed", "git merge", "gate.merged", "git set_branch"),
    *("goal.delivered", "control.pause", "control.resume", "request.asked", "request.answered"),
)


@pytest.mark.timeout(400)  # nearly a hundred starts
def test_a_goal_survives_a_kill_before_and_after_every_commit(tmp_path):
    ledger, crash_model = tmp_path / "ledger", CrashModel()
    ledger.touch()
    allow = {"approve": True, "scope": "goal"}  # a command that was cut off is asked for anew

    def insist(step):
        """Like a person, who starts the server again and looks what has become of their click."""
        while True:
            try:
                return step()
            except httpx.TransportError:
                assert firm.process.wait() == -signal.SIGKILL, firm.log.read_text()
                firm.start()

    def create():
        if made := firm.get("/goals"):
            return Goal(firm, made[0]["id"], company)
        return firm.goal(company, title="Whole")

    with ModelServer(crash_model) as model:
        firm = KillableServer(tmp_path, model)
        try:
            company = firm.start().company(CODER)
            firm.prepare = partial(faults.arm, ledger)
            firm.restart()
            goal = insist(create)
            [request] = insist(lambda: goal.until(lambda view: view["requests"]))["requests"]
            insist(lambda: goal.do("pause"))
            insist(lambda: firm.post(f"/approvals/{request['id']}", allow))
            insist(lambda: goal.rests("paused"))
            insist(lambda: goal.do("resume"))
            insist(lambda: goal.rests("completed"))
            insist(firm.settled)
            ended, cut_off = outcome(goal), audit(goal, crash_model)
            once = [event["type"] for event in goal.events() if event["source"] == "user:admin"]
            assert len(firm.get("/goals")) == 1
        finally:
            firm.kill()

    points = set(ledger.read_text().splitlines())
    assert {f"{side} {point}" for side in ("before", "after") for point in POINTS} <= points
    assert "after the first file of a delivery" in points
    assert ended["files"] == {"add.py": ADD, "sub.py": SUB}
    assert ended["tasks"] == [("completed", [("passed", "checked")])] * 2
    assert ended["attempts"] == {
        ("task-planning", "success"): 1,
        ("goal-benchmark", "success"): 2,
        ("org-coder", "success"): 2,
        ("ceo", "success"): 1,
    }
    assert once == ["goal.created", "control.pause", "request.answered", "control.resume"]
    assert cut_off >= 4  # a write and a command, each before it ran and before its result was kept
    eventually(lambda: not orphans(tmp_path))
    assert "Traceback" not in firm.log.read_text(), firm.log.read_text()


def test_a_kill_while_a_goal_staffs_its_company_mixes_up_no_attempt(tmp_path):
    def create(request):
        role = re.search("The role to write: (.*)", request.brief)[1]
        return call("submit_agent", description="Looks.", instructions=f"You are {role}.")

    ledger, roles = tmp_path / "ledger", ["org-coder", "org-first", "org-second"]
    ledger.touch()
    graph = {
        "nodes": [{"roleName": role, "workGraph": "solo"} for role in roles],
        "edges": [{"from": a, "to": b, "condition": "success"} for a, b in pairwise(roles)],
    }
    parts = cast(
        orggraph_planning=call("submit_org_graph", **graph),
        agent_creator=create,
        org_first=DONE,
        org_second=DONE,
    )
    with ModelServer(parts) as model:
        firm = KillableServer(tmp_path, model)
        firm.prepare = partial(faults.arm, ledger, "after (org_graph.set|agent.filled)")
        try:
            goal = firm.start().goal(graph=None, planCompany=True)
            for _ in range(2):
                firm.process.wait()
                firm.start()
            goal.rests("completed")
            attempts = outcome(goal)["attempts"]
        finally:
            firm.kill()
    assert attempts["orggraph-planning", "success"] == len(firm.calls("orggraph-planning")) == 1
    assert attempts["agent-creator", "success"] == len(firm.calls("agent-creator")) == 2
    assert "You are org-second." in firm.calls("org-second")[0].instructions


def test_a_goal_that_kills_every_server_is_parked_and_can_be_resumed(tmp_path):
    with ModelServer(cast()) as model:
        firm = KillableServer(tmp_path, model)
        firm.prepare = faults.poison
        try:
            company, deaths = firm.start().company(CODER), 0
            with suppress(httpx.TransportError):
                quick(firm, company)
            while True:
                try:
                    goal = Goal(firm, firm.get("/goals")[0]["id"], company)
                    reason = goal.rests("blocked")["statusReason"]
                    break
                except httpx.TransportError:
                    firm.process.wait()
                    deaths += 1
                    firm.start()
            assert deaths == 10 and "its worker died each time" in reason
            firm.prepare = None
            firm.restart()
            assert goal.view()["status"] == "blocked"
            goal.do("resume")
            assert_whole(goal)
        finally:
            firm.kill()
