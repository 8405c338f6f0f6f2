"""Bringing a goal's result to the person: into their folder, or as a branch."""

import hashlib
import json
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from glassfirm.records.goals import Delivery
from glassfirm.workspace import confined, trees
from glassfirm.workspace.branches import deliver_branch
from glassfirm.workspace.locks import in_thread, key, locked
from glassfirm.workspace.merging import merge_file
from glassfirm.workspace.names import native, parents, portable
from glassfirm.workspace.refusals import READ_IT, listed, unsafe_links
from glassfirm.workspace.repository import Repository
from glassfirm.workspace.size import oversized
from glassfirm.workspace.trees import EXECUTABLE, FILE, LINK, Content

__all__ = ["deliver", "deliver_branch", "oversized"]

_OTHER_WAYS = (
    "Get the result with `glassfirm goal deliver --branch`, or read it with `glassfirm goal diff`."
)
_OTHER = Content("other", b"")
"""A folder, a device or the like, where the goal has a file."""


@dataclass(frozen=True)
class _Step:
    path: str
    old: Content | None
    new: Content | None
    permissions: int | None


async def deliver(repo: Repository, base: str, commit: str, folder: Path) -> Delivery:
    """Merge the changes from `base` to `commit` into the folder as it is now: all or nothing."""
    git, folder = await repo.git(), folder.resolve()
    base, commit = await repo.resolve(base), await repo.resolve(commit)

    def refused(why: str, conflicts: Iterable[str] = ()) -> Delivery:
        problem = f"Nothing was written: {why}"
        return Delivery(
            commit=commit, folder=portable(folder), conflicts=tuple(conflicts), problem=problem
        )

    if not folder.is_dir():
        return refused(f"the folder {portable(folder)} is gone. {READ_IT}")
    changes = await trees.differences(git, base, commit)
    contents = await trees.load(git, (blob for pair in changes.values() for blob in pair))
    goal = {path: contents[new] for path, (_, new) in changes.items()}
    if unsafe := unsafe_links(goal, lambda path: confined.link_target(folder, path)):
        return refused(f"{listed(unsafe)} would link outside the folder. {READ_IT}", unsafe)

    async with locked(repo.path / "locks" / "delivery"):
        # What an earlier try merged is not merged again, which could apply a change twice.
        receipt = f"deliveries/{key(base, commit, portable(folder))}"
        merged: dict[str, str] = {}
        with suppress(FileNotFoundError):
            merged = json.loads(confined.read(repo.path, receipt))
        try:
            found = await in_thread(lambda: {path: _look(folder, path, goal) for path in goal})
            steps, conflicts = [], []
            for path, (now, permissions) in found.items():
                if now and merged.get(path) == _digest(now):
                    continue
                result, clean = await merge_file(git, contents[changes[path][0]], now, goal[path])
                if not clean:
                    conflicts.append(path)
                elif result != now:
                    steps.append(_Step(path, now, result, permissions))
                    if result and result != goal[path]:
                        merged[path] = _digest(result)
            if conflicts:
                return refused(
                    f"what your folder has at {listed(conflicts)} conflicts with the goal's "
                    f"changes. {_OTHER_WAYS}",
                    conflicts,
                )
            if merged:
                await in_thread(confined.write, repo.path, receipt, json.dumps(merged).encode())
            await in_thread(_apply, folder, steps)
        except OSError as error:
            return refused(f"{error}. Put that right and deliver again. {_OTHER_WAYS}")
    return Delivery(commit=commit, folder=portable(folder), paths=tuple(changes))


def _look(
    folder: Path, path: str, goal: Mapping[str, Content | None]
) -> tuple[Content | None, int | None]:
    """What the person has at a path, and its permissions."""

    def deleted(name: str) -> bool:
        return name in goal and goal[name] is None

    def goes_away(name: str) -> bool:
        return all(
            goes_away(inner) if stat.S_ISDIR(about.st_mode) else deleted(inner)
            for inner, about in confined.entries(folder, name)
        )

    for above in parents(path):
        about = confined.status(folder, above)
        if about and not stat.S_ISDIR(about.st_mode):
            return (None if deleted(above) or deleted(path) else _OTHER), None
    about = confined.status(folder, path)
    if not about:
        return None, None
    if stat.S_ISDIR(about.st_mode):
        return (None if deleted(path) or goes_away(path) else _OTHER), None
    if stat.S_ISLNK(about.st_mode):
        return Content(LINK, confined.link_target(folder, path) or b""), None
    if not stat.S_ISREG(about.st_mode):
        return _OTHER, None
    mode = EXECUTABLE if about.st_mode & stat.S_IXUSR else FILE
    return Content(mode, confined.read(folder, path)), stat.S_IMODE(about.st_mode)


def _apply(folder: Path, steps: list[_Step]) -> None:
    done: list[_Step] = []
    try:
        for step in sorted(steps, key=lambda step: step.new is not None):
            done.append(step)
            permissions = step.permissions
            if permissions is not None and step.old and step.new and step.old.mode != step.new.mode:
                readers = (permissions & 0o444) >> 2
                permissions = permissions & ~0o111 | (readers if step.new.mode == EXECUTABLE else 0)
            _put(folder, step.path, step.new, permissions)
    except OSError as error:
        for step in reversed(done):
            with suppress(OSError):
                _put(folder, step.path, step.old, step.permissions)
        raise OSError(f"{done[-1].path} could not be written ({error.strerror})") from None


def _put(folder: Path, path: str, content: Content | None, permissions: int | None) -> None:
    if content is None:
        with suppress(FileNotFoundError), confined.parent_of(folder, path) as (above, last):
            os.unlink(last, dir_fd=above)
        with suppress(OSError):  # up to the first folder that is not empty
            for name in reversed(parents(path)):
                with confined.parent_of(folder, name) as (above, last):
                    os.rmdir(last, dir_fd=above)
        return
    if (about := confined.status(folder, path)) and stat.S_ISDIR(about.st_mode):
        for empty, _, _ in os.walk(folder / native(path), topdown=False):
            os.rmdir(empty)
    if content.mode == LINK:
        confined.link(folder, path, content.data)
    else:
        new = 0o777 if content.mode == EXECUTABLE else 0o666
        confined.write(folder, path, content.data, permissions, new=new)


def _digest(content: Content) -> str:
    return content.mode + hashlib.sha256(content.data).hexdigest()
