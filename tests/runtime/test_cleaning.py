"""`glassfirm clean`, the space that a deletion frees, and a runaway beside other goals."""

import json
import os
import random
from pathlib import Path

from tests.agents.outside.hires import canned, hired
from tests.cast import ADD, CODER, DONE, turns, write
from tests.model_server import call
from tests.runtime.scenes import (
    assert_whole,
    at_rest,
    eventually,
    finished,
    git,
    glassfirm,
    in_a_call,
    repository,
)
from tests.workspace.folders import put

MEGABYTE = random.Random(0).randbytes(10**6)


def size(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())


def stray_object(goal, tmp_path):
    (tmp_path / "stray").write_bytes(MEGABYTE)
    return git(goal, "hash-object", "-w", tmp_path / "stray").strip()


def objects(goal):
    return git(goal, "cat-file", "--batch-all-objects", "--batch-check")


def test_clean_frees_what_no_goal_needs_and_every_goal_keeps_all_it_had(own_firm, tmp_path):
    firm = own_firm()
    done = finished(firm)
    (done.folder / "add.py").unlink()
    stopped, held = in_a_call(firm, done.company)
    stopped.do("stop")
    stopped.rests("stopped")
    held.go.set()
    at_rest(firm)
    working, held = in_a_call(firm)
    home, old, new = repository(done).parent, "a" * 64, "b" * 64
    junk = [
        f"work/{done.id}-t1/left",
        "work/gone-t1/left",
        "evidence/gone/screenshots/a.png",
        f"evidence/{done.id}/tmpabcdefgh/left",
        "cache/installs/unfinished/left",
        "cache/installs/outdated/installed.json",
        "cache/downloads/python/wheel",
        f"inputs/{old}",
    ]
    needed = [
        "cache/installs/used/installed.json",
        "cache/downloads/go/module",
        f"inputs/{new}",
        "../unknown/files/only-copy",
    ]
    put(home, dict.fromkeys(junk + needed, MEGABYTE))
    for name in (junk[5], junk[7]):
        os.utime(home / name, (0, 0))
    strays = [stray_object(goal, tmp_path) for goal in (done, working)]
    commits = {data["commit"] for data in done.data("check.ran")}
    assert commits - set(git(done, "rev-list", "--all").split()), "each is on a branch"

    said = glassfirm(firm.env, "clean")
    for part in (
        "2.0 MB  temporary and orphaned",
        "1.0 MB  uploads",
        "Freed ",
        "no company unknown",
    ):
        assert part in said
    assert f"{working.company['id']} is at work" in said
    assert [name for name in junk + needed if (home / name).exists()] == needed
    assert strays[0] not in objects(done) and strays[1] in objects(working)
    git(done, "fsck", "--strict", *commits)
    assert {each["kind"] for each in firm.post("/clean")["freed"]} <= {"database"}

    held.go.set()
    assert_whole(working)
    assert all(each["passed"] for each in done.do("verify", {}))
    assert "sys.argv" in firm.get(f"{stopped.path}/diff", unproven=True)
    stopped.do("resume")
    assert_whole(stopped)


def test_deleting_goals_frees_their_space_at_once_or_when_the_company_is_idle(own_firm):
    firm = own_firm()
    company = firm.company(CODER)
    folder, home = Path(company["dir"]), firm.home / "companies" / company["id"]
    # So many files go into a pack, and not into an object each.
    put(folder, {f"data/{n}": MEGABYTE[n * 4000 :][:4000] for n in range(250)})
    upload = firm.http.post(f"/companies/{company['id']}/inputs?name=a.txt", content=MEGABYTE.hex())
    sent = {name: upload.json()[name] for name in ("name", "id")}
    firm.play(org_coder=turns([write("add.py", ADD), write("hex", MEGABYTE[:200_000].hex()), DONE]))
    first = firm.goal(company, quick=True, inputs=[sent])
    first.rests("completed")
    put(folder, {f"data/{n}": "" for n in range(250)} | {"add.py": None, "hex": None})
    second, held = in_a_call(firm, company)
    assert size(home) > 3_000_000

    firm.ask("DELETE", first.path)
    held.go.set()
    assert_whole(second)
    eventually(lambda: not list(home.glob("inputs/*")))
    firm.post("/clean")  # which waits for the rest of that
    assert size(home) < 500_000
    assert firm.get(f"{second.path}/files/add.py") == ADD
    git(second, "fsck", "--strict")
    firm.ask("DELETE", second.path)
    assert not objects(second) and size(home) < 5000
    assert sum(file.stat().st_size for file in firm.home.glob("glassfirm.db*")) < 500_000
    (folder / "add.py").unlink()
    assert_whole(finished(firm, company))


def test_a_runaway_is_told_to_its_agent_and_in_the_evidence_and_is_not_delivered(own_firm):
    flood = "head -c 20M /dev/zero > out.log"
    outside = {"floods": canned(f"{flood}; sleep 30", model="test-model")}
    firm = own_firm(max_command_disk="5MB", outside=json.dumps(outside))
    other = hired(firm, "floods", quick=True)
    firm.play(org_coder=turns([write("add.py", ADD), call("run_command", command=flood)], DONE))
    goal = firm.goal(graph=CODER, quick=True, checks=[f"test -e add.py || {{ {flood}; false; }}"])
    assert_whole(goal)
    [result] = [each for each in goal.data("tool.finished") if each["name"] == "run_command"]
    assert result["error"] and "max_command_disk" in result["text"]
    assert any("max_command_disk" in each["output"] for each in goal.data("check.ran"))
    assert [path.name for path in goal.folder.iterdir()] == ["add.py"]
    assert "max_command_disk" in other.rests("blocked")["statusReason"]
    assert any("max_command_disk" in each["text"] for each in other.data("attempt.message"))
    assert not list(firm.home.rglob("out.log"))
