"""Delivery and undo as a person meets them: through the API and the command line."""

import signal
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx
import pytest

from glassfirm.base.secrets import MASK
from glassfirm.delivery.transaction import MARKER
from tests.cast import CODER, DONE, cast, item, items, turns, write
from tests.cli.shell import Shell
from tests.delivery.direct import exactly
from tests.keys import HEX, PEM, shows
from tests.model_server import ModelServer, call
from tests.runtime import faults
from tests.runtime.killable import KillableServer
from tests.runtime.scenes import eventually
from tests.workspace.folders import committed, git, held, lines, put

HELPER = {"helper.sh": "plus() { echo $(($1 + $2)); }\n"}
RENAMED = {"helper.sh": "total() { echo $(($1 + $2)); }\n"}
USES = ". ./helper.sh; plus $1 $2\n"
CHECK = 'test "$(sh add.sh 2 3)" = 5'


@pytest.fixture(autouse=True)
def home():
    """The server needs the real one."""


def start(firm, folder, work, meanwhile=lambda: None, check=CHECK, company=None, **fields):
    """A goal that does this work, while the person does something else."""

    def build(request):
        meanwhile()
        return work

    firm.play(org_coder=turns(build, DONE))
    company = company or firm.company(CODER, dir=str(folder))
    return firm.goal(company, quick=True, checks=[check], **fields)


def adding(firm, folder, meanwhile=lambda: None, **fields):
    committed(folder, HELPER)
    return start(firm, folder, [write("add.sh", USES), DONE], meanwhile, **fields)


def running(command):
    return [call("run_command", command=command), DONE]


def guards(firm, goal):
    return {
        g["command"]: g["fromGoal"] for g in firm.get(f"/companies/{goal.company['id']}/guards")
    }


def test_a_merge_that_fails_its_checks_is_not_written_and_a_rebase_mends_it(firm, folder):
    goal = adding(firm, folder, lambda: put(folder, RENAMED))
    refused = goal.rests("completed")["delivery"]
    assert (refused["cause"], held(folder)) == ("merged", RENAMED)
    assert refused["merged"]["differing"] == ["helper.sh"]
    [check] = refused["merged"]["checks"]
    assert not check["passed"] and "plus: not found" in check["output"]
    assert [run["exitCode"] for run in goal.data("check.ran") if run["purpose"] == "merged"] == [1]
    assert "plus: not found" in firm.get(f"{goal.path}/report")

    mended = USES.replace("plus", "total")
    firm.play(org_coder=[call("read_file", path="add.sh"), write("add.sh", mended), DONE])
    said = Shell(firm.env, folder).says("goal", "rebase")

    assert held(folder) == RENAMED | {"add.sh": mended}, said
    assert [change["path"] for change in goal.view()["delivery"]["changes"]] == ["add.sh"]
    goal.do("undo")
    assert held(folder) == RENAMED


def test_a_sealed_case_holds_the_merge_too_and_stays_sealed(firm, folder):
    twin = 'echo "secret-$((6 * 7))"; test "$(sh add.sh 40 2)" = 42'
    committed(folder, HELPER)

    def build(request):
        put(folder, {"helper.sh": "plus() { echo 5; }\n"})
        return [write("add.sh", USES), DONE]

    planned = items(item("Adds", CHECK, sealedCommand=twin))
    firm.play(goal_benchmark=planned, org_coder=turns(build, DONE))
    goal = firm.goal(firm.company(CODER, dir=str(folder)))
    [check] = goal.rests("completed")["delivery"]["merged"]["checks"]
    assert (check["passed"], check["sealed"], "secret-42" in check["output"]) == (False, True, True)

    firm.play(org_coder=running("echo 'echo $(($1 + $2))' > add.sh"))
    goal.do("rebase")

    assert goal.rests("completed")["delivery"]["problem"] is None
    briefs = [request.brief for request in firm.calls("org-coder")]
    assert "This fails after the merge: Adds" in briefs[-1] and "secret-" not in "".join(briefs)


def test_a_failing_merge_can_be_taken_as_a_branch_or_unchecked(firm, folder):
    goal = adding(firm, folder, lambda: put(folder, RENAMED))
    goal.rests("completed")
    assert goal.do("deliver", {"branch": "sound"})["merged"] is None
    git(folder, "commit", "-qam", "Rename")
    assert goal.do("deliver", {"branch": "broken"})["cause"] == "merged"
    assert git(folder, "branch", "--list", "broken") == ""

    said = Shell(firm.env, folder).says("goal", "deliver", "--anyway")

    assert "Delivered UNPROVEN" in said and "was not checked" in " ".join(said.split())
    assert held(folder) == RENAMED | {"add.sh": USES}
    assert goal.view()["delivery"]["proven"] is False
    assert goal.do("deliver")["cause"] == "merged"


