"""`glassfirm goal undo`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from glassfirm.base.errors import Invalid, NotFound
from glassfirm.cli.display import deliveries, ways_on
from glassfirm.cli.display.terminal import DONE, WAITING, brief, err, out, waiting
from glassfirm.cli.options import Json
from glassfirm.cli.session.connection import connect
from glassfirm.cli.session.signals import asynchronous
from glassfirm.client.api import Api, resolved
from glassfirm.records.deliveries import Undo
from glassfirm.records.views import GoalView


@asynchronous
async def undo(
    goal: Annotated[
        str | None,
        Argument(metavar="[GOAL_ID]", help="By default, this folder's latest that has delivered."),
    ] = None,
    anyway: Annotated[
        bool,
        Option("--anyway", help="Leave what conflicts as it is, and run no later goal's checks."),
    ] = False,
    as_json: Json = False,
) -> int:
    """Take back what a goal has delivered. Your later edits stay."""
    async with connect() as api:
        view = await (_last_delivered(api) if goal is None else api.goal(goal))
        with waiting("Undoing…"):
            result = await api.post(Undo, f"/goals/{view.id}/undo", {"anyway": anyway})
    if as_json:
        out.json(result)
    else:
        out.say(f"Goal {view.id}  ", (brief(view.title), "bold"))
        if view.undo:
            out.say("It was undone before, so nothing changes now.")
        deliveries.show_undo(out, result)
    ways_on.show_steps(err if as_json else out, ways_on.undo_steps(view, result))
    return WAITING if result.problem else DONE


async def _last_delivered(api: Api) -> GoalView:
    """One that was undone counts too, so that repeating the command takes back nothing more."""
    goal = await api.latest(lambda goal: bool(goal.delivered_at or goal.undo))
    if goal is None:
        raise NotFound("No goal has delivered anything, so there is nothing to undo.")
    folder = (await api.company(goal.company_id)).dir
    if folder and not (api.link.remote or resolved(Path()).is_relative_to(folder)):
        raise Invalid(
            "No goal has delivered into this folder. Name the goal to undo: "
            "`glassfirm goal list` has them."
        )
    return goal
