"""`glassfirm goal ...`."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from glassfirm.cli import following, options, plans, summary, words
from glassfirm.cli.app import commands
from glassfirm.cli.client import Api, connect
from glassfirm.cli.controls import acknowledge
from glassfirm.cli.download import download
from glassfirm.cli.options import GoalId, Json
from glassfirm.cli.progress import Progress
from glassfirm.cli.signals import asynchronous
from glassfirm.cli.terminal import DONE, FAILED, WAITING, brief, err, indented, out
from glassfirm.errors import Invalid, Refused
from glassfirm.records.goals import Delivery, GoalStatus
from glassfirm.records.views import GoalView, Plan, RequestView, Verification

app = commands()

Task = Annotated[str | None, Option("--task", metavar="TASK", help="One task, by number or id.")]
Unproven = Annotated[bool, Option("--unproven", help="With the work that has not passed the gate.")]
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}


@app.command("list")
@asynchronous
async def list_goals(
    company: Annotated[str | None, Option(metavar="ID", help="Only this company's.")] = None,
    status: Annotated[GoalStatus | None, Option(case_sensitive=False, help="Only these.")] = None,
    limit: Annotated[int, Option(metavar="N", min=1, max=100_000, help="How many.")] = 50,
    as_json: Json = False,
) -> None:
    """List goals, the newest first."""
    async with connect() as api:
        of = "" if company is None else f"/companies/{(await api.company(company)).id}"
        goals = await api.every(
            GoalView, f"{of}/goals", limit=limit, status=status, withTasks=as_json
        )
    if as_json:
        return out.json(goals)
    rows = (
        (
            goal.id,
            words.badge(goal.status),
            f"{goal.created_at.astimezone():%Y-%m-%d %H:%M}",
            goal.company_id,
            f"{goal.usage.tokens:,}",
            words.cost(goal.usage),
            "(scripted) " * goal.scripted + brief(goal.title, 60),
        )
        for goal in goals
    )
    return out.table(rows, "GOAL", "STATUS", "CREATED", "COMPANY", "TOKENS", "COST", "TITLE")


@app.command()
@asynchronous
async def show(goal: GoalId = None, as_json: Json = False) -> None:
    """Show a goal's items, spend and files, and how to go on."""
    async with connect() as api:
        view = await api.goal(goal)
        if as_json:
            out.json(view)
        else:
            await following.conclude(api, view, out, as_json=False)


@app.command()
@asynchronous
async def watch(goal: GoalId = None, as_json: Json = False) -> int:
    """Follow a goal until it ends or waits. Ctrl-C leaves it running."""
    screen = err if as_json else out
    async with connect() as api:
        view = await api.goal(goal)
        if not (api.link.idle or following.at_rest(view, screen)):
            following.introduce(api, view, screen)
            progress = Progress(screen, view, "Ctrl-C leaves it running")
            with progress.live():
                view = await following.until(
                    api, view, lambda now: following.at_rest(now, screen) or screen.quiet, progress
                )
            screen.say()
        return await following.conclude(api, view, screen, as_json=as_json)


