"""What a delivery asks about first, and what it need not."""

import shutil
from pathlib import Path

import pytest

from glassfirm.delivery import concerns
from glassfirm.delivery.losses import losses
from glassfirm.delivery.place import other_branch, other_project, place_of
from glassfirm.records.deliveries import FileChange
from glassfirm.workspace import trees
from glassfirm.workspace.merging import renames
from tests.delivery.direct import deliver, goal, merged
from tests.workspace.folders import committed, git, put

pytestmark = pytest.mark.anyio

TABLE = "".join(f"{n},name{n},{n * 7}\n" for n in range(200))


async def lost(repo, folder, edits):
    work = await goal(repo, folder, edits)
    merge, blobs = await merged(work)
    moved = await renames(blobs.git, *work[1:3])
    return [s.path for s in await losses(repo, blobs, folder, merge.writes.steps, moved.keys())]


async def test_only_what_git_cannot_restore_is_a_loss(repo, folder, home):
    put(home, {".gitconfig": "[core]\nautocrlf=true"})
    committed(folder / "nested", {"safe": "n"})
    committed(folder, {"safe": "s", "crlf": "1\r\n", "edited": "e", "link": Path("safe")})
    put(folder, {"edited": "uncommitted", "staged": "t", "new": "u", "nested/new": "v", "none": ""})
    git(folder, "add", "staged")
    names = ("safe", "crlf", "edited", "link", "staged", "new", "none", "nested/safe", "nested/new")

    assert await lost(repo, folder, dict.fromkeys(names)) == ["edited", "nested/new", "new"]


async def test_an_edit_or_a_move_is_no_loss_but_a_replacement_is(repo, folder):
    names = ("edited", "moved", "replaced", "cut", "linked")
    put(folder, {name: TABLE.replace("name", name) for name in names})
    put(folder, {"small": "one", "emptied": "two", "one line": TABLE.replace("\n", " ")})
    edits = {
        "edited": TABLE.replace("name", "edited").replace("\n", ",more\r\n"),
        "moved": None,
        "there": TABLE.replace("name", "moved") + "one more\n",
        "replaced": "sample,row\n" * 300,
        "cut": "0,cut0,0\n",
        "linked": Path("there"),
        "small": "other",
        "emptied": "",
        "one line": TABLE.replace("\n", " ") + "end",
    }

    assert await lost(repo, folder, edits) == ["cut", "emptied", "linked", "replaced"]


async def test_a_file_that_only_goals_have_written_is_no_loss(repo, folder):
    put(folder, {"theirs": "mine"})
    await deliver(await goal(repo, folder, {"made": "m", "touched": "t", "theirs": "mine too"}))
    put(folder, {"touched": "by hand"})

    gone = dict.fromkeys(("made", "touched", "theirs"))
    assert await lost(repo, folder, gone) == ["theirs", "touched"]


async def test_read_only_files_and_folders_are_asked_about_and_stay_read_only(repo, folder):
    put(folder, {"locked": "1", "gone": "1", "open": "1", "shut/a": "1"})
    work = await goal(repo, folder, {"locked": "2", "gone": None, "open": "2", "shut/new/b": "2"})
    for name, mode in (("locked", 0o444), ("gone", 0o400), ("shut", 0o555)):
        (folder / name).chmod(mode)
    merge, blobs = await merged(work)

    [concern] = concerns.about_protected(blobs, folder, merge.writes.steps)

    assert [file.path for file in concern.files] == ["gone", "locked", "shut/new/b"]
    (folder / "shut").chmod(0o755)
    await deliver(work)
    assert (folder / "locked").stat().st_mode & 0o777 == 0o444


def test_bulk_is_named_by_its_largest_files_and_fullest_folders():
    build = [FileChange(path=f"build/{n}.o", kind="added", bytes=10) for n in range(3000)]
    log = FileChange(path="run.log", kind="added", bytes=100_000_000)

    said = concerns.in_words(list(concerns.about_bulk([*build, log])))

    assert "3,001 files (100.0 MB), 3,000 of them in build/" in said
    assert said.endswith("  added    run.log  100.0 MB\n  added    build/  30.0 kB")
    assert [len(list(concerns.about_bulk(f))) for f in (build, [log], build[:1000])] == [1, 1, 0]


def replace_with(files):
    def change(folder):
        folder.rename(folder.with_name("old"))
        folder.mkdir()
        committed(folder, files)

    return change


def clone_anew(folder):
    old = folder.rename(folder.with_name("old"))
    git(old, "clone", "-q", ".", str(folder))


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (lambda folder: committed(folder, {"a": "2", "b": "2", "c": "2"}), None),
        (lambda folder: shutil.rmtree(folder / ".git"), None),
        (clone_anew, None),
        (lambda folder: git(folder, "switch", "-c", "other"), "branch"),
        (lambda folder: git(folder, "switch", "--detach"), "branch"),
        (replace_with({"x": "x"}), "project"),
        (replace_with({"a": "another", "b": "project"}), "project"),
    ],
)
async def test_another_branch_or_project_is_noticed(repo, folder, change, kind):
    async def look():
        files = await trees.tree_of(await repo.git(), await repo.snapshot(folder))
        return await place_of(folder), files

    committed(folder, {"a": "a", "b": "b"})
    was, expected = await look()
    change(folder)
    now, found = await look()

    concern = await other_project(folder, was, now, expected, found) or other_branch(was, now)

    assert (concern and concern.kind) == kind
