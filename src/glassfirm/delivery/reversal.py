"""Working out how to take writes back, while keeping what the person has done since."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from glassfirm.base.locks import in_thread
from glassfirm.delivery.branches import branch_reversal
from glassfirm.delivery.changes import Blobs
from glassfirm.delivery.looking import Found, folder_at, look_at_all, with_folders
from glassfirm.delivery.writes import Access, Step, Writes
from glassfirm.workspace.merging import merge_file


@dataclass(frozen=True)
class Reversal:
    writes: Writes
    """For all but the conflicts."""
    conflicts: tuple[str, ...]
    held_branches: dict[str, str]
    """The branches that cannot be taken back, each with the reason."""
    untouched: bool
    """Every file is just as it was written."""


async def reversal_of(blobs: Blobs, folder: Path, history: Sequence[Writes]) -> Reversal:
    """`history` has the oldest first."""
    await blobs.load(blob for writes in history for blob in writes.blobs)
    by_path: dict[str, list[Step]] = defaultdict(list)
    for step in (step for writes in history for step in writes.steps):
        earlier = by_path[step.path]
        if earlier and step.old is None:  # it only put back a file that the person had removed
            step = step._replace(old=earlier[-1].new, old_access=earlier[-1].new_access)
        earlier.append(step)
    going = {path for path, steps in by_path.items() if steps[0].old is None}
    found = await in_thread(look_at_all, folder, sorted(by_path), going)
    back, conflicts = [], []
    for path, now in found.items():
        then = await _before(blobs, by_path[path], now)
        if then is None or (then != now and _locked_since(by_path[path][-1], now)):
            conflicts.append(path)
        elif then != now:
            was, will = [await blobs.store(c) if c else None for c in (now.content, then.content)]
            back.append(Step(path, was, will, now.access, then.access))
    new, removed = _folders_before(history)
    writes = await in_thread(with_folders, folder, back, new, removed)
    # A folder that one write removed and a later one made anew gets its permissions back.
    remade = {n: removed[n] for each in history for n in each.made if n in removed}
    made = writes.made | {n: a for n, a in remade.items() if folder_at(folder, n)}
    moves, held = await branch_reversal(folder, [move for each in history for move in each.moves])
    return Reversal(
        writes.model_copy(update={"made": made, "moves": tuple(moves), "undoes": True}),
        tuple(conflicts),
        held,
        all(now.content == blobs.content(by_path[path][-1].new) for path, now in found.items()),
    )


async def _before(blobs: Blobs, steps: Sequence[Step], now: Found) -> Found | None:
    """The file without these steps, or None if a later edit conflicts with that."""
    content, access = now
    for step in reversed(steps):
        written, replaced = blobs.content(step.new), blobs.content(step.old)
        result, clean = await merge_file(blobs.git, written, content, replaced)
        if not clean:
            return None
        if result is None:
            access = None
        elif step.old_access and (access is None or access == step.new_access):
            access = step.old_access
        elif access and content:
            access = access.carried(content.mode, result.mode)
        content = result
    return Found(content, access)


def _locked_since(step: Step, now: Found) -> bool:
    was_read_only = step.new_access and step.new_access.read_only
    return bool(now.access and now.access.read_only and not was_read_only)


def _folders_before(history: Sequence[Writes]) -> tuple[set[str], dict[str, Access]]:
    """The folders that were not there at first, and those that were and have been removed."""
    made: set[str] = set()
    removed: dict[str, Access] = {}
    for writes in reversed(history):
        made = (made - writes.removed.keys()) | writes.made.keys()
        removed = {n: a for n, a in removed.items() if n not in writes.made} | writes.removed
    return made, removed