@app.command()
@asynchronous
async def plan(
    goal: GoalId = None,
    edit: Annotated[
        bool, Option("--edit", help="Open tasks, items and check files in $EDITOR.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show the plan, or edit it while it waits for approval."""
    async with connect() as api:
        view = await api.goal(goal)
        if edit:
            shown = await plans.edit(api, err, _plan_request(view))
        else:
            shown = await api.get(Plan, f"/goals/{view.id}/plan")
    if as_json:
        return out.json(shown)
    plans.show(out, shown)
    if not shown.tasks:
        out.say("The goal has no plan yet.")
    waiting = (request for request in view.requests if request.kind == "plan")
    return summary.show_steps(out, [s for each in waiting for s in summary.request_steps(each)][1:])


@app.command()
@asynchronous
async def approve(goal: GoalId = None, as_json: Json = False) -> None:
    """Approve the plan, so that building starts."""
    async with connect() as api:
        view = await api.goal(goal)
        await api.call("POST", f"/approvals/{_plan_request(view).id}", {"approve": True})
        await acknowledge(api, view.id, "Approved.", await api.goal(view.id), as_json=as_json)


def _control(name: str, said: str, help: str) -> None:
    @app.command(name, help=help)
    @asynchronous
    async def control(goal: GoalId = None, as_json: Json = False) -> None:
        async with connect() as api:
            view = await api.post(GoalView, f"/goals/{(await api.goal(goal)).id}/{name}")
            view = await following.until(api, view, lambda now: now.status != "stopping")
            await acknowledge(api, view.id, said, view, as_json=as_json)


_control("pause", "Paused.", "Let the calls in flight finish, and start nothing new.")
_control("step", "It takes one step.", "From a pause, run one work node and pause again.")
_control("stop", "Stopped.", "Abort the model requests and kill the commands now.")


@app.command()
@asynchronous
async def budget(
    goal: GoalId = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    max_seconds: options.MaxSeconds = None,
    as_json: Json = False,
) -> None:
    """Show or change a goal's limits."""
    change = options.budget_of(max_tokens, max_cost, max_seconds).model_dump(exclude_none=True)
    async with connect() as api:
        view = await api.goal(goal)
        if change:
            view = await _changed(api, view, budget=change)
        said = f"Spent: {words.spend(view.usage)}.\nBudget: {words.limits(view.budget)}."
        await acknowledge(api, view.id, said, view, as_json=as_json)


@app.command(context_settings={"ignore_unknown_options": True})  # for negative numbers
@asynchronous
async def priority(
    priority: Annotated[int, Argument(metavar="N", help="From -1000 to 1000.")],
    goal: GoalId = None,
    as_json: Json = False,
) -> None:
    """Set who gets a free model slot first: the higher number."""
    async with connect() as api:
        view = await _changed(api, await api.goal(goal), priority=priority)
        await acknowledge(api, view.id, f"Priority {view.priority}.", view, as_json=as_json)


@app.command()
@asynchronous
async def diff(
    goal: GoalId = None,
    task: Task = None,
    path: Annotated[
        str | None, Option("--path", metavar="PATH", help="One file or folder.")
    ] = None,
    unproven: Unproven = False,
    as_json: Json = False,
) -> None:
    """Print a goal's changes as a patch."""
    async with connect() as api:
        id = (await api.goal(goal)).id
        task = task and (await api.task(task, id)).id
        content = await api.content(f"/goals/{id}/diff", taskId=task, path=path, unproven=unproven)
    patch = content.decode(errors="replace")
    if as_json:
        out.json({"goalId": id, "diff": patch})
    elif not patch:
        err.say(
            "No changes." if unproven or task else "No proven changes. --unproven shows the rest."
        )
    elif out.is_terminal:
        out.say(*((f"{line}\n", _DIFF_STYLES.get(line[:1], "")) for line in patch.split("\n")[:-1]))
    else:
        out.verbatim(patch)


@app.command()
@asynchronous
async def verify(
    goal: GoalId = None,
    task: Task = None,
    item: Annotated[str | None, Option(metavar="ID", help="One item.")] = None,
    as_json: Json = False,
) -> int:
    """Run the checks again, with no model. The exit status is 1 if one fails."""
    async with connect() as api:
        view = await api.goal(goal)
        only = {"taskId": task and (await api.task(task, view.id)).id, "itemId": item}
        answer = await api.call("POST", f"/goals/{view.id}/verify", only)
    results = [Verification.model_validate(each) for each in answer]
    if as_json:
        out.json(results)
    for each in () if as_json else results:
        status = words.badge("passed" if each.passed else "failed")
        out.say(status, f"  {brief(each.title)}", (f"  {each.run.seconds:.1f} s", "dim"))
        said = "" if each.passed else f"\n{each.run.output.rstrip()}\n[exit {each.run.exit_code}]"
        out.say((indented(f"$ {each.run.command}{said}", 10), "dim"))
    if not results:
        err.say("This goal has no command to run, so nothing was verified.")
    return DONE if results and all(each.passed for each in results) else FAILED


class _BareBranch(TyperCommand):
    """Typer has no option whose value may be left out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for place, word in enumerate(args):
            following = "".join(args[place + 1 : place + 2])
            if word == "--branch" and re.fullmatch(r"|-.*|g[0-9a-f]{10}", following):
                args[place] = "--branch="
        return super().parse_args(ctx, args)


@app.command(cls=_BareBranch)
@asynchronous
async def deliver(
    goal: GoalId = None,
    branch: Annotated[
        str | None,
        Option(
            metavar="[NAME]", help="As one commit on a new branch; glassfirm/GOAL_ID by default."
        ),
    ] = None,
    to: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Copy all the files into a folder on this machine."),
    ] = None,
    unproven: Unproven = False,
    as_json: Json = False,
) -> int:
    """Merge the result into the company's folder, or hand it over in another way."""
    if to and (branch is not None or unproven):
        raise Invalid("--to copies an accepted goal's files. It takes no --branch or --unproven.")
    async with connect() as api:
        view = await api.goal(goal)
        if to:
            delivery = await download(api, view, to)
        else:
            how = {
                "branch": f"glassfirm/{view.id}" if branch == "" else branch,
                "unproven": unproven,
            }
            try:
                delivery = await api.post(Delivery, f"/goals/{view.id}/deliver", how)
            except Refused as refusal:
                err.say(
                    ("Not delivered. ", "bold yellow"),
                    str(refusal).replace("for unproven", "for --unproven"),
                )
                return WAITING
    if as_json:
        out.json(delivery)
    else:
        summary.show_delivery(out, delivery)
        if view.scripted:
            out.say((words.SCRIPTED, "dim"))
    return WAITING if delivery.problem else DONE


@app.command()
@asynchronous
async def export(
    goal: GoalId = None,
    output: Annotated[
        str | None,
        Option(
            "--output", "-o", metavar="FILE", help="GOAL_ID.html by default; - for standard output."
        ),
    ] = None,
) -> None:
    """Save one offline HTML report with the evidence."""
    async with connect() as api:
        id = (await api.goal(goal)).id
        report = await api.content(f"/goals/{id}/report")
    if output == "-":
        return out.verbatim(report.decode())
    path = Path(output or ".")
    try:
        path = path / f"{Path(id).name}.html" if path.is_dir() else path
        path.write_bytes(report)
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}.") from None
    return out.say(f"Saved {path.absolute()}")


async def _changed(api: Api, goal: GoalView, **change: object) -> GoalView:
    return GoalView.model_validate(await api.call("PATCH", f"/goals/{goal.id}", change))


def _plan_request(goal: GoalView) -> RequestView:
    for request in goal.requests:
        if request.kind == "plan":
            return request
    raise Refused(
        f"No plan of {goal.id} waits for approval: it is {goal.status}. See `run --plan`."
    )
