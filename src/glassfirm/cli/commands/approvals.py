"""`glassfirm approvals ...`."""

from typing import Annotated

from typer import Argument, Option

from glassfirm.base.errors import Invalid, NotFound
from glassfirm.cli import options
from glassfirm.cli.app import new_app
from glassfirm.cli.display import summary, ways_on
from glassfirm.cli.display.terminal import out
from glassfirm.cli.options import Json
from glassfirm.cli.session.connection import connect
from glassfirm.cli.session.following import acknowledge
from glassfirm.cli.session.signals import asynchronous
from glassfirm.client.api import Api, segment
from glassfirm.records.controls import RequestKind, Scope
from glassfirm.records.views import RequestView

app = new_app()

Request = Annotated[str, Argument(metavar="REQUEST_ID", help="As `approvals list` shows it.")]
Message = Annotated[
    str, Option("--message", "-m", metavar="TEXT", help="For the agent.", show_default=False)
]
HowFar = Annotated[
    Scope, Option(case_sensitive=False, help="For network, commands and tools: how far it holds.")
]


@app.command("list")
@asynchronous
async def list_requests(
    goal: Annotated[str | None, Argument(metavar="[GOAL_ID]", help="Only this goal's.")] = None,
    as_json: Json = False,
) -> None:
    """Show in full what waits for a person, the oldest first."""
    async with connect() as api:
        only = None if goal is None else (await api.goal(goal)).id
        requests = await api.every(RequestView, "/approvals", goalId=only)
    if as_json:
        return out.json(requests)
    for request in requests:
        asked = f"{request.kind}, {request.at.astimezone():%Y-%m-%d %H:%M}, {request.company_id}"
        out.say((request.id, "cyan"), (f"  {asked}", "dim"))
        summary.show_request(out, request)
        out.say()
    if requests:
        return ways_on.show_steps(out, list(ways_on.request_steps(requests[0])), "For the first")
    return out.say("Nothing waits for a person.")


@app.command()
@asynchronous
async def approve(
    request: Request, scope: HowFar = "once", message: Message = "", as_json: Json = False
) -> None:
    """Allow what was asked."""
    async with connect() as api:
        body = {"approve": True, "scope": scope, "message": message}
        await _settle(api, request, body, "Approved.", as_json=as_json)


@app.command()
@asynchronous
async def reject(
    request: Request, scope: HowFar = "once", message: Message = "", as_json: Json = False
) -> None:
    """Refuse it. A plan is made again if you give a message; otherwise its goal ends."""
    async with connect() as api:
        body = {"approve": False, "scope": scope, "message": message}
        await _settle(api, request, body, "Rejected.", as_json=as_json)


@app.command()
@asynchronous
async def answer(
    request: Request,
    answer: Annotated[str, Argument(metavar="ANSWER", help="Text, @file or -.")],
    as_json: Json = False,
) -> None:
    """Answer an agent's question."""
    body = {"approve": True, "message": options.text_from(answer)}
    async with connect() as api:
        await _require_kind(api, request, "question", "a question")
        await _settle(api, request, body, "Answered.", as_json=as_json)


def _about_failures(name: str, said: str, help: str, *, approve: bool) -> None:
    @app.command(name, help=help)
    @asynchronous
    async def settle(request: Request, message: Message = "", as_json: Json = False) -> None:
        async with connect() as api:
            await _require_kind(api, request, "failures", "about failing tests")
            body = {"approve": approve, "message": message}
            await _settle(api, request, body, said, as_json=as_json)


_about_failures(
    "leave",
    "What fails already may go on failing.",
    "Leave the tests that fail already.",
    approve=True,
)
_about_failures(
    "fix",
    "What fails already has to pass too.",
    "Have the tests that fail already fixed too.",
    approve=False,
)


async def _require_kind(api: Api, id: str, kind: RequestKind, named: str) -> None:
    """Refuse a request of another kind, which even an answer of "no" would approve."""
    for each in await api.every(RequestView, "/approvals"):
        if each.id == id.strip() and each.kind != kind:
            ways = (f"\n  glassfirm {step.command}" for step in ways_on.request_steps(each))
            raise Invalid(f"{each.id} is not {named}. It takes one of:{''.join(ways)}")


async def _settle(api: Api, id: str, body: object, said: str, *, as_json: bool) -> None:
    try:
        settled = await api.post(RequestView, f"/approvals/{segment(id)}", body)
    except NotFound:
        raise NotFound(f"There is no request {id}. See `glassfirm approvals list`.") from None
    await acknowledge(api, settled.goal_id, said, settled, as_json=as_json)
