"""A job that gets nowhere is stopped, with a reason and a way on, in every kind of stream."""

from contextlib import contextmanager
from functools import partial

import pytest

from tests.cast import CODER, cast
from tests.engine.goals import quick
from tests.model_server import ModelServer
from tests.runtime import faults
from tests.runtime.killable import KillableServer


@contextmanager
def spoilt(root, kind, how):
    with ModelServer(cast()) as model:
        firm = KillableServer(root, model)
        firm.prepare = partial(faults.spoil, kind, how)
        try:
            yield firm.start()
        finally:
            firm.kill()


def reason_of(firm, company):
    return firm.until(f"/companies/{company['id']}", lambda view: view["statusReason"])[
        "statusReason"
    ]


@pytest.mark.parametrize("how", ["idles", "parks"])
def test_a_goals_job(tmp_path, how):
    with spoilt(tmp_path, "snapshot", how) as firm:
        goal = quick(firm)
        view = goal.rests("blocked")
        assert "snapshot ran 5 times and got no further" in view["statusReason"]
        goal.do("resume")
        goal.until(lambda now: now["status"] == "blocked" and now["seq"] > view["seq"])
        assert len(goal.events("goal.blocked")) == 2


@pytest.mark.parametrize(("how", "words"), [("fails", "It was meant to"), ("idles", "no further")])
def test_a_survey(tmp_path, how, words):
    with spoilt(tmp_path, "survey", how) as firm:
        company = firm.company(CODER)
        path = f"/companies/{company['id']}"
        for times in (1, 2):
            firm.ask("PATCH", path, {"autoTrain": True})
            assert words in reason_of(firm, company)
            firm.settled()
            assert len(firm.get(f"{path}/events", type="company.job_stopped")) == times
        assert firm.get(path)["orgGraphStatus"] == "ready"
        assert len(firm.get(f"{path}/events", type="driver.started")) == 2  # which counts crashes
