"""`glassfirm schedule ...`."""

import os
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import ValidationError
from typer import Argument, Context, Option

from glassfirm.base.errors import Invalid, NotFound, explain
from glassfirm.cli import options
from glassfirm.cli.app import commands
from glassfirm.cli.display.terminal import DONE, FAILED, brief, err, indented, out
from glassfirm.cli.options import Json
from glassfirm.cli.session import plans, starting
from glassfirm.cli.session.connection import connect
from glassfirm.cli.session.signals import asynchronous
from glassfirm.client.api import Api, segment
from glassfirm.records.goals import GoalRequest
from glassfirm.records.schedules import (
    Missed,
    Overlap,
    Run,
    Schedule,
    ScheduleView,
    goal_like,
    probe_goal,
)
from glassfirm.records.views import CompanyView, Plan

app = commands()

Name = Annotated[str, Argument(metavar="NAME")]
Company = Annotated[str | None, Option(metavar="ID", help="By default, this folder's company.")]
_COLOURS = {"started": "cyan", "passed": "green", "skipped": "dim", "error": "red"}


def _text(flag: str, metavar: str, help: str) -> Any:
    return Option(flag, metavar=metavar, help=help)


@app.command("edit", help="Change a schedule. What you leave out stays as it is.")
@app.command("add", help="Add a schedule, which opens a goal or runs a probe at the given times.")
@asynchronous
async def save(
    context: Context,
    name: Name,
    goal: Annotated[str | None, Argument(metavar="[GOAL]", help="Text, @file or -.")] = None,
    cron: Annotated[str | None, _text("--cron", "TIMES", "Such as '0 9 * * mon'.")] = None,
    timezone: Annotated[str | None, _text("--tz", "ZONE", "By default, this machine's.")] = None,
    company: Company = None,
    check: Annotated[list[str] | None, _text("--check", "COMMAND", "Repeatable.")] = None,
    org: Annotated[str | None, _text("--org", "TEMPLATE", "The org graph of each run.")] = None,
    quick: Annotated[bool | None, Option(help="Only build and gate.")] = None,
    plan_from: Annotated[str | None, _text("--plan-from", "GOAL_ID", "Reuse its plan.")] = None,
    plan_file: Annotated[
        Path | None, _text("--plan-file", "FILE", "A plan of your own, as YAML or JSON.")
    ] = None,
    input: Annotated[
        list[str] | None, _text("--input", "FILE", "Read again for each run. Repeatable.")
    ] = None,
    only_if_changed: Annotated[bool | None, Option(help="Skip while the inputs are as before.")] = (
        None
    ),
    output: Annotated[str | None, _text("--output", "FOLDER", "Holds the dated folders.")] = None,
    dated: Annotated[bool | None, Option("--dated/--in-place", help="Where runs deliver.")] = None,
    overlap: Annotated[Overlap | None, Option(help="While an earlier goal is open.")] = None,
    missed: Annotated[Missed | None, Option(help="After a time with no server.")] = None,
    probe: Annotated[str | None, _text("--probe", "COMMAND", "A goal only if it fails.")] = None,
    apply: Annotated[str | None, _text("--apply", "COMMAND", "Applies an approved fix.")] = None,
    script: Annotated[
        list[Path] | None, _text("--script", "FILE", "Copied for those two to run. Repeatable.")
    ] = None,
    secret: Annotated[
        list[str] | None, _text("--secret", "NAME", "A variable of the server. Repeatable.")
    ] = None,
    timeout: Annotated[float | None, _text("--timeout", "SECONDS", "For the probe.")] = None,
    apply_timeout: Annotated[
        float | None, _text("--apply-timeout", "SECONDS", "For apply.")
    ] = None,
    settle: Annotated[float | None, _text("--settle", "SECONDS", "To recover after apply.")] = None,
    model: options.Model = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    max_seconds: options.MaxSeconds = None,
    as_json: Json = False,
) -> None:
    title, _, description = options.text_of(goal or "").strip().partition("\n")
    of_goal = _given(checks=check, org=org, quick=quick, tasks=plan_file and _plan(plan_file).tasks)
    of_goal |= {"title": title, "description": description.strip()} if title else {}
    of_goal |= _given(model=model and options.model_name(model))
    budget = options.budget_of(max_tokens, max_cost, max_seconds).model_dump(
        exclude_none=True, by_alias=False
    )
    scripts = [{"name": file.name, "content": options.read(file)} for file in script or ()] or None
    of_probe = _given(command=probe, apply=apply, scripts=scripts, secrets=secret, timeout=timeout)
    of_probe |= _given(apply_timeout=apply_timeout, settle=settle)
    paths = input and [os.path.abspath(os.path.expanduser(path)) for path in input]
    own = _given(cron=cron, timezone=timezone, plan_from=plan_from, input_paths=paths, dated=dated)
    own |= _given(only_if_changed=only_if_changed, output=output, overlap=overlap, missed=missed)
    async with connect() as api:
        old = await _find(api, name, company) if context.info_name == "edit" else None
        fields = old.schedule.model_dump(by_alias=False) if old else _given(timezone=_local_zone())
        if not (old or cron):
            raise Invalid("Say when it runs, such as --cron '0 9 * * mon'.")
        if not (old or title or plan_from or probe):
            raise Invalid("Say what it does: give a GOAL, --plan-from or --probe.")
        if of_probe and not (probe or fields.get("probe")):
            raise Invalid("--apply, --script, --secret, --settle and the timeouts need a --probe.")
        if of_goal or budget:
            request = fields.get("goal") or await _first_goal(api, name, plan_from, probe)
            request["budget"] = request.get("budget", {}) | budget
            fields["goal"] = request | of_goal
        if of_probe:
            fields["probe"] = (fields.get("probe") or {}) | of_probe
        if fields.get("goal") and not old:
            fields["goal"]["plan_company"] = True
        schedule = options.checked(Schedule, **fields | own | {"name": name})
        if old:
            saved = await api.call("PUT", _path(old), schedule)
        else:
            path = f"/companies/{(await _company(api, company, schedule)).id}/schedules"
            saved = await api.call("POST", path, schedule, repeatable=False)
        _show(ScheduleView.model_validate(saved), as_json)
        if not api.link.lasting:
            err.say(("It runs only while `glassfirm serve` or a worker does.", "yellow"))


