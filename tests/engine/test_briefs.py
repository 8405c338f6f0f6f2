"""What the person wrote, answered and decided reaches every agent that needs it."""

import re

from tests.cast import (
    ADD,
    CAST,
    CODER,
    DONE,
    ITEMS,
    attempts,
    fail,
    item,
    items,
    resolve,
    tasks,
    turns,
    write,
)
from tests.engine.goals import ADDS, BUILD
from tests.model_server import call

READERS = ("task-planning", "goal-benchmark", "org-coder", "validator-judge", "ceo")


def requirements(count):
    return [
        f"R{number:04d}: the tool shall keep rule {number} ".ljust(99, ".")
        for number in range(count)
    ]


def test_a_goal_of_300_requirements_and_linked_rules_reach_everyone_whole(firm):
    rules = "\n".join(f"Rule {number}: keep it plain." for number in range(600))
    company = firm.company(files={"CLAUDE.md": rules})
    goal = firm.goal(
        company, description="\n".join(requirements(300)), plan=False, executionMode="manual"
    )
    goal.rests("blocked")
    (goal.folder / "AGENTS.md").symlink_to("CLAUDE.md")
    goal.do("start", task=1)
    goal.rests("completed")
    for agent in READERS:
        brief = firm.calls(agent)[0].brief
        assert "\n".join(requirements(300)) in brief, agent
        assert rules in brief, agent


def test_what_fits_no_brief_is_a_file_that_the_agent_is_told_to_read(firm):
    def reads_the_end_first(request):
        if request.turn == 0:
            path = re.search(r"lines of (\$BRIEF/goal-\S+) with read_file", request.brief)[1]
            return call("read_file", path=path, start=1890)
        return resolve(CAST[request.agent], request) if request.agent != "org-coder" else BUILD

    firm.play(task_planning=reads_the_end_first, org_coder=reads_the_end_first)
    firm.goal(graph=CODER, description="\n".join(requirements(1900))).rests("completed")
    for agent in ("task-planning", "org-coder"):
        assert requirements(1900)[-1] in firm.calls(agent)[1].last


def test_an_answer_reaches_the_triager_later_builders_and_the_reviewer(firm):
    asks = turns(call("ask_human", question="Floats too?"), fail("impl_bug"))
    firm.play(org_coder=attempts(asks, BUILD))
    goal = firm.goal(graph=CODER)
    goal.answer(message="Whole numbers only")
    goal.rests("completed")
    later = [*firm.calls("validator-triager"), firm.calls("org-coder")[-1], *firm.calls("ceo")]
    assert len(later) == 3
    for request in later:
        assert 'Asked "Floats too?", they answered: Whole numbers only' in request.brief


def test_a_builder_is_told_how_a_check_was_revised_and_how_it_fails_now(firm):
    wrong = item("Adds two numbers", 'test "$(python3 add.py 2 3)" = 6')
    right = item("Adds two numbers", 'test "$(python3 add.py 2 3)" = 5 && test -f NOTES')
    disputes = turns(BUILD, fail("check_defect", "2 and 3 make 5"))
    firm.play(
        goal_benchmark=attempts(items(wrong), items(right)),
        org_coder=attempts(disputes, [write("NOTES", "Adds."), DONE]),
        validator_triager=fail("check_defect", "2 and 3 make 5"),
    )
    firm.goal(graph=CODER).rests("completed")
    brief = firm.calls("org-coder")[-1].brief
    assert re.search(r"The checks were revised.*^-.*= 6.*^\+.*test -f NOTES", brief, re.S | re.M)
    assert "Why this came back: check_defect" not in brief


def test_the_person_gets_the_builders_last_words_and_every_assumption(firm):
    planned = call(
        "submit_tasks",
        analysis="One script",
        tasks=[{"seq": 1, "title": "Write add.py", "description": ""}],
        assumptions=["It is Python."],
    )
    warning = call("finish", status="success", summary="Beware: it rejects floats.")
    firm.play(
        task_planning=planned,
        goal_benchmark=items(*ITEMS, assumptions=["No numbers make 0."]),
        org_coder=[write("add.py", ADD), warning],
    )
    view = firm.goal(graph=CODER).rests("completed")
    assert view["account"] == "Beware: it rejects floats."
    assert view["assumptions"] == ["It is Python.", "No numbers make 0."]
    assert view["delivery"]["changes"] == [{"path": "add.py", "kind": "added", "bytes": len(ADD)}]


def test_a_follow_up_revises_two_earlier_checks_in_one_request_before_building(firm):
    script = {"path": "minus.sh", "content": 'test "$(python3 add.py 2 -3)" = -1\n'}
    pinned = item("Adds", ADDS), item("Subtracts", 'sh "$CHECKS/minus.sh"')
    firm.play(goal_benchmark=items(*pinned, files=[script]))
    first = firm.goal(graph=CODER)
    first.rests("completed")

    def revises(request):
        ids = dict(re.findall(r"^- (check-\w+): (\w+)", request.brief, re.MULTILINE))
        ids = {title: id for id, title in ids.items()}
        edit = {"path": "minus.sh", "old": "= -1", "new": "= sum:-1"}
        changes = [
            {"id": ids["Adds"], "reason": "Labelled", "command": ADDS.replace("= 5", "= sum:5")},
            {"id": ids["Subtracts"], "reason": "Labelled", "edits": [edit]},
        ]
        return items(item("Labels", "python3 add.py | grep -x sum:0"), earlierChecks=changes)

    labelled = ADD.replace("print(", "print('sum:%d' % ")
    firm.play(
        task_planning=tasks("Label the sum"),
        goal_benchmark=revises,
        org_coder=[write("add.py", labelled), DONE],
    )
    second = firm.goal(first.company, title="Label the sum")
    [request] = second.rests("blocked")["requests"]
    assert ADDS in firm.calls("task-planning")[1].brief
    assert len(firm.calls("org-coder")) == 1
    assert request["kind"] == "guard"
    assert "+" + script["content"].replace("= -1", "= sum:-1").strip() in request["detail"]
    second.answer()
    view = second.rests("completed")
    assert len(second.events("request.asked")) == 1
    assert [(c["status"], c["revised"]) for c in view["checks"]] == [("passed", True)] * 2
    kept = firm.get(f"/companies/{first.company['id']}/guards")
    assert sorted(guard["title"] for guard in kept) == ["Adds", "Labels", "Subtracts"]
    assert not any(guard["command"] == ADDS for guard in kept)
