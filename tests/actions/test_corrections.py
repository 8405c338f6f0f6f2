"""A person corrects a goal's own checks while it runs."""

from tests.cast import ADD, CODER, DONE, attempts, fail, write
from tests.engine.goals import ADDS, BUILD
from tests.firm import evidence


def own_checks(view):
    return [(check["command"], check["status"]) for check in view["checks"]]


def test_a_mistyped_check_is_edited_and_the_goal_goes_on(firm):
    goal = firm.goal(graph=None, quick=True, checks=["pytset -q"])
    [check] = goal.rests("blocked")["checks"]
    firm.ask("PUT", f"{goal.path}/checks/{check['id']}", {"command": ADDS})
    view = goal.rests("completed")
    assert (own_checks(view), evidence(view)) == ([(ADDS, "passed")], ["checked"])


def test_a_check_that_is_added_binds_and_one_that_is_dropped_does_not(firm):
    firm.play(org_coder=attempts(BUILD, [write("README", "Usage"), DONE]))
    goal = firm.goal(graph=CODER, checks=["test -f never"], executionMode="manual")
    [check] = goal.rests("blocked")["checks"]
    firm.ask("DELETE", f"{goal.path}/checks/{check['id']}")
    goal.do("checks", {"command": "grep -q Usage README"})
    goal.do("start", task=1)
    goal.until(lambda view: len(view["tasks"]) == 2)
    goal.do("start", task=2)
    view = goal.rests("completed")
    assert own_checks(view) == [("grep -q Usage README", "passed")]
    assert view["delivery"]["paths"] == ["README", "add.py"]
    assert firm.http.post(f"{goal.path}/checks", json={"command": "true"}).status_code == 409


def test_a_waived_repair_is_not_opened_again(firm):
    firm.play(
        org_coder=attempts(BUILD, fail("skill_defect")), validator_triager=fail("skill_defect")
    )
    goal = firm.goal(graph=CODER, checks=["test -f never"])
    repair = goal.rests("blocked")["tasks"][1]
    goal.do("subtask-result", {"passed": True, "itemId": repair["items"][0]["id"]}, task=2)
    view = goal.rests("completed")
    assert (len(view["tasks"]), evidence(view, task=2)) == (2, ["waived"])
    assert [check["evidence"] for check in view["checks"]] == ["waived"]
    assert (goal.folder / "add.py").read_text() == ADD
