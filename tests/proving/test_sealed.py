"""What happens when a sealed case fails."""

import pytest

from glassfirm.records.items import Check
from tests.cast import DONE, attempts, by_task, fail, item, items, tasks, turns, write
from tests.firm import evidence
from tests.model_server import call
from tests.proving.doubling import PLUS_TWO, RIGHT, builds, first_item, python, start, twins

RULE = "It adds two, where it should multiply."
TELLS = fail("impl_bug", RULE)


def told(firm, agent="org-coder"):
    return "\n".join(str(request.messages) for request in firm.calls(agent))


def test_a_sealed_case_catches_a_bug_and_the_builder_hears_only_the_rule(firm):
    firm.play(
        goal_benchmark=twins(),
        org_coder=attempts(builds(PLUS_TWO), builds(RIGHT)),
        validator_triager=turns(fail("impl_bug", "double(4171) should be 8342."), TELLS),
    )
    goal = start(firm)
    assert evidence(goal.rests("completed")) == ["checked"]
    assert (goal.folder / "double.py").read_text() == RIGHT
    first, second = firm.calls("validator-triager")
    assert "4171" in first.brief
    assert "must not learn 4171, 8342" in str(second.messages)
    assert RULE in firm.calls("org-coder")[-1].brief
    assert "4171" not in told(firm) + told(firm, "ceo")


def test_work_that_never_passes_its_sealed_case_waits_for_a_person(firm):
    counter = iter(range(100))
    firm.play(
        goal_benchmark=twins(),
        org_coder=lambda _: [write("double.py", f"{PLUS_TWO}TRY = {next(counter)}\n"), DONE],
        validator_triager=TELLS,
    )
    goal = start(firm)
    view = goal.rests("blocked")
    assert evidence(view) == ["failed"]
    assert RULE in view["statusReason"]
    assert "AssertionError" in first_item(view)["sealedOutput"]
    firm.play(org_coder=builds(RIGHT))
    goal.do("retry", task=1)
    assert evidence(goal.rests("completed")) == ["checked"]


def test_handing_in_the_same_work_again_is_refused(firm):
    firm.play(
        goal_benchmark=twins(),
        org_coder=attempts(builds(PLUS_TWO), turns(DONE, [write("double.py", RIGHT), DONE])),
        validator_triager=TELLS,
    )
    assert evidence(start(firm).rests("completed")) == ["checked"]
    assert "Not accepted" in str(firm.calls("org-coder")[-1].messages)
    assert len(firm.calls("validator-triager")) == 1


def test_a_wrong_sealed_case_is_corrected_without_the_builder(firm):
    firm.play(
        goal_benchmark=attempts(
            twins("assert double(4171) == 8341", assumptions=["n is whole."]),
            twins(assumptions=["n may be large."]),
        ),
        org_coder=builds(RIGHT),
        validator_triager=fail("check_defect", "Twice 4171 is 8342."),
    )
    goal = start(firm)
    assert evidence(goal.rests("completed")) == ["checked"]
    assert "Twice 4171 is 8342." in firm.calls("goal-benchmark")[1].brief
    assert len(firm.calls("org-coder")) == 1
    revision = goal.data("items.set")[-1]
    assert revision["diff"] == ""
    assert "8342" in revision["sealedDiff"]
    assert revision["assumptions"] == ["n is whole.", "n may be large."]


def test_a_sealed_case_that_is_upheld_sends_the_work_back(firm):
    firm.play(
        goal_benchmark=attempts(twins(), items()),
        org_coder=attempts(builds(PLUS_TWO), builds(RIGHT)),
        validator_triager=turns(fail("check_defect", "4171 is too large."), TELLS),
    )
    assert evidence(start(firm).rests("completed")) == ["checked"]
    assert len(firm.calls("goal-benchmark")) == 2
    assert RULE in told(firm)
    assert "4171" not in told(firm)