@app.command("list")
@asynchronous
async def list_schedules(as_json: Json = False) -> None:
    """List the schedules, with their next and last runs."""
    async with connect() as api:
        views = await api.every(ScheduleView, "/schedules")
    if as_json:
        return out.json(views)
    rows = (
        (
            view.schedule.name,
            view.company_id,
            f"{view.schedule.cron} ({view.schedule.timezone})",
            _next(view),
            brief(f"{view.runs[0].outcome} {_why(view.runs[0])}", 60) if view.runs else "-",
        )
        for view in views
    )
    return out.table(rows, "SCHEDULE", "COMPANY", "TIMES", "NEXT", "LAST")


@app.command()
@asynchronous
async def show(name: Name, company: Company = None, as_json: Json = False) -> None:
    """Show a schedule and its runs."""
    async with connect() as api:
        _show(await _find(api, name, company), as_json)


@app.command("resume", help="Let a paused schedule run again.")
@app.command("pause", help="Let no tick run. Its open goals go on.")
@asynchronous
async def switch(context: Context, name: Name, company: Company = None) -> None:
    async with connect() as api:
        path = f"{_path(await _find(api, name, company))}/{context.info_name}"
        out.say(f"Next run of {name}: {_next(await api.post(ScheduleView, path))}")


@app.command()
@asynchronous
async def delete(name: Name, company: Company = None) -> None:
    """Delete a schedule. Its goals, and what they delivered, stay."""
    async with connect() as api:
        await api.call("DELETE", _path(await _find(api, name, company)), repeatable=False)
    out.say(f"Deleted the schedule {name}.")