def test_a_branch_that_lacks_uncommitted_work_that_it_needs_is_refused(firm, folder):
    committed(folder, {"readme": ""})
    put(folder, HELPER)
    goal = start(firm, folder, [write("add.sh", USES), DONE], deliver="branch")
    assert goal.rests("completed")["delivery"]["cause"] == "merged"
    committed(folder, {})
    goal.do("resume")
    assert goal.rests("completed")["delivery"]["problem"] is None


@pytest.mark.parametrize(("edit", "cause"), [(RENAMED, "merged"), ({"notes": "again"}, None)])
def test_an_edit_during_the_checks_has_them_run_again(firm, folder, edit, cause):
    """The check on the merge waits, until the test has edited the folder and lets it go."""
    committed(folder, HELPER | {"glassfirm.toml": 'mounts = ["gate"]', ".gitignore": "gate"})
    put(folder, {"gate/shut": ""})
    waits = f"{CHECK} && until [ ! -e notes -o -e gate/open ]; do sleep 0.02; done"
    work = [write("add.sh", USES), DONE]
    goal = start(firm, folder, work, lambda: put(folder, {"notes": "mine"}), check=waits)
    goal.sees("delivery.checking")
    put(folder, edit | {"gate/open": ""})

    delivery = goal.rests("completed")["delivery"]

    assert (delivery["cause"], (folder / "add.sh").exists()) == (cause, cause is None)
    runs = [run for run in goal.data("check.ran") if run["purpose"] == "merged"]
    assert [run["exitCode"] == 0 for run in runs] == [True, cause is None]


def test_the_checks_on_a_merge_can_be_stopped(firm, folder):
    hangs = f"{CHECK} && while [ -e notes ]; do sleep 0.1; done"
    goal = adding(firm, folder, lambda: put(folder, {"notes": "mine"}), check=hangs)
    goal.sees("delivery.checking")
    goal.do("stop")
    goal.rests("stopped")
    assert not (folder / "add.sh").exists()
    put(folder, {"notes": None})
    goal.do("resume")
    assert goal.rests("completed")["delivery"]["paths"] == ["add.sh"]


def test_a_merge_must_not_break_a_goal_that_was_delivered_meanwhile(firm, folder):
    committed(folder, HELPER)
    slow = start(firm, folder, [], check="grep total helper.sh", executionMode="manual")
    slow.rests("blocked")
    start(firm, folder, [write("add.sh", USES), DONE], company=slow.company).rests("completed")
    firm.play(org_coder=running("sed -i s/plus/total/ helper.sh"))
    slow.do("start", task=1)

    merged = slow.rests("completed")["delivery"]["merged"]

    assert [check["command"] for check in merged["checks"] if not check["passed"]] == [CHECK]
    assert held(folder) == HELPER | {"add.sh": USES}


def test_another_branch_asks(firm, folder):
    goal = adding(firm, folder, lambda: git(folder, "switch", "-c", "hotfix"))
    [request] = goal.rests("blocked")["requests"]
    assert request["kind"] == "delivery" and "the branch hotfix" in request["detail"]
    goal.answer(approve=False)
    assert goal.rests("completed")["delivery"]["cause"] == "unconfirmed"
    assert held(folder) == HELPER
    git(folder, "switch", "-")
    assert goal.do("deliver")["problem"] is None


def test_deleting_the_only_copy_asks_and_undo_restores_it(firm, folder):
    committed(folder, {"data/kept.csv": "in git", "a": lines()})
    put(folder, {"data/only.csv": "x" * 2500, "data/latest": Path("only.csv")})
    (folder / "data/only.csv").chmod(0o600)
    before, cli = exactly(folder), Shell(firm.env, folder)
    goal = start(firm, folder, running("rm -r data; sed -i 2d a"), check="test ! -e data")
    [request] = goal.rests("blocked")["requests"]
    assert "deleted  data/only.csv  2.5 kB" in request["detail"]
    assert "kept.csv" not in request["detail"] and exactly(folder) == before

    said = cli.says("goal", "deliver", status=3)
    assert "data/only.csv" in said and f"goal deliver {goal.id} --yes" in said
    stale = goal.view()["delivery"]["confirmation"]
    git(folder, "rm", "-q", "--cached", "data/kept.csv")
    git(folder, "commit", "-qm", "Untrack")
    assert goal.do("deliver", {"confirm": stale})["cause"] == "unconfirmed"
    cli("goal", "deliver", "--yes")
    assert list(held(folder)) == ["a"]

    assert "data/only.csv" in cli.says("goal", "undo")
    assert exactly(folder) == before and guards(firm, goal) == {}
    assert "undone before" in cli.says("goal", "undo")
    assert (goal.view()["status"], goal.view()["delivery"]) == ("completed", None)
    assert "data/only.csv" in firm.get(f"{goal.path}/report").partition('id="delivery"')[2]
    assert len(goal.events("goal.undone")) == 1
    assert "Name the goal" in cli.inside(folder.parent / "elsewhere").refuses("goal", "undo")


