"""No dead ends: wherever a goal stops, the commands that are printed lead on to its completion.

A state is reached through the API. The commands are read from the output of `goal show`.
"""

import os

import pytest

from tests.cast import (
    ADD,
    CODER,
    DONE,
    ITEMS,
    attempts,
    by_task,
    fail,
    item,
    items,
    judge,
    tasks,
    turns,
    write,
)
from tests.cli.scene import GO, recast
from tests.cli.shell import CHECK, SUITE
from tests.firm import Goal
from tests.model_server import Fault, call
from tests.schedules.test_repairs import watched
from tests.schedules.timetable import Timetable
from tests.workspace.folders import committed, git, put

BUILD = [write("add.py", ADD), DONE]
WRONG = [write("add.py", "print(0)"), DONE]
LOW = call("submit_review", score=40, comments="Not yet", rework=[1])


def state(files=None, play=None, then=(), **fields):
    """A goal that is started on these files with this cast, and is then given these controls."""

    def reach(scene):
        put(scene.folder, files or {})
        scene.firm.play(**play or {})
        scene.start(**fields)
        for control in then:
            control(scene.goal)
            scene.rests()

    return reach


def rejected(goal):
    goal.answer(approve=False)


def approved(goal):
    goal.answer()


def control(name, task=None):
    return lambda goal: goal.do(name, task=task)


def writes(files):
    return lambda scene: put(scene.folder, files)


def runs_git(*arguments):
    return lambda scene: git(scene.folder, *arguments)


def set_up_by(command):
    return {"glassfirm.toml": f'setup = ["{command}"]\nsetup_network = false'}


def first(request):
    return {"org_coder": turns(request, BUILD)}


def monthly_limit(scene):
    scene.firm.play(org_coder=turns(*BUILD))
    scene.company = scene.firm.company(CODER, dir=str(scene.folder))
    path = f"/companies/{scene.company['id']}"
    scene.firm.ask("PATCH", path, {"monthlyBudget": {"tokens": 100}})
    scene.start()


def folder_gone(scene):
    scene.company = scene.firm.company(CODER, dir=str(scene.folder))
    os.chdir(scene.folder.parent)
    scene.folder.rmdir()
    scene.start()


def breaks_earlier_check(scene):
    scene.start()
    scene.firm.play(org_coder=WRONG)
    scene.start(checks=['grep -q "(0)" add.py'])


def revises_earlier_check(scene):
    [check] = scene.start()["checks"]
    zero = 'test "$(python3 add.py 2 3)" = 0'
    revised = {"id": check["id"], "reason": "It prints 0 now", "command": zero}
    planned = items(item("Prints 0", zero), earlierChecks=[revised])
    scene.firm.play(org_coder=WRONG, goal_benchmark=planned)
    scene.start(checks=[])


def delivery(meanwhile, before=None, **fields):
    """The person changes something while the goal is at work."""

    def reach(scene):
        def build(request):
            meanwhile(scene)
            return BUILD

        committed(scene.folder, {"add.py": "print(0)\n"})
        put(scene.folder, before or {})
        scene.firm.play(org_coder=build)
        scene.start(**fields)

    return reach


def reworked_on_its_branch(scene):
    committed(scene.folder, {"add.py": "print(0)\n"})
    scene.start(deliver="branch", branch="own")
    git(scene.folder, "switch", "own")
    scene.firm.play(org_coder=[write("add.py", f"{ADD}# again\n"), DONE])
    scene.goal.do("rework", {"note": "Comment it"}, task=1)
    scene.rests()


def checks_in_the_way(scene):
    put(scene.folder, {"checks/README.md": "Mine"})
    scene.start(deliver="none")
    scene.goal.do("deliver", {"withChecks": "checks"})


def fix(*then, **probe):
    def reach(scene):
        scene.firm.play(org_coder=[write("conf", "fix: right"), DONE])
        goal = watched(scene.firm, scene.folder / "live", **probe).start()
        scene.goal = Goal(scene.firm, goal.id, goal.company)
        scene.rests()
        for control in then:
            control(scene.goal)
            scene.rests()

    return reach


