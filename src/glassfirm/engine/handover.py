"""Bringing a goal's work into the company's folder: in place, or into a run's dated folder."""

from glassfirm.engine.workshop import Workshop
from glassfirm.errors import Invalid
from glassfirm.records.goals import Delivery
from glassfirm.state.goal import GoalState
from glassfirm.workspace import trees
from glassfirm.workspace.delivery import deliver
from glassfirm.workspace.locks import in_thread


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