def test_bulk_is_put_to_the_person_with_sizes(firm, folder):
    leaves = "truncate -s 21MB run.log; mkdir build; cd build; touch $(seq 30)"
    goal = start(firm, folder, running(leaves), check="test -d build")
    [request] = goal.rests("blocked")["requests"]
    assert "run.log  21.0 MB" in request["detail"] and "30 of them in build/" in request["detail"]
    assert held(folder) == {}
    goal.answer()
    assert len(goal.rests("completed")["delivery"]["changes"]) == len(held(folder)) == 31


def test_a_removed_file_comes_back_and_so_does_an_undone_goal_with_its_guards(firm, folder):
    goal = adding(firm, folder)
    goal.rests("completed")
    (folder / "add.sh").unlink()
    assert goal.do("deliver")["paths"] == ["add.sh"]
    put(folder, {"add.sh": "mine"})
    refused = goal.do("undo")
    assert (refused["conflicts"], held(folder)["add.sh"]) == (["add.sh"], "mine")
    assert guards(firm, goal) == {CHECK: goal.id}
    put(folder, {"add.sh": USES})
    assert goal.do("undo")["changes"] == [{"path": "add.sh", "kind": "deleted", "bytes": len(USES)}]

    other = start(firm, folder, running("touch b"), check="test -e b", company=goal.company)
    assert [check["command"] for check in other.rests("completed")["checks"]] == ["test -e b"]

    assert goal.do("deliver")["merged"]["differing"] == ["b"]
    assert held(folder) == HELPER | {"add.sh": USES, "b": ""}
    assert guards(firm, goal) == {CHECK: goal.id, "test -e b": other.id}


def test_an_undo_does_not_pull_the_ground_from_under_a_later_goal(firm, folder):
    first = adding(firm, folder)
    first.rests("completed")
    doubles = 'test "$(sh double.sh 2)" = 4'
    work = [write("double.sh", "sh add.sh $1 $1"), DONE]
    second = start(firm, folder, work, check=doubles, company=first.company, guards=[CHECK])
    second.rests("completed")

    refused = first.do("undo")

    assert (refused["cause"], refused["laterGoals"]) == ("checks", [second.id])
    assert second.do("undo")["problem"] is None
    assert guards(firm, first) == {CHECK: first.id}
    assert first.do("undo")["problem"] is None
    assert (held(folder), guards(firm, first)) == (HELPER, {})


def test_an_undo_gives_back_the_guard_that_the_goal_had_retired(firm, folder):
    first = adding(firm, folder)
    first.rests("completed")
    second = start(firm, folder, running("rm add.sh"), check="! ls add.sh", company=first.company)
    second.answer()
    second.rests("completed")
    assert guards(firm, first) == {"! ls add.sh": second.id}
    second.do("undo")
    assert (held(folder)["add.sh"], guards(firm, first)) == (USES, {CHECK: first.id})
    second.do("deliver")
    assert guards(firm, first) == {"! ls add.sh": second.id}


def test_undoing_a_branch_deletes_it_unless_the_person_has_built_on_it(firm, folder):
    goal = adding(firm, folder, deliver="branch", branch="own")
    goal.rests("completed")
    delivered = git(folder, "rev-parse", "own")
    git(folder, "switch", "own")
    assert "checked out" in goal.do("undo")["problem"]
    git(folder, "commit", "--allow-empty", "-qm", "Mine")
    git(folder, "switch", "-")
    assert "commits of yours" in goal.do("undo")["problem"]
    git(folder, "branch", "-f", "own", delivered)
    git(folder, "merge", "own")
    assert "git revert" in goal.do("undo")["problem"]
    git(folder, "reset", "--hard", "HEAD^")

    assert goal.do("undo")["branches"] == ["own"]

    assert git(folder, "branch", "--list", "own") == ""
    assert goal.do("deliver", {"branch": "own"})["paths"] == ["add.sh"]


