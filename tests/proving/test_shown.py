"""What a person is shown of the proof, in the terminal and in the report."""

import re

import pytest

from tests.cast import DONE, attempts, fail, item, items, tasks, turns, write
from tests.cli.shell import Shell
from tests.firm import evidence
from tests.model_server import call
from tests.proving.doubling import (
    CASE,
    OPEN,
    PLUS_TWO,
    RIGHT,
    SEALED,
    WITH_SPARE_CODE,
    builds,
    python,
    start,
    suites,
)

RULE = "It adds two, where it should multiply."
HARMLESS = "Nothing calls <b>spare</b>."
RUN = ("run", "Write double(n)", "--quick")


@pytest.fixture
def cli(firm, tmp_path):
    return Shell(firm.env, tmp_path)


def in_order(text, *story):
    assert re.search(".*".join(map(re.escape, story)), text, re.DOTALL), text


def test_a_sealed_failure_and_the_strength_are_told_and_can_be_looked_into(cli, firm):
    firm.play(
        goal_benchmark=attempts(suites(), items(harmless=[{"survivor": 1, "why": HARMLESS}])),
        org_coder=attempts(builds(PLUS_TWO), builds(WITH_SPARE_CODE)),
        validator_triager=fail("impl_bug", RULE),
    )
    progress, _, summary = cli.says(*RUN, "--guard", "test ! -e junk").partition("✓ completed")

    goal = cli.json("goal", "show")
    task = goal["tasks"][0]
    caught = "caught {caught} of {seeded}".format(**task["strength"])
    in_order(
        progress,
        "1 item to prove, 1 with a sealed case",
        "✗ item 1 failed its sealed case",
        "the triager tells the builder the rule",
        RULE,
        "✓ item 1 checked",
        f"Strength: {caught} seeded faults",
        "calls 1 survivor harmless",
    )
    assert progress.count("item 1 checked") == progress.count("Strength") == 1
    in_order(summary, caught, "1 survivor called harmless", f"task show {task['id']}")
    assert "failed before" not in progress + summary and "return True" not in summary

    grounds = ["✓ failed before", "✓ ran to its end", "✓ independent", "✓ sealed case", "steady"]
    strength = ["✓ strong", f"Strength: {caught}", "double.py:4", "-    return True", HARMLESS]
    commands = [OPEN, "small.Case.test_two", f"{SEALED}  (sealed)", "large.Case.test_many"]
    in_order(cli.says("task", "show", "1"), *commands, *grounds, *strength)
    own = ["Your checks", "$ test ! -e junk", "○ failed before", "✓ ran to its end"]
    in_order(cli.says("goal", "evidence"), *commands, *grounds, *strength, *own)
    assert cli.json("goal", "evidence", "--task", "1") == {"tasks": [task], "checks": []}
    runs = ["✓ passed  Doubles", OPEN, "✓ passed  Doubles  (sealed)", SEALED]
    in_order(cli.says("goal", "verify"), *runs, *grounds, *strength)

    html = firm.get(f"/goals/{goal['id']}/report")
    standing, _, rest = html.partition("Other runs")
    in_order(standing, "Failed before", "Sealed case", "Strong", "test_two", "sealed<", "test_many")
    in_order(rest, f"Strength: {caught}", "-    return True", "&lt;b&gt;spare", RULE)
    in_order(rest, 'id="checks"', "Ran to its end", "$CHECKS/large.py (sealed)")
    in_order(firm.get(f"/goals/{goal['id']}/report", lang="zh"), "密封用例", "强度：", "被认为无害")

    cli("goal", "deliver", "--with-checks", "checks")
    written = "".join(path.read_text() for path in cli.folder.rglob("*") if path.is_file())
    assert "cases are left out here" in written and "test_two" in written
    assert "4171" not in written and SEALED not in written


def test_an_item_with_weak_checks_is_not_left_told_as_checked(cli, firm):
    firm.play(
        goal_benchmark=attempts(items(item("Doubles", python("print(double(21))"))), items()),
        org_coder=builds(RIGHT),
    )
    progress, _, summary = cli.says(*RUN).partition("✓ completed")

    in_order(progress, "item 1 checked", "which is too few", "◆ item 1 is now judged, not checked")
    in_order(summary, "◆ judged", "The checks catch only 0 of", "which is too few")
    assert "checked" not in summary


def test_a_sealed_case_that_fails_stays_failed_while_later_items_are_built(cli, firm):
    sealed = python("exit(double(4171) != 8342 and f'Got {double(4171)}')")
    doubles = item("Doubles", python("assert double(2) == 4"), sealedCommand=sealed)
    later = item("Greets", "grep -q hello hello.txt")
    last = item("Parts", "grep -q bye bye.txt")
    asks = call("ask_human", question="Go on?")
    firm.play(
        task_planning=tasks({"title": "Double", "acceptanceMode": "itemized"}),
        goal_benchmark=items(doubles, later, last),
        org_coder=turns(
            [write("double.py", PLUS_TWO), DONE], [write("hello.txt", "hello"), DONE], asks
        ),
    )
    goal = start(firm)

    assert evidence(goal.rests("blocked")) == ["failed", "checked", "pending"]
    in_order(cli.says("goal", "show", goal.id), "✗ failed", f"{sealed}  (sealed)", "Got 4173")


def test_the_plan_shows_what_is_sealed_and_an_edit_keeps_it(cli, firm):
    firm.play(goal_benchmark=suites())
    cli(*RUN, "--plan", status=3)
    [before] = cli.json("goal", "plan")["tasks"]

    said = cli.setting(VISUAL="sed -i s/4171/613/").says("goal", "plan", "--edit")

    in_order(said, OPEN, f"{SEALED}  (sealed)", "small.py\n", "large.py  (sealed)")
    [after] = cli.json("goal", "plan")["tasks"]
    assert after["items"] == [before["items"][0] | {"owner": "person"}]
    assert after["sealedFiles"] == [{"path": "large.py", "content": CASE.format("many", 613, 8342)}]