PLANNED = {"quick": False}
OUTSIDE = {"glassfirm.toml": 'env = ["SOME_SECRET"]'}
MISTYPED = state(files={"requirements.txt": ""}, checks=["pytset -q"])
STUCK = state(play={"org_coder": WRONG})
ASKS = {
    "task_planning": tasks({"title": "What is A?", "kind": "question"}),
    "question_answering": call("finish", status="success", summary="1, says `a.py:1`."),
}
INSTALLS = state(play=first(call("run_command", command="true", packages=True)))
NOT_THERE = {"requirements.txt": "--no-index\n./missing.whl\n"}
DECLARES = state(files=NOT_THERE)
UNINSTALLABLE = state(files=NOT_THERE, then=[approved])
UNREPAIRABLE = state(checks=["false"], **PLANNED)
NO_ORG = state(play={"orggraph_planning": "No idea"}, graph=None, planCompany=True, **PLANNED)
KNOWN_FAILURE = state(
    files={"test_old.py": SUITE},
    play={"task_planning": call("submit_tasks", unrelatedTests=["test_old"])},
    checks=[CHECK, "python3 -m unittest"],
)
CONFLICT = delivery(writes({"add.py": "mine"}))
UNCOMMITTED = delivery(lambda _: None, {"add.py": "print(1)\n"}, deliver="branch")
BROKEN_BY_AN_EDIT = delivery(writes({"veto": ""}), checks=[f"{CHECK} && test ! -e veto"])
SWITCHED = delivery(runs_git("switch", "-c", "other"))
DELETES = state(files={"only": "copy"}, play=first(call("run_command", command="rm only")))
HELD_BACK = state(
    files={"only": "copy"}, play=first(call("run_command", command="rm only")), then=[rejected]
)
WAYS = {
    # What a person has said
    "paused": (state(executionMode="manual", then=[control("pause")]), ["start task 1", GO]),
    "stopped": (
        state(play={"org_coder": Fault(401)}, then=[control("stop")]),
        [recast(), "then try again"],
    ),
    "manual": (state(executionMode="manual"), ["start task 1", GO]),
    "task stopped": (
        state(executionMode="manual", then=[control("stop", 1), control("start", 1)]),
        ["resume task 1", GO],
    ),
    "task and goal paused": (
        state(
            executionMode="manual",
            then=[control("pause", 1), control("start", 1), control("pause")],
        ),
        ["resume task 1", GO],
    ),
    # Limits and models
    "tokens": (state(play=first(write("a", "")), budget={"tokens": 100}), ["raise the budget"]),
    "seconds": (state(budget={"seconds": 0.001}), ["raise the budget"]),
    "monthly limit": (monthly_limit, ["raise the monthly limit", GO]),
    "refused key": (state(play={"org_coder": Fault(401)}), [recast(), "then try again"]),
    "no tasks planned": (
        state(play={"task_planning": "No idea"}, **PLANNED),
        [recast(), "or with another model"],
    ),
    "no review": (state(play={"ceo": "No idea"}, **PLANNED), [recast(), "then try again"]),
    "no items": (
        state(play={"goal_benchmark": "No idea"}, checks=[]),
        [recast(), "retry task 1", GO],
    ),
    # The company
    "no org planned": (NO_ORG, [recast(), "plan the company again", GO]),
    "no org planned, template": (NO_ORG, ["or take a template's graph", GO]),
    # The project
    "mistyped check": (MISTYPED, ["correct check 1", GO]),
    "mistyped check, dropped": (MISTYPED, ["or drop it", GO]),
    "mistyped check in the file": (
        state(files={"glassfirm.toml": 'checks = ["pytset -q"]', "requirements.txt": ""}),
        [writes({"glassfirm.toml": ""}), "or put the project right, then"],
    ),
    "wrong checks in the file, found while building": (
        state(files={"glassfirm.toml": 'checks = ["./tset", "false"]'}),
        [writes({"glassfirm.toml": 'checks = ["test -f add.py"]'}), GO],
    ),
    "guard of nothing": (state(guards=["false"]), ["correct check 2", GO]),
    "guard that is a check": (state(guards=["test -f add.py"]), ["or have it pass in full", GO]),
    "broken project file": (
        state(files={"glassfirm.toml": "setup = ["}),
        [writes({"glassfirm.toml": ""}), "put that right, then"],
    ),
    "failed setup": (
        state(files=set_up_by("false")),
        [writes(set_up_by("true")), "put that right, then"],
    ),
    "folder gone": (folder_gone, [lambda scene: scene.folder.mkdir(), "put that right, then"]),
    # Requests
    "consent": (state(files=OUTSIDE), ["allow it", GO]),
    "consent made needless": (
        state(files=OUTSIDE),
        [writes({"glassfirm.toml": ""}), "or put the project right, then"],
    ),
    "consent refused": (state(files=OUTSIDE, then=[rejected]), ["start it again", "allow it", GO]),
    "plan sent back": (state(plan=True), ["or send it back", GO, "approve it", GO]),
    "plan rejected": (state(plan=True, then=[rejected]), ["start it again", "approve it", GO]),
    "question": (state(play=first(call("ask_human", question="Base?"))), ["answer", GO]),
    "question declined": (
        state(play=first(call("ask_human", question="Base?"))),
        ["or let the agent decide", GO],
    ),
    "network refused": (
        state(play=first(call("run_command", command="true", network=True))),
        ["or reject", GO],
    ),
    "packages allowed": (INSTALLS, ["allow it for the company", GO]),
    "packages refused": (INSTALLS, ["or refuse it", GO]),
    "install refused": (DECLARES, ["or refuse it", GO]),
    "install fails, done without": (UNINSTALLABLE, ["allow it", GO]),
    "install fails, manifest corrected": (
        UNINSTALLABLE,
        [writes({"requirements.txt": ""}), "or put the project right, then"],
    ),
    "weaker items": (
        state(
            play={
                "goal_benchmark": attempts(items(*ITEMS, item("No", "false")), items(*ITEMS)),
                "validator_triager": fail("check_defect"),
            },
            checks=[],
        ),
        ["approve", GO],
    ),
    "failures left": (KNOWN_FAILURE, ["leave what fails", GO]),
    "failures fixed": (
        KNOWN_FAILURE,
        [recast(org_coder=[write("fixed", ""), *BUILD]), "or have it fixed", GO],
    ),
    "earlier check broken": (breaks_earlier_check, ["allow the change", GO]),
    "earlier check kept": (
        breaks_earlier_check,
        [recast(org_coder=[write("add.py", f"{ADD}# (0)"), DONE]), "or refuse the change", GO],
    ),
    "earlier check revised": (revises_earlier_check, ["allow the change", GO]),
    "fix rejected": (fix(rejected), ["rework task 1", GO, "apply it", GO]),
    "fix rejected, then wanted": (fix(rejected), ["or try again as it is", "apply it", GO]),
    "fix sent back": (fix(), ["or send it back", GO, "apply it", GO]),
    "apply command missing": (
        fix(approved, apply='bash "$LIVE.sh" "$LIVE"'),
        [writes({"live.sh": 'echo right > "$1"'}), "or try again as it is", "apply it", GO],
    ),
    # Work that does not pass
    "item fails, retried": (STUCK, [recast(), "retry task 1", GO]),
    "item fails, told": (STUCK, [recast(), "or tell it what to change", GO]),
    "item fails, waived": (STUCK, ["or waive item 1", GO]),
    "own check is wrong": (state(checks=["false"]), ["or correct your check 1", GO]),
    "answer not borne out": (
        state(
            files={"a.py": "A = 1"},
            play=ASKS | {"validator_judge": judge(passed=False)},
            checks=[],
            **PLANNED,
        ),
        [recast(**ASKS), "retry task 1", GO],
    ),
    "earlier task failed": (
        state(
            play={
                "task_planning": tasks("Add", {"title": "Note", "dependsOn": [1]}),
                "goal_benchmark": by_task(
                    items(item("Adds", CHECK)), items(item("Notes", "grep x n"))
                ),
                "org_coder": fail("impl_bug"),
            },
            **PLANNED,
        ),
        [
            recast(
                org_coder=by_task(BUILD, [write("n", "x"), DONE]),
                goal_benchmark=items(item("Notes", "grep x n")),
            ),
            "retry task 1",
            GO,
        ],
    ),
    "review's rounds run out": (
        state(play={"ceo": LOW}, **PLANNED),
        [recast(), "rework task 1", GO],
    ),
    "repair fails, check dropped": (UNREPAIRABLE, ["or drop it", GO]),
    "repair fails, check corrected": (UNREPAIRABLE, ["or correct your check 1", GO]),
    "repair fails, waived": (UNREPAIRABLE, ["or waive item 1", GO]),
    # Delivery
    "conflict undone": (
        CONFLICT,
        [runs_git("checkout", "."), "undo or move your own changes, then"],
    ),
    "conflict, as a branch": (CONFLICT, ["or take it as a git branch"]),
    "conflict, reworked": (
        CONFLICT,
        [
            recast(org_coder=[call("run_command", command="rm add.py"), *BUILD]),
            "or have it fitted to your changes",
        ],
    ),
    "merge fails, put right": (
        BROKEN_BY_AN_EDIT,
        [writes({"veto": None}), "or put your own changes right, then"],
    ),
    "merge fails, unchecked": (BROKEN_BY_AN_EDIT, ["or deliver it unchecked"]),
    "branch switched": (SWITCHED, ["deliver it", GO]),
    "deletion held back, then wanted": (DELETES, ["or hold it back", GO, "confirm it"]),
    "deletion made safe": (
        HELD_BACK,
        [lambda scene: committed(scene.folder, {}), "or commit those files, then"],
    ),
    "link out of the folder": (
        state(play=first(call("run_command", command="ln -s .. up"))),
        [
            recast(org_coder=turns(call("run_command", command="rm up"), DONE)),
            "have task 1 do without",
            GO,
        ],
    ),
    "branch taken meanwhile": (
        delivery(runs_git("branch", "new"), deliver="branch", branch="new"),
        ["take it on another branch"],
    ),
    "branch on uncommitted work": (
        UNCOMMITTED,
        [runs_git("commit", "-am", "Mine"), "commit your own changes, then"],
    ),
    "branch on uncommitted work, merged": (UNCOMMITTED, ["or merge it into the folder"]),
    "repository gone": (
        delivery(writes({".git": None}), deliver="branch"),
        [lambda scene: committed(scene.folder, {}), "make a git repository, then"],
    ),
    "branch checked out": (reworked_on_its_branch, ["take it on another branch"]),
    "checks in the way": (checks_in_the_way, ["name another folder"]),
}