def test_a_copy_has_the_same_links_and_modes(firm, folder, tmp_path):
    makes = "echo 1 > tool; chmod +x tool; echo '#!/bin/sh' > plain; ln -s tool link"
    put(folder, {"theirs": Path("/etc")})
    start(firm, folder, running(makes), check="test -L link").rests("completed")
    cli, copy = Shell(firm.env, folder), tmp_path / "copy"

    for _ in range(2):
        cli("goal", "deliver", "--to", copy)

    assert exactly(copy) == exactly(folder) and len(exactly(copy)) == 4
    (copy / "tool").chmod(0o644)
    assert cli.json("goal", "deliver", "--to", copy, status=3)["conflicts"] == ["tool"]


@pytest.mark.timeout(200)
def test_a_kill_leaves_an_undo_or_a_delivery_done_or_not_begun(tmp_path, folder):
    ledger = tmp_path / "ledger"
    committed(folder, {"a": "1", "d/gone": "1"})
    before = exactly(folder)
    with ModelServer(cast()) as model:
        firm = KillableServer(tmp_path, model)
        try:
            work = running("echo 2 > a; rm -r d; mkdir n; touch n/new")
            goal = start(firm.start(), folder, work, check="ls n")
            goal.rests("completed")
            after = exactly(folder)
            for control, event in (("undo", "goal.undone"), ("deliver", "goal.delivered")):
                for point in ("after the first file", f"before {event}", f"after {event}"):
                    ledger.write_text("")
                    firm.prepare = partial(faults.arm, ledger, point)
                    firm.restart()
                    with suppress(httpx.TransportError):
                        goal.do(control)
                    assert firm.process.wait() == -signal.SIGKILL
                    firm.start()
                    eventually(lambda: not list(firm.home.glob(f"companies/*/*/{MARKER}")))
                    undone = goal.view()["undo"] is not None
                    assert undone == ((control == "undo") == (point == f"after {event}"))
                    assert exactly(folder) == (before if undone else after)
                    assert bool(guards(firm, goal)) != undone
        finally:
            firm.kill()
    assert "Traceback" not in firm.log.read_text(), firm.log.read_text()


def test_a_key_that_came_while_the_goal_ran_is_masked_in_the_merged_check(firm, folder):
    settings = {"config/app.sh": f'API_KEY="{HEX}"\n'}
    prints = f'if [ -d config ]; then . config/app.sh; echo "sent $API_KEY"; false; fi && {CHECK}'
    goal = adding(firm, folder, lambda: put(folder, settings), check=prints)

    [check] = goal.rests("completed")["delivery"]["merged"]["checks"]

    assert f"sent {MASK}" in check["output"]
    assert not shows(str(goal.events()) + firm.get(f"{goal.path}/report"), HEX)


def test_credentials_stay_out_of_the_merged_check_and_outlast_a_delivery_and_its_undo(firm, folder):
    committed(folder, {"config/old": "in git"})
    mine = {"config/prod.env": f"API_KEY={HEX}\n"}
    since = {"id_rsa": PEM, "notes": "mine"}
    put(folder, mine)
    sees_none = "test ! -e config -a ! -e id_rsa"
    goal = start(firm, folder, running("rm -r config"), lambda: put(folder, since), sees_none)

    merged = goal.rests("completed")["delivery"]["merged"]

    assert (merged["differing"], held(folder)) == (["notes"], mine | since)
    goal.do("undo")
    assert held(folder) == mine | since | {"config/old": "in git"}


def test_undo_and_delivery_outlast_cleaning_and_the_deletion_of_another_goal(own_firm, folder):
    firm = own_firm()  # the shared one has hundreds of companies to clean
    committed(folder, HELPER | {"a": lines()})
    # What the person adds meanwhile is in no snapshot of the goal: only its receipt has it.
    edited = {"a": lines() + "mine\n"}
    work = [write("add.sh", USES), *running("sed -i 2d a")]
    first = start(firm, folder, work, lambda: put(folder, edited))
    first.rests("completed")
    delivered, doubles = exactly(folder), 'test "$(sh double.sh 2)" = 4'
    work = [write("double.sh", "sh add.sh $1 $1"), DONE]
    second = start(firm, folder, work, check=doubles, company=first.company)
    second.rests("completed")

    def clean():
        eventually(lambda: first.company["id"] not in str(firm.post("/clean")["notes"]))

    firm.ask("DELETE", second.path)
    clean()
    assert first.do("undo")["cause"] == "checks"
    put(folder, {"double.sh": None})
    assert first.do("undo")["problem"] is None
    assert held(folder) == HELPER | edited
    clean()
    assert first.do("deliver")["problem"] is None
    assert exactly(folder) == delivered
