"""`glassfirm approvals ...`."""

from typing import Annotated

from typer import Argument, Option

from glassfirm.cli import options, summary
from glassfirm.cli.app import commands
from glassfirm.cli.client import Api, connect, segment
from glassfirm.cli.controls import acknowledge
from glassfirm.cli.options import Json
from glassfirm.cli.signals import asynchronous
from glassfirm.cli.terminal import out
from glassfirm.errors import Invalid, NotFound
from glassfirm.records.controls import Scope
from glassfirm.records.views import RequestView

app = commands()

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
        return summary.show_steps(out, list(summary.request_steps(requests[0])), "For the first")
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
    body = {"approve": True, "message": options.text_of(answer)}
    async with connect() as api:
        # An answer of "no" to any other kind would approve it.
        for each in await api.every(RequestView, "/approvals"):
            if each.id == request.strip() and each.kind != "question":
                raise Invalid(f"{each.id} is not a question. Approve it or reject it.")
        await _settle(api, request, body, "Answered.", as_json=as_json)


async def _settle(api: Api, id: str, body: object, said: str, *, as_json: bool) -> None:
    try:
        settled = await api.post(RequestView, f"/approvals/{segment(id)}", body)
    except NotFound:
        raise NotFound(f"There is no request {id}. See `glassfirm approvals list`.") from None
    await acknowledge(api, settled.goal_id, said, settled, as_json=as_json)
