import os
from pathlib import Path

import pytest

from glassfirm.base.errors import Invalid
from glassfirm.delivery.branches import require_branch, uncommitted
from glassfirm.delivery.refusals import Refusal
from glassfirm.workspace import size
from glassfirm.workspace.size import oversized
from glassfirm.workspace.trees import FILE, Content
from tests.delivery.direct import branch, deliver, goal, merged
from tests.workspace.folders import changed, committed, git, held, lines, put

pytestmark = pytest.mark.anyio


async def refused(attempt):
    with pytest.raises(Refusal) as caught:
        await attempt
    return caught.value


async def test_delivery_merges_with_hand_edits_and_touches_nothing_else(repo, folder):
    committed(folder, {"a": lines(), "crlf": lines(), "d/gone": "", "same": "", "run": "x"})
    (folder / "a").chmod(0o600)
    (folder / "run").chmod(0o640)
    edits = {"a": lines(l2="goal"), "crlf": lines(l2="goal"), "d": None, "新/n": "n"}
    work = await goal(repo, folder, edits | {"link": Path("新/n")}, [("run", 0o755)])
    put(folder, {"a": lines(l9="hand"), "crlf": lines().replace("\n", "\r\n")})
    before = held(folder / ".git"), (folder / "same").stat().st_ctime_ns
    for _ in range(2):
        await deliver(work)
        assert (await merged(work))[0].paths == ("a", "crlf", "d/gone", "link", "run", "新/n")
        assert held(folder) == {
            "a": lines(l2="goal", l9="hand"),
            "crlf": lines(l2="goal").replace("\n", "\r\n"),
            "same": "",
            "run": "x",
            "新/n": "n",
            "link": Path("新/n"),
        }
    assert [(folder / name).stat().st_mode & 0o777 for name in ("a", "run")] == [0o600, 0o750]
    assert (held(folder / ".git"), (folder / "same").stat().st_ctime_ns) == before
    assert not (folder / "d").exists()


@pytest.mark.parametrize(
    ("edits", "meanwhile", "conflict"),
    [
        ({"a": lines(l2="goal")}, {"a": lines(l2="hand")}, "a"),
        ({"a": None}, {"a": lines(l2="hand")}, "a"),
        ({"a": "goal"}, {"a": None}, "a"),
        ({".gitignore": "", "ignored": "goal"}, {}, "ignored"),
        ({"d": None, "./d": "a file now"}, {}, "d"),
        ({"new/x": "x"}, {"new": Path("../home")}, "new/x"),
        ({"new": "x"}, {"new": Path("../home/x")}, "new"),
        ({"new": Path("../home")}, {}, "new"),
        ({"new": Path("/tmp")}, {}, "new"),
        ({"new": Path(".git/hooks")}, {}, "new"),
        ({"d/up": Path(".."), "new": Path("d/up/..")}, {}, "new"),
        ({"new": Path("out/x")}, {"out": Path("../home")}, "new"),
    ],
)
async def test_on_a_conflict_nothing_is_written(repo, folder, home, edits, meanwhile, conflict):
    put(folder, {"a": lines(), ".gitignore": "ignored", "ignored": "i", "d/x": "", "d/ignored": ""})
    work = await goal(repo, folder, {"0-first": "clean"} | edits)
    put(folder, meanwhile)
    before = held(folder)
    assert (await refused(deliver(work))).paths == (conflict,)
    assert (held(folder), held(home)) == (before, {})


async def test_a_branch_has_just_the_goals_changes(repo, folder):
    committed(folder, {"top": "", "sub/a": lines(), "sub/gone": ""})
    put(folder, {"sub/a": lines(l9="uncommitted"), "sub/staged": ""})
    git(folder, "add", "sub/staged")
    hooks = ["reference-transaction", "post-index-change", "pre-commit", "post-commit"]
    for hook in hooks:
        put(folder, {f".git/hooks/{hook}": "#!/bin/sh\ntouch hooked"})
        (folder / ".git/hooks" / hook).chmod(0o755)
    edits = {"a": lines(l2="goal", l9="uncommitted"), "gone": None, "新": "n"}
    work = await goal(repo, folder / "sub", edits)

    def state():
        return held(folder), (folder / ".git/index").read_bytes(), git(folder, "rev-parse", "HEAD")

    before = state()
    assert await branch(work, "goal/1")
    assert await branch(work, "goal/1") is None
    assert state() == before
    assert git(folder, "rev-parse", "goal/1^") == before[2]
    assert git(folder, "ls-tree", "-rz", "--name-only", "goal/1") == "sub/a\0sub/新\0top\0"
    assert git(folder, "show", "goal/1:sub/a") == lines(l2="goal").strip()
    assert git(folder, "log", "-1", "--format=%B", "goal/1").startswith("Title\n\n# Evidence")


async def test_a_branch_follows_their_line_ends_and_identity(repo, folder, home):
    put(home, {".gitconfig": "[core]\nautocrlf=true\n[user]\nname=Grace\nemail=g@example.org"})
    committed(folder, {"a": "1\r\n2\r\n"})
    await branch(await goal(repo, folder, {"a": "1\r\n2\r\n3\r\n"}), "b")
    assert git(folder, "show", "b:a") == "1\n2\n3"
    assert git(folder, "log", "-1", "--format=%an", "b") == "Grace"


