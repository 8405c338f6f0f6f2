"""The files that a delivery would delete or overwrite, and that the person's git cannot restore."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from pathlib import Path

from glassfirm.base.file_names import native, parents
from glassfirm.base.locks import in_thread
from glassfirm.delivery import receipts
from glassfirm.delivery.changes import Blobs
from glassfirm.delivery.writes import Step
from glassfirm.workspace.git import Git, split
from glassfirm.workspace.repository import Repository
from glassfirm.workspace.trees import LINK

MIN_OVERWRITTEN = 1000
"""In bytes. Rewriting a smaller file is an ordinary edit."""
_COMPARED = 2_000_000
_WORD = re.compile(rb"[\w\x80-\xff]+")


async def losses(
    repo: Repository, blobs: Blobs, folder: Path, steps: Sequence[Step], renamed: Set[str]
) -> list[Step]:
    """The steps after which only Glassfirm would have what the person's file held."""
    copies = {step.new.id for step in steps if step.new}
    at_risk = [s for s in steps if s.old and s.old.id not in copies and s.path not in renamed]
    at_risk = await in_thread(lambda: [step for step in at_risk if _destroys(blobs, step)])
    in_git = await _in_git(blobs, folder, at_risk)
    at_risk = [step for step in at_risk if step.path not in in_git]
    if not at_risk:
        return []
    sources = {
        step.new.id: step.old.id if step.old else None
        for writes in await receipts.all_delivered(repo)
        for step in writes.steps
        if step.new
    }
    return [step for step in at_risk if not _came_from_goals(step, sources)]


def _destroys(blobs: Blobs, step: Step) -> bool:
    """Whether the file goes, is emptied, or keeps less than a quarter of its words."""
    assert step.old
    old = blobs.data(step.old)
    if not old.strip():
        return False
    if step.new is None or (step.new.mode == LINK) != (step.old.mode == LINK):
        return True
    new = blobs.data(step.new)
    if not new.strip() or len(old) < MIN_OVERWRITTEN:
        return not new.strip()
    if 4 * len(new) < len(old):
        return True
    had, has = (Counter(_WORD.findall(data[:_COMPARED])) for data in (old, new))
    return 4 * (had & has).total() < had.total()


def _came_from_goals(step: Step, sources: dict[str, str | None]) -> bool:
    """Whether an earlier delivery wrote the file. One that is deleted must never have been theirs.

    `sources` has, for each content that was delivered, the one that it replaced.
    """
    id = step.old.id if step.old else None
    if step.new:
        return id in sources
    seen = set()
    while id in sources and id not in seen:
        seen.add(id)
        id = sources[id]
    return id is None


async def _in_git(blobs: Blobs, folder: Path, steps: Sequence[Step]) -> set[str]:
    """The paths whose present content is in the index or the HEAD of their repository."""
    by_repository: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        nested = [p for p in parents(step.path) if os.path.lexists(folder / native(p) / ".git")]
        by_repository[f"{nested[-1]}/" if nested else ""].append(step)
    found = set()
    for prefix, inside in by_repository.items():
        theirs = Git.theirs(folder / native(prefix))
        stored, tracked = await _stored(theirs)
        for step in inside:
            assert step.old
            id, path = step.old.id, step.path.removeprefix(prefix)
            if id not in stored and path in tracked:  # their filters or line ends may apply
                how = "--no-filters" if step.old.mode == LINK else f"--path={path}"
                id = await theirs.line("hash-object", "--stdin", how, stdin=blobs.data(step.old))
            if id in stored:
                found.add(step.path)
    return found


async def _stored(theirs: Git) -> tuple[set[str], set[str]]:
    """The ids and the paths in a repository's index and HEAD. Both are empty if there is none."""
    ids, paths = set(), set()
    for listing, column in ((("ls-files", "-sz"), 1), (("ls-tree", "-rz", "HEAD"), 2)):
        for row in split((await theirs.attempt(*listing))[1]):
            about, _, path = row.partition("\t")
            ids.add(about.split()[column])
            paths.add(path)
    return ids, paths
