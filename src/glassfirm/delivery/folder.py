"""Delivery as a merge into the person's folder."""

import hashlib
import json
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from glassfirm.base.file_names import folders_of, native, parents, portable
from glassfirm.base.ids import key
from glassfirm.base.locks import in_thread, locked
from glassfirm.delivery.changes import NO_FILES, Files, sides_of
from glassfirm.delivery.refusals import READ_IT, checks_in_the_way, listed, unsafe_links
from glassfirm.records.goals import Delivery, DeliveryCause
from glassfirm.workspace import confined
from glassfirm.workspace.merging import merge_file
from glassfirm.workspace.repository import Repository
from glassfirm.workspace.trees import EXECUTABLE, FILE, LINK, Content

_OTHER = Content("other", b"")
"""A folder, a device or the like, where the goal has a file."""


@dataclass(frozen=True)
class _Step:
    """One path to write or delete, with what is needed to undo that."""

    path: str
    old: Content | None
    new: Content | None
    permissions: int | None

    def new_permissions(self) -> int | None:
        """The file's own permissions, unless the goal made it executable or the reverse."""
        if (
            self.permissions is None
            or not (self.old and self.new)
            or self.old.mode == self.new.mode
        ):
            return self.permissions
        if self.new.mode != EXECUTABLE:
            return self.permissions & ~0o111
        readers = self.permissions & 0o444
        return self.permissions & ~0o111 | readers >> 2


async def deliver(
    repo: Repository, base: str, commit: str, folder: Path, checks: Files = NO_FILES
) -> Delivery:
    """Merge the changes from `base` to `commit` into the folder as it is now: all or nothing.

    The `checks` are further files to add. They never replace one.
    """
    git, folder = await repo.git(), folder.resolve()
    base, commit = await repo.resolve(base), await repo.resolve(commit)

    def refused(cause: DeliveryCause, why: str, conflicts: Iterable[str] = ()) -> Delivery:
        problem = f"Nothing was written: {why} {READ_IT}"
        return Delivery(
            commit=commit,
            folder=portable(folder),
            conflicts=tuple(conflicts),
            problem=problem,
            cause=cause,
        )

    if not folder.is_dir():
        return refused("folder", f"the folder {portable(folder)} is gone.")
    sides = await sides_of(git, base, commit)
    goal = {path: new for path, (_, new) in sides.items()}
    if unsafe := unsafe_links(goal, lambda path: confined.link_target(folder, path)):
        return refused("link", f"{listed(unsafe)} would link outside the folder.", unsafe)

    async with locked(repo.path / "locks" / "delivery"):
        # What an earlier try merged is not merged again, which could apply a change twice.
        receipt = f"deliveries/{key(base, commit, portable(folder))}"
        merged: dict[str, str] = {}
        with suppress(FileNotFoundError):
            merged = json.loads(confined.read(repo.path, receipt))
        try:
            found = await in_thread(lambda: {path: _look(folder, path, goal) for path in goal})
            steps, taken = await in_thread(_additions, folder, checks, goal)
            if taken:
                return refused("checks", checks_in_the_way(taken), taken)
            conflicts = []
            for path, (now, permissions) in found.items():
                if now and merged.get(path) == _digest(now):
                    continue
                result, clean = await merge_file(git, sides[path][0], now, goal[path])
                if not clean:
                    conflicts.append(path)
                elif result != now:
                    steps.append(_Step(path, now, result, permissions))
                    if result and result != goal[path]:
                        merged[path] = _digest(result)
            if conflicts:
                why = f"what your folder has at {listed(conflicts)} conflicts"
                return refused("conflict", f"{why} with the goal's changes.", conflicts)
            if merged:
                await in_thread(confined.write, repo.path, receipt, json.dumps(merged).encode())
            await in_thread(_apply, folder, steps)
        except OSError as error:
            return refused("write", f"{error}. Put that right and deliver again.")
    return Delivery(commit=commit, folder=portable(folder), paths=(*sides, *checks))


def _additions(
    folder: Path, files: Files, goal: Mapping[str, Content | None]
) -> tuple[list[_Step], list[str]]:
    """The steps that add these files, and the paths where something else is, or is to be."""
    steps, taken = [], []
    goal_folders = folders_of(goal)
    for path, content in files.items():
        now, _ = _look(folder, path, {})
        planned = path in goal_folders or not goal.keys().isdisjoint([path, *parents(path)])
        if planned or (now and now.data != content.data):
            taken.append(path)
        elif now is None:
            steps.append(_Step(path, None, content, None))
    return steps, taken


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
            _put(folder, step.path, step.new, step.new_permissions())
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
