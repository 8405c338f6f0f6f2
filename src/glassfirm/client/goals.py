"""Creating a goal exactly once, following it, and stopping it."""

from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

from glassfirm.base.errors import Refused
from glassfirm.client.api import Api
from glassfirm.client.errors import Lost
from glassfirm.records.goals import GoalRequest
from glassfirm.records.views import GoalView

if TYPE_CHECKING:
    from glassfirm.records.events import Event

AT_WORK = ("queued", "planning", "running", "stopping")
"""The statuses in which a goal moves on without a person."""


async def create(api: Api, company_id: str, request: GoalRequest) -> GoalView:
    """If the server breaks off, the goal is sent again only where it did not arrive."""
    path = f"/companies/{company_id}/goals"
    earlier = {goal.id for goal in await api.every(GoalView, path, limit=20)}
    try:
        return await api.post(GoalView, path, request, repeatable=False)
    except Lost:
        for goal in await api.every(GoalView, path, limit=20, withTasks=True):
            if goal.id not in earlier and goal.title == request.title:
                return goal
        return await api.post(GoalView, path, request, repeatable=False)


async def until(
    api: Api,
    goal: GoalView,
    holds: Callable[[GoalView], bool],
    *,
    since: int | None = None,
    on_event: Callable[["Event", GoalView], None] = lambda event, goal: None,
) -> GoalView:
    """Wait until something holds of the goal, or no engine is at work, and return the goal.

    `on_event` gets every event after `since` (by default, after this view) with the latest view.
    """
    since = goal.seq if since is None else since
    if since >= goal.seq and holds(goal):
        return goal
    async with aclosing(api.events(f"/goals/{goal.id}", since)) as events:
        async for event in events:
            if event.seq > goal.seq and event.type != "model.streamed":
                goal = await api.goal(goal.id)
            on_event(event, goal)
            if event.seq >= goal.seq and holds(goal):
                return goal
    return await api.goal(goal.id)


async def stop(api: Api, id: str) -> GoalView:
    """Stop the goal, and wait until nothing of it runs."""
    with suppress(Refused):  # it has just ended
        await api.call("POST", f"/goals/{id}/stop")
    return await until(api, await api.goal(id), lambda goal: goal.status not in AT_WORK)