@app.command("run")
@asynchronous
async def run_now(name: Name, company: Company = None, as_json: Json = False) -> int:
    """Run a schedule now. Exit status 1 if it could not run."""
    async with connect() as api:
        path = f"{_path(await _find(api, name, company))}/run"
        run = Run.model_validate(await api.call("POST", path, repeatable=False))
        follow = "goal watch" if api.link.lasting else "resume"
    if as_json:
        out.json(run)
    else:
        out.say((run.outcome, _COLOURS[run.outcome]), f" {_why(run)}".rstrip())
        if run.probe and run.probe.output:
            out.say((indented(run.probe.output), "dim"))
        if run.outcome == "started":
            out.say("Follow it with: ", (f"glassfirm {follow} {run.goal_id}", "cyan"))
    return FAILED if run.outcome == "error" else DONE


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _plan(file: Path) -> Plan:
    try:
        if file.suffix.lower() != ".json":
            return plans.from_yaml(options.read(file), Plan(tasks=())) or Plan.model_validate({})
        return Plan.model_validate_json(options.read(file))
    except ValidationError as error:
        raise Invalid(f"{file} is not a plan: {explain(error)}.") from None


def _local_zone() -> str:
    named = os.environ.get("TZ", "").lstrip(":") or os.path.realpath("/etc/localtime")
    zone = named.rpartition("zoneinfo/")[2]
    return "UTC" if zone.startswith("/") else zone


async def _first_goal(
    api: Api, name: str, plan_from: str | None, probe: str | None
) -> dict[str, Any]:
    """What the flags are laid over, as the server would have made it without them."""
    if plan_from:
        path = f"/goals/{segment(plan_from)}/events"
        [created] = await api.call("GET", path, limit=1)
        request = goal_like(GoalRequest.model_validate(created["data"]["request"]))
        return request.model_dump(by_alias=False)
    return probe_goal(name).model_dump(by_alias=False) if probe else {}


async def _company(api: Api, given: str | None, schedule: Schedule) -> CompanyView:
    if given is None and schedule.plan_from:
        given = (await api.goal(schedule.plan_from)).company_id
    if given is not None or (folder := starting.folder_for(api, None)) is None:
        return await api.company(given)
    request = schedule.goal or GoalRequest(title=schedule.name)
    return await starting.company_of(api, folder) or await starting.found_company(
        api, folder, request
    )


async def _find(api: Api, name: str, company: str | None) -> ScheduleView:
    views = [v for v in await api.every(ScheduleView, "/schedules") if v.schedule.name == name]
    if company is not None or len(views) > 1:
        id = (await api.company(company)).id
        views = [view for view in views if view.company_id == id]
    if not views:
        raise NotFound(f"There is no schedule {name}. `glassfirm schedule list` has them.")
    return views[0]


def _path(view: ScheduleView) -> str:
    return f"/companies/{view.company_id}/schedules/{segment(view.schedule.name)}"


def _next(view: ScheduleView) -> str:
    if view.next_at is None:
        return "paused"
    return f"{view.next_at.astimezone(ZoneInfo(view.schedule.timezone)):%a %Y-%m-%d %H:%M:%S}"


def _why(run: Run) -> str:
    notes = [run.goal_id, run.reason, "(by hand)" * run.by_hand]
    notes += [f"(after {run.missed} missed)"] * bool(run.missed)
    notes += [f"(and the {run.repeats} after it)"] * bool(run.repeats)
    return " ".join(filter(None, notes))


def _show(view: ScheduleView, as_json: bool) -> None:
    if as_json:
        return out.json(view)
    schedule, probe, zone = view.schedule, view.schedule.probe, ZoneInfo(view.schedule.timezone)
    facts = {
        "Schedule": f"{schedule.name}, of {view.company_id}",
        "Times": f"{schedule.cron} ({schedule.timezone})",
        "Next": _next(view),
        "Goal": schedule.goal and brief(schedule.goal.title),
        "Inputs": ", ".join(schedule.input_paths),
        "Output": schedule.output_root and f"{schedule.output_root}/DATE",
        "Probe": probe and probe.command,
        "Apply": probe and probe.apply,
        "Scripts": probe and ", ".join(script.name for script in probe.scripts),
        "Secrets": probe and ", ".join(probe.secrets),
        "Policies": f"overlap: {schedule.overlap}, missed: {schedule.missed}",
    }
    out.table(((label, "dim"), fact) for label, fact in facts.items() if fact)
    rows = [
        (
            f"{run.tick.astimezone(zone):%Y-%m-%d %H:%M:%S}",
            (run.outcome, _COLOURS[run.outcome]),
            brief(_why(run), 200),
        )
        for run in view.runs
    ]
    if rows:
        out.say()
        out.table(rows, "TICK", "OUTCOME", "")
    return None