async def test_when_no_branch_can_be_made(repo, folder):
    put(folder, {"a": "a"})
    work = await goal(repo, folder, {"a": "b"})
    assert "not in a git repository" in (await refused(branch(work, "b"))).why
    git(folder, "init", "-qb", "trunk")
    assert "current branch" in (await refused(branch(work, "trunk"))).why
    assert (await refused(branch(work, "b"))).paths == ("a",)
    committed(folder, {})
    git(folder, "branch", "taken")
    assert "other work" in (await refused(branch(work, "taken"))).why
    for name in ("-x", "a..b", "", "HEAD"):
        with pytest.raises(Invalid):
            await branch(work, name)
    assert git(folder, "branch", "--format=%(refname:short)") == "taken\ntrunk"


async def test_a_branch_in_a_repository_without_commits(repo, folder):
    git(folder, "init", "-q")
    await branch(await goal(repo, folder, {"a": "a"}), "b")
    assert git(folder, "show", "b:a") == "a"


async def test_a_rework_adds_a_commit_to_the_goals_own_branch_and_moves_no_other(repo, folder):
    committed(folder, {"a": lines()})
    work = _, base, commit, _ = await goal(repo, folder, {"a": lines(l2="one"), "b": "b"})
    await branch(work, "own")
    first = git(folder, "rev-parse", "own")
    second = await changed(repo, commit, {"a": lines(l2="two"), "b": None})
    assert (await branch((repo, base, second, folder), "own")).paths == ("a", "b")
    assert git(folder, "log", "-1", "--format=%s %P", "own") == f"Again {first}"
    assert git(folder, "ls-tree", "--name-only", "own") == "a"

    third = repo, base, await changed(repo, second, {"a": lines(l2="three")}), folder
    git(folder, "worktree", "add", "-q", "../other", "own")
    assert (await refused(branch(third, "own"))).cause == "checked_out"
    git(folder, "worktree", "remove", "../other")
    git(folder, "switch", "-q", "own")
    assert (await refused(branch(third, "own"))).cause == "checked_out"
    git(folder, "commit", "-qm", "Theirs", "--allow-empty")
    assert (await refused(branch(third, "own"))).cause == "name"
    assert await branch(third, "next")
    git(folder, "merge", "--ff-only", "next")
    assert held(folder) == {"a": lines(l2="three")}


async def test_what_is_known_of_a_branch_before_any_work(folder):
    for place, said in ((folder, "git init"), (folder / "x", "gone")):
        with pytest.raises(Invalid, match=said):
            await require_branch(place, None)
    committed(folder, {"top": "", "sub/a": "", "sub/b": ""})
    git(folder, "branch", "fix/one")
    await require_branch(folder / "sub", None)
    await require_branch(folder, "fix/two")
    git(folder, "branch", "glassfirm")
    for name in (None, "fix", "fix/one", "fix/one/more", "two words", "@{-1}"):
        with pytest.raises(Invalid):
            await require_branch(folder, name)
    put(folder, {"top": "edited", "sub/a": "edited", "sub/new/新": ""})
    assert await uncommitted(folder / "sub") == ["a", "new/新"]


@pytest.mark.parametrize(
    ("theirs", "meanwhile", "edits"),
    [
        ({"c/run": ""}, {}, {}),
        ({".gitignore": "c"}, {"c/run": ""}, {}),
        ({"c": "a file"}, {}, {}),
        ({"c": Path("../home")}, {}, {}),
        ({}, {}, {"c/run": "the goal's"}),
        ({}, {}, {"c": "the goal's"}),
    ],
)
async def test_the_checks_replace_nothing(repo, folder, home, theirs, meanwhile, edits):
    committed(folder, {"a": "a"} | theirs)
    work = await goal(repo, folder, {"a": "b"} | edits)
    put(folder, meanwhile)
    before, checks = held(folder), {"c/run": Content(FILE, b"ours")}
    for attempt in (deliver(work, checks), branch(work, "b", checks)):
        refusal = await refused(attempt)
        assert (refusal.cause, refusal.paths) == ("checks", ("c/run",))
    assert (held(folder), held(home), git(folder, "branch", "--list", "b")) == (before, {}, "")


async def test_folders_that_need_a_confirmation(folder, home, monkeypatch):
    assert "is your home" in await oversized(home)
    assert "root" in await oversized(Path("/"))
    monkeypatch.setattr(size, "MAX_FILES", 3)
    put(folder, {f"node_modules/{n}": "" for n in range(9)} | {".gitignore": "out"})
    assert await oversized(folder) is None
    put(folder, {f"out/{n}": "" for n in range(9)})
    assert "more than 3 files" in await oversized(folder)
    git(folder, "init", "-q")
    assert await oversized(folder) is None
    put(folder, {"huge": ""})
    os.truncate(folder / "huge", 2 * 10**9)
    assert "more than 1 GB" in await oversized(folder)