@pytest.mark.parametrize("name", WAYS)
def test_the_printed_way_leads_on(scene, name):
    reach, way = WAYS[name]
    reach(scene)

    status, said = scene.follows(way)

    view = scene.goal.view()
    assert (status, view["status"], view["statusReason"]) == (0, "completed", None), said
    assert view["answer"] or view["delivery"]["changes"]
    assert not scene.reads(scene.types("goal", "show", view["id"])[1])


def test_limits_on_cost_are_raised_to_what_is_printed(scene, own_firm):
    scene.uses(own_firm(price='{"input": 1000, "output": 2000}'))
    scene.firm.play(**first(write("a", "")))
    scene.company = scene.firm.company(CODER, dir=str(scene.folder))
    path = f"/companies/{scene.company['id']}"
    scene.firm.ask("PATCH", path, {"monthlyBudget": {"costUsd": 0.1}})
    scene.start(budget={"costUsd": 0.1})

    status, said = scene.follows(["raise the budget", "raise the monthly limit", GO])

    assert status == 0, said


def test_a_schedule_that_could_not_run_is_run_again(scene, firm, tmp_path):
    Timetable(firm, probe={"command": "true"})  # another company's, of the same name
    probe = tmp_path / "probe.sh"
    watch = Timetable(firm, probe={"command": f"bash {probe}"})
    scene.goal = watch.goal(watch.run("error"))

    scene.follows([lambda _: probe.write_text("true"), "put that right, then"])

    assert "passed" in [run["outcome"] for run in watch.view()["runs"]]