def test_a_case_that_was_shown_has_to_be_replaced(firm):
    shows = call("finish", status="fail", failReason="impl_bug", summary="Try 4171.", showCase=True)
    firm.play(
        goal_benchmark=attempts(twins(), turns(items(), twins("assert double(613) == 1226"))),
        org_coder=attempts(builds(PLUS_TWO), builds(RIGHT)),
        validator_triager=shows,
    )
    view = start(firm).rests("completed")
    assert evidence(view) == ["checked"]
    assert "613" in first_item(view)["sealedCommand"]
    assert "Try 4171." in told(firm)
    assert "613" not in told(firm)


def test_a_task_that_breaks_a_finished_tasks_sealed_case_is_told_the_rule(firm):
    other = item("Says hello", 'test "$(cat hello.txt)" = hello')
    hello = write("hello.txt", "hello")
    firm.play(
        task_planning=tasks("Double", {"title": "Greet", "dependsOn": [1]}),
        goal_benchmark=by_task(twins(), items(other)),
        org_coder=by_task(
            builds(RIGHT),
            attempts(turns([hello, write("double.py", PLUS_TWO), DONE]), builds(RIGHT)),
        ),
        validator_triager=TELLS,
    )
    goal = start(firm)
    goal.rests("completed")
    assert (goal.folder / "double.py").read_text() == RIGHT
    assert RULE in firm.calls("org-coder")[-1].brief
    assert "4171" not in told(firm)


def test_a_later_goal_is_held_to_the_sealed_case(firm):
    firm.play(goal_benchmark=twins(), org_coder=builds(RIGHT))
    first = start(firm)
    first.rests("completed")
    firm.play(
        goal_benchmark=items(item("Says hello", 'test "$(cat hello.txt)" = hello')),
        org_coder=by_task(
            turns([write("hello.txt", "hello"), write("double.py", PLUS_TWO), DONE]), builds(RIGHT)
        ),
        validator_triager=TELLS,
    )
    goal = firm.goal(first.company, quick=True)
    assert "4171" in goal.answer(approve=False)["detail"]
    goal.rests("completed")
    assert (goal.folder / "double.py").read_text() == RIGHT
    assert RULE in firm.calls("org-coder")[-1].brief
    assert "4171" not in told(firm)


@pytest.mark.parametrize(
    ("submitted", "refusal"),
    [
        (items(item("A", "false", sealedCommand="true")), "passes before any work"),
        (items(item("A", "false", sealedCommand="false")), "needs other inputs"),
        (items(item("A", sealedCommand="false")), "needs a command too"),
        (
            items(item("A", "false"), files=[{"path": "a", "content": "", "sealed": True}]),
            "nothing would read a",
        ),
        (
            items(
                item("A", "grep x $CHECKS/a", sealedCommand="false"),
                files=[{"path": "a", "content": "", "sealed": True}],
            ),
            "names a, which is sealed",
        ),
    ],
)
def test_a_twin_that_could_prove_nothing_is_refused(firm, submitted, refusal):
    firm.play(goal_benchmark=turns(submitted, twins()), org_coder=builds(RIGHT))
    goal = start(firm, quick=True, plan=True)
    goal.until(lambda view: view["requests"])
    assert refusal in str(firm.calls("goal-benchmark")[1].messages)


def test_verify_runs_the_sealed_case_too(firm):
    firm.play(goal_benchmark=twins(), org_coder=builds(RIGHT))
    goal = start(firm, quick=True)
    goal.rests("completed")
    runs = [(each["run"]["command"], each["run"]["sealed"]) for each in goal.do("verify", {})]
    assert runs == [
        (python("assert double(2) == 4"), False),
        (python("assert double(4171) == 8342"), True),
    ]


def test_checks_that_differ_only_in_their_sealed_cases_are_both_kept():
    one = Check(id="1", title="Doubles", command="false", sealed_command="test 1 = 2")
    other = one.model_copy(update={"sealed_command": "test 3 = 4"})
    assert one.lasting("g").id != other.lasting("g").id
