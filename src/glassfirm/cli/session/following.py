"""Staying with a goal until it has ended, or needs a person who is not there."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress

from glassfirm.base.errors import Refused
from glassfirm.cli.display import summary, ways_on, words
from glassfirm.cli.display.progress import Progress
from glassfirm.cli.display.terminal import Screen, brief, out
from glassfirm.cli.session.asking import ask
from glassfirm.cli.session.signals import absorb_interruption
from glassfirm.client.api import AT_WORK, Api
from glassfirm.records.views import GoalView, RequestView

Settle = Callable[[Api, Screen, RequestView], Awaitable[None]]


async def until(
    api: Api,
    goal: GoalView,
    holds: Callable[[GoalView], bool],
    progress: Progress | None = None,
    since: int | None = None,
) -> GoalView:
    """The goal once this holds and every event up to then was told, or once no engine works."""
    since = goal.seq if since is None else since
    if since >= goal.seq and holds(goal):
        return goal
    async with aclosing(api.events(f"/goals/{goal.id}", since)) as events:
        async for event in events:
            if event.seq > goal.seq and event.type != "model.streamed":
                goal = await api.goal(goal.id)
                if progress:
                    progress.show(goal)
            if progress:
                progress.tell(event)
            if event.seq >= goal.seq and holds(goal):
                return goal
    return await api.goal(goal.id)


def at_rest(goal: GoalView, screen: Screen) -> bool:
    """Someone at a terminal who pauses in the control room expects to resume there too."""
    return goal.status not in AT_WORK and not (goal.status == "paused" and screen.attended)


async def attend(api: Api, goal: GoalView, screen: Screen, since: int) -> GoalView:
    """Follow the goal, and put its requests to the person if there is one. Ctrl-C stops it."""
    progress, settle = Progress(screen, goal, "Ctrl-C stops"), ask if screen.attended else None
    try:
        return await follow(api, progress, since, lambda now: at_rest(now, screen), settle)
    except asyncio.CancelledError:
        absorb_interruption()
        screen.say(("\nStopping. A second Ctrl-C ends at once.", "yellow"))
        return await stop(api, goal.id)


async def follow(
    api: Api,
    progress: Progress,
    since: int,
    rests: Callable[[GoalView], bool],
    settle: Settle | None,
) -> GoalView:
    goal = progress.goal

    def asks(goal: GoalView) -> bool:
        return bool(settle and goal.requests) and goal.status not in ("stopping", "stopped")

    while True:
        with progress.live():
            goal = await until(api, goal, lambda now: asks(now) or rests(now), progress, since)
        if not (settle and asks(goal)):
            return goal
        since = goal.seq
        try:
            await _settled(api, goal, progress.screen, settle)
        except EOFError:
            settle = None
        progress.show(goal := await api.goal(goal.id))


async def stop(api: Api, id: str) -> GoalView:
    with suppress(Refused):  # it has just ended, or is being delivered
        await api.call("POST", f"/goals/{id}/stop")
    return await until(api, await api.goal(id), lambda goal: goal.status not in AT_WORK)


async def _settled(api: Api, goal: GoalView, screen: Screen, settle: Settle) -> None:
    """Here, or by someone in the control room."""
    request = goal.requests[0]

    def gone(goal: GoalView) -> bool:
        return goal.status == "stopped" or all(each.id != request.id for each in goal.requests)

    here = asyncio.ensure_future(settle(api, screen, request))
    elsewhere = asyncio.ensure_future(until(api, goal, gone))
    try:
        done, _ = await asyncio.wait([here, elsewhere], return_when=asyncio.FIRST_COMPLETED)
    finally:
        here.cancel()
        elsewhere.cancel()
        await asyncio.gather(here, elsewhere, return_exceptions=True)
    for task in done:
        task.result()


def page_of(api: Api, goal: GoalView, *, signed_in: bool) -> str:
    page = f"{api.link.url}/goals/{goal.id}"
    return words.sign_in_link(page, api.link.token) if signed_in else page


def introduce(
    api: Api, goal: GoalView, screen: Screen, *more: tuple[str, str], page: str | None = None
) -> None:
    """Piped output ends up in logs and reports, so only a terminal is shown the token."""
    page = page or page_of(api, goal, signed_in=screen.is_terminal)
    rows = [("Goal", f"{goal.id}  {brief(goal.title)}"), *more]
    rows += [("Scripted", words.SCRIPTED)] * goal.scripted
    rows += [("Budget", words.limits(goal.budget)), ("Control room", page)]
    screen.table(((label, "dim"), text) for label, text in rows)
    screen.say()


async def show(api: Api, goal: GoalView, screen: Screen) -> None:
    failing = any(check.status == "failed" for check in goal.checks)
    runs = await api.call("GET", f"/goals/{goal.id}/events", type="goal.guards") if failing else []
    summary.show_goal(screen, goal, runs[-1]["data"]["failing"] if runs else {})


async def conclude(api: Api, goal: GoalView, screen: Screen, *, as_json: bool) -> int:
    """Say how it ended, and give the exit status."""
    await show(api, goal, screen)
    if api.link.remote and goal.delivery and not goal.delivery.problem:
        screen.say("That folder is on the server.")
    ways_on.show_steps(screen, await ways_on.next_steps(api, goal))
    if as_json:
        out.json(goal)
    return summary.exit_status(goal)
