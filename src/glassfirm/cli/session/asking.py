"""Putting a goal's request to the person at the terminal."""

from glassfirm.base.errors import Forbidden, Invalid, Refused
from glassfirm.cli.display import summary, words
from glassfirm.cli.display.plans import show_plan
from glassfirm.cli.display.terminal import Screen
from glassfirm.cli.session import keyboard, plans
from glassfirm.client.api import Api
from glassfirm.records.views import Plan, RequestView

_SCOPES = {"g": "goal", "c": "company"}


async def ask(api: Api, screen: Screen, request: RequestView) -> None:
    """Show the request and send the answer. Raises EOFError if it is left for later."""
    screen.say()
    if request.kind == "plan":
        answer = await _about_plan(api, screen, request)
    else:
        summary.show_request(screen, request)
        answer = await (
            _question(screen) if request.kind == "question" else _decision(screen, request)
        )
    try:
        await api.call("POST", f"/approvals/{request.id}", answer)
    except (Forbidden, Invalid, Refused) as error:
        screen.say((str(error), "yellow"))


async def _question(screen: Screen) -> dict[str, object]:
    message = ""
    while not message:
        message = await keyboard.line(screen, ("Your answer (- for none) >", "bold"))
    return {"approve": False} if message == "-" else {"approve": True, "message": message}


async def _decision(screen: Screen, request: RequestView) -> dict[str, object]:
    yes, no = words.answers(request.kind)
    choices = {"y": yes, "n": no}
    if request.kind in words.STANDING:
        choices = {"y": "once", "g": "for this goal", "c": "for the company", "n": no}
    elif request.kind == "failures":  # neither answer is a yes or a no
        choices = {"1": yes, "2": no}
    key = await keyboard.choose(screen, choices | {"l": "later"})
    if key == "l":
        raise EOFError
    return {"approve": key not in ("n", "2"), "scope": _SCOPES.get(key, "once")}


async def _about_plan(api: Api, screen: Screen, request: RequestView) -> dict[str, object]:
    choices = {"y": "approve", "e": "edit", "r": "replan", "n": "reject", "l": "later"}
    while True:
        show_plan(screen, await api.get(Plan, f"/goals/{request.goal_id}/plan"))
        screen.say(("\nBuild this plan?", "bold yellow"))
        match await keyboard.choose(screen, choices):
            case "e":
                try:
                    await plans.edit(api, screen, request)
                except (Invalid, Refused) as error:
                    screen.say((str(error), "yellow"))
            case "r":
                if note := await keyboard.line(screen, ("What should change? >", "bold")):
                    return {"approve": False, "message": note}
            case "l":
                raise EOFError
            case key:
                return {"approve": key == "y"}
