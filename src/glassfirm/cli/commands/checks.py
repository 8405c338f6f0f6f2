"""`glassfirm goal check ...`: the person's own checks, on a goal that is not yet accepted."""

import re
from typing import Annotated

from typer import Argument, Option

from glassfirm.base.errors import Invalid, NotFound
from glassfirm.cli.app import new_app
from glassfirm.cli.display import words
from glassfirm.cli.display.terminal import brief, out
from glassfirm.cli.options import GoalId, Json
from glassfirm.cli.session.connection import connect
from glassfirm.cli.session.following import acknowledge
from glassfirm.cli.session.signals import asynchronous
from glassfirm.client.api import GOAL_ID, Api, segment
from glassfirm.records.views import GoalView, GuardView

app = new_app(help="List, add, edit and drop your own checks of a goal.")

_WHICH = "CHECK is its id, its number in `goal check list`, or its command."
_GUARD = "Only the tests that passed at the start have to pass at the end."


@app.command("list")
@asynchronous
async def list_checks(goal: GoalId = None, as_json: Json = False) -> None:
    """List your own checks: those of --check and --guard, and those of glassfirm.toml."""
    async with connect() as api:
        view = await api.goal(goal)
    checks = words.own_checks(view)
    if as_json:
        return out.json(checks)
    if not checks:
        add = f'glassfirm goal check add "COMMAND" {view.id}'
        return out.say("The goal has no check of your own. Add one with: ", (add, "cyan"))
    rows = (
        (
            str(number),
            check.id,
            "guard" if check.guard else "check",
            words.badge(words.proof(check)),
            check.command.replace("\n", r"\n"),
        )
        for number, check in enumerate(checks, 1)
    )
    return out.table(rows, "#", "CHECK", "KIND", "STATUS", "COMMAND")


@app.command()
@asynchronous
async def add(
    given: Annotated[list[str], Argument(metavar="COMMAND [GOAL_ID]", help="In quotes.")],
    guard: Annotated[bool, Option("--guard", help=_GUARD)] = False,
    as_json: Json = False,
) -> None:
    """Add a command that has to pass."""
    goal, [command] = _goal_and(given, "COMMAND")
    async with connect() as api:
        path = f"/goals/{(await api.goal(goal)).id}/checks"
        view = await api.post(GoalView, path, {"command": command, "guard": guard})
        await acknowledge(api, view.id, f"Added: {brief(command)}", view, as_json=as_json)


@app.command()
@asynchronous
async def edit(
    given: Annotated[list[str], Argument(metavar="CHECK [COMMAND] [GOAL_ID]", help=_WHICH)],
    guard: Annotated[bool | None, Option(help=_GUARD, show_default=False)] = None,
    as_json: Json = False,
) -> None:
    """Replace a check's command, or make it a guard."""
    only_guard = guard is not None and sum(not GOAL_ID.fullmatch(word) for word in given) == 1
    goal, [which, *new] = _goal_and(given, "CHECK" if only_guard else "CHECK COMMAND")
    async with connect() as api:
        path, check = await _find(api, goal, which)
        command = new[0] if new else check.command
        changed = await api.call("PUT", path, {"command": command, "guard": guard})
        view = GoalView.model_validate(changed)
        kind = "guard" if (check.guard if guard is None else guard) else "check"
        said = f"The {kind} is now: {brief(command)}"
        await acknowledge(api, view.id, said, view, as_json=as_json)


@app.command()
@asynchronous
async def drop(
    given: Annotated[list[str], Argument(metavar="CHECK [GOAL_ID]", help=_WHICH)],
    as_json: Json = False,
) -> None:
    """Drop a check, so that the goal need not pass it."""
    goal, [which] = _goal_and(given, "CHECK")
    async with connect() as api:
        path, check = await _find(api, goal, which)
        # Sent twice, it would be answered that there is no such check.
        view = GoalView.model_validate(await api.call("DELETE", path, repeatable=False))
        await acknowledge(api, view.id, f"Dropped: {brief(check.command)}", view, as_json=as_json)


def _goal_and(given: list[str], wanted: str) -> tuple[str | None, list[str]]:
    """Split off the goal's id, which may come first or last: nothing else looks like one."""
    goals = [word for word in given if GOAL_ID.fullmatch(word)]
    rest = [word for word in given if word not in goals]
    if len(goals) > 1 or len(rest) != len(wanted.split()):
        raise Invalid(
            f"Give {wanted}, and perhaps a GOAL_ID. "
            'Put a command of several words in quotes: "pytest -q".'
        )
    return goals[0] if goals else None, rest


async def _find(api: Api, goal: str | None, which: str) -> tuple[str, GuardView]:
    """The check's address in the API, and the check."""
    view, which = await api.goal(goal), which.strip()
    own = words.own_checks(view)
    found = [check for check in own if which == check.command]
    found += [check for check in view.checks if which == check.id]
    if re.fullmatch(r"[1-9][0-9]{0,3}", which):
        found += own[int(which) - 1 : int(which)]
    if not found:
        listed = "".join(f"\n  {n}  {c.id}  {brief(c.command)}" for n, c in enumerate(own, 1))
        has = f"It has:{listed}" if own else "It has none of your own."
        raise NotFound(f"The goal {view.id} has no check {brief(which)!r}. {has}")
    return f"/goals/{view.id}/checks/{segment(found[0].id)}", found[0]
