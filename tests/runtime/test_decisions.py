"""A decision that concerns several streams is one commit, so no crash can halve it."""

from contextlib import contextmanager, suppress
from functools import partial

import httpx
import pytest

from tests.cast import CODER, cast, turns
from tests.engine.goals import BUILD, quick
from tests.model_server import ModelServer, call
from tests.runtime import faults
from tests.runtime.killable import KillableServer
from tests.training.school import Role, scribe

ONLINE = turns(call("run_command", command="true", network=True), BUILD)


@pytest.fixture
def server(tmp_path):
    with ModelServer(cast(org_scribe=scribe)) as model:
        firm = KillableServer(tmp_path, model)
        yield firm
        firm.kill()


@contextmanager
def killed_after(firm, *types):
    """Kills the server after the first commit with any of these. That one must have them all."""
    ledger = firm.root / "ledger"
    ledger.touch()
    firm.prepare = partial(faults.arm, ledger, f"after ({'|'.join(types)})")
    firm.start()
    with suppress(httpx.TransportError):
        yield
    firm.process.wait()
    assert set(ledger.read_text().splitlines()) == {f"after {type}" for type in types}
    firm.prepare = None
    firm.start()


def test_a_goal_is_accepted_and_its_checks_are_kept(server):
    with killed_after(server, "goal.accepted", "guard.kept"):
        quick(server)


def test_a_trial_is_scored_and_its_company_has_the_score(server):
    with killed_after(server, "training.scored", "agent.scored"):
        Role(server, ["elm"], ["elm"]).start("benchmark")


def test_an_answer_for_the_company_is_granted_and_settles_every_goal(server):
    server.play(org_coder=ONLINE)
    with killed_after(server, "request.answered", "company.granted"):
        company = server.company(CODER)
        first, second = quick(server, company), quick(server, company)
        second.rests("blocked")
        first.answer(scope="company")
    assert [len(goal.events("request.answered")) for goal in (first, second)] == [1, 1]


def test_an_answer_that_comes_too_late_grants_nothing(firm):
    firm.play(org_coder=ONLINE)
    goal = quick(firm)
    request = goal.answer(approve=False)
    late = {"approve": True, "scope": "company"}
    assert firm.http.post(f"/approvals/{request['id']}", json=late).status_code == 409
    assert firm.get(f"/companies/{goal.company['id']}")["network"] == "ask"
