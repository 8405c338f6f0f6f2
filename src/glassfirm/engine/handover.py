"""Bringing a goal's work into the company's folder: in place, or into a run's dated folder."""

from collections.abc import Iterator

from glassfirm.engine.workshop import Workshop
from glassfirm.errors import Invalid
from glassfirm.records.goals import Delivery
from glassfirm.state.goal import GoalState
from glassfirm.state.views import goal_view
from glassfirm.workspace import trees
from glassfirm.workspace.branches import deliver_branch
from glassfirm.workspace.delivery import deliver
from glassfirm.workspace.locks import in_thread


async def deliver_accepted(shop: Workshop, goal: GoalState) -> Delivery:
    """Deliver an accepted goal in the way that its request asks for."""
    if goal.request.deliver == "branch":
        branch = goal.request.branch or f"glassfirm/{goal.id}"
        return await hand_over_branch(shop, goal, goal.commit, branch)
    return await hand_over(shop, goal, goal.commit)


async def hand_over_branch(shop: Workshop, goal: GoalState, commit: str, branch: str) -> Delivery:
    message = "\n".join(_commit_message(goal))
    return await deliver_branch(shop.repository, goal.base, commit, shop.folder, branch, message)


async def hand_over(shop: Workshop, goal: GoalState, commit: str) -> Delivery:
    repository, since = shop.repository, goal.delivered or goal.base
    if not (goal.origin and goal.origin.output):
        return await deliver(repository, since, commit, shop.folder)
    git, target = await repository.git(), shop.folder / goal.origin.output

    async def own_files(at: str) -> str:
        """A commit of only the files that the goal has written."""
        changes = await trees.differences(git, goal.base, at)
        files = {path: new for path, (_, new) in changes.items() if new}
        return await trees.record(git, await trees.edited(git, None, files), (), "Output")

    def make_folder() -> None:
        try:
            if not target.resolve().is_relative_to(shop.folder.resolve()):
                raise Invalid(f"{target} leads out of the company's folder. Remove that link.")
            if shop.folder.is_dir():
                target.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Invalid(f"Cannot make the folder {target}: {error.strerror}.") from None

    await in_thread(make_folder)
    delivery = await deliver(repository, await own_files(since), await own_files(commit), target)
    return delivery.model_copy(update={"commit": commit})


def _commit_message(goal: GoalState) -> Iterator[str]:
    """The evidence table."""
    title = " ".join(goal.request.title.split())
    yield ("" if goal.accepted else "UNPROVEN: ") + (
        title if len(title) <= 72 else f"{title[:69]}..."
    )
    if goal.scripted:
        yield "\nA script played the model."
    for task in goal.tasks.values():
        yield f"\nTask {task.plan.seq}: {task.plan.title} ({task.status})"
        for state in task.items.values():
            yield f"  {state.proof or state.status:8} {state.item.title}"
            if state.item.command:
                yield f"  {'':8} $ {' '.join(state.item.command.split())}"
    for check in goal_view(goal, 0).checks:
        yield f"\n  {check.evidence or check.status:8} $ {' '.join(check.command.split())}"
    yield f"\nGlassfirm-Goal: {goal.id}"
