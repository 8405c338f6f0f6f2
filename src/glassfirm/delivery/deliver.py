"""Bringing a goal's work to the person: into their folder, a run's dated folder, or a branch."""

from pathlib import Path
from typing import Protocol

from glassfirm.base.errors import Invalid
from glassfirm.base.locks import in_thread
from glassfirm.delivery.branches import deliver_branch
from glassfirm.delivery.changes import NO_FILES, Files, file_changes
from glassfirm.delivery.commit_message import commit_message
from glassfirm.delivery.folder import deliver
from glassfirm.records.goals import Delivery, FileChange
from glassfirm.state.goal import GoalState
from glassfirm.state.views import goal_view
from glassfirm.workspace import trees
from glassfirm.workspace.repository import Repository


class DeliveryPlace(Protocol):
    """Where a goal's work is, and where it goes."""

    @property
    def repository(self) -> Repository: ...

    @property
    def folder(self) -> Path: ...


async def deliver_accepted(place: DeliveryPlace, goal: GoalState) -> Delivery:
    """Deliver an accepted goal in the way that its request asks for."""
    if goal.branch:
        return await deliver_to_branch(place, goal, goal.commit, goal.branch)
    return await deliver_to_folder(place, goal, goal.commit)


async def deliver_to_folder(
    place: DeliveryPlace, goal: GoalState, commit: str, checks: Files = NO_FILES
) -> Delivery:
    """Merge into the folder what it has not received yet."""
    since = goal.delivered or goal.base
    if goal.origin and goal.origin.output:
        delivery = await _into_dated_folder(place, goal, commit, goal.origin.output, checks)
    else:
        delivery = await deliver(place.repository, since, commit, place.folder, checks)
    return _described(delivery, await file_changes(place.repository, goal.base, commit), checks)


async def deliver_to_branch(
    place: DeliveryPlace, goal: GoalState, commit: str, branch: str, checks: Files = NO_FILES
) -> Delivery:
    changes = await file_changes(place.repository, goal.base, commit)

    def describe(earlier: str | None) -> str:
        view = goal_view(goal, 0)
        if earlier == commit and checks:
            return f"Add the checks that proved the work of goal {goal.id}"
        return commit_message(view, changes, proven=goal.accepted, again=earlier is not None)

    delivery = await deliver_branch(
        place.repository, goal.base, commit, place.folder, branch, goal.id, describe, checks
    )
    return _described(delivery, changes, checks)


def _described(delivery: Delivery, changes: list[FileChange], checks: Files) -> Delivery:
    """The delivery with the list of all the goal's changes, earlier deliveries' included."""
    if delivery.problem:
        return delivery
    added = (FileChange(path=path, kind="added", bytes=len(checks[path].data)) for path in checks)
    return delivery.model_copy(update={"changes": (*changes, *added)})


async def _into_dated_folder(
    place: DeliveryPlace, goal: GoalState, commit: str, output: str, checks: Files
) -> Delivery:
    git, target = await place.repository.git(), place.folder / output

    async def own_files(at: str) -> str:
        """A commit of only the files that the goal has written."""
        changes = await trees.differences(git, goal.base, at)
        files = {path: new for path, (_, new) in changes.items() if new}
        return await trees.record(git, await trees.edited(git, None, files), (), "Output")

    def make_folder() -> None:
        try:
            if not target.resolve().is_relative_to(place.folder.resolve()):
                raise Invalid(f"{target} leads out of the company's folder. Remove that link.")
            if place.folder.is_dir():
                target.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Invalid(f"Cannot make the folder {target}: {error.strerror}.") from None

    await in_thread(make_folder)
    before, after = await own_files(goal.delivered or goal.base), await own_files(commit)
    delivery = await deliver(place.repository, before, after, target, checks)
    return delivery.model_copy(update={"commit": commit})
