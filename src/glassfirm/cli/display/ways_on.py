"""What is printed under "To go on": the commands that take a goal further from where it stands.

A step that starts with "or" is an alternative to the one before it. One that starts with "then"
follows whichever was chosen. Words in capitals are for the person to fill in.
"""

import math
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from glassfirm.cli.display import words
from glassfirm.cli.display.terminal import Screen
from glassfirm.client.api import AT_WORK, Api
from glassfirm.records.goals import Delivery
from glassfirm.records.views import CompanyView, GoalView, GuardView, RequestView, TaskView
from glassfirm.sandbox.project import FILE_NAME

_NOTE = '"WHAT TO CHANGE"'


class Step(NamedTuple):
    purpose: str
    command: str
    program: str = "glassfirm"


def show_steps(screen: Screen, steps: list[Step], heading: str = "\nTo go on") -> None:
    if steps:
        screen.say((heading, "bold"))
        screen.table(
            (f"  {s.purpose}", (f"{s.program} {s.command}".strip(), "cyan")) for s in steps
        )


async def next_steps(api: Api, goal: GoalView) -> list[Step]:
    resume = f"resume {goal.id}"
    if goal.status == "completed":
        if goal.delivery is None:
            return []
        return await delivery_steps(api, goal, goal.delivery)
    steps = [step for request in goal.requests for step in request_steps(request)]
    if goal.status in AT_WORK:
        if api.link.idle:
            return [*steps, Step("continue", resume)]
        return [*steps, Step("follow it", f"goal watch {goal.id}")]
    steps += (step for task in words.top_tasks(goal) for step in _task_steps(goal, task))
    steps += _check_steps(goal, alternative=bool(steps))
    if goal.obstacle == "company":
        steps += await _company_steps(api, await api.company(goal.company_id))
    steps += _resume_steps(goal, follows=bool(steps))
    built = any(task.commit != task.base for task in goal.tasks)
    if built and goal.status in ("failed", "blocked") and not (goal.requests or goal.training):
        where = " --branch" if goal.branch else ""
        steps.append(Step("or take it unproven", f"goal deliver {goal.id} --unproven{where}"))
    return steps


def request_steps(request: RequestView) -> Iterator[Step]:
    approve, reject = f"approvals approve {request.id}", f"approvals reject {request.id}"
    match request.kind:
        case "question":
            yield Step("answer", f'approvals answer {request.id} "YOUR ANSWER"')
            yield Step("or let the agent decide", reject)
        case "plan":
            yield Step("read the plan", f"goal plan {request.goal_id}")
            yield Step("edit it", f"goal plan {request.goal_id} --edit")
            yield Step("approve it", f"goal approve {request.goal_id}")
            yield Step("or send it back", f"{reject} --message {_NOTE}")
        case "failures":
            yield Step("leave them", f"approvals leave {request.id}")
            yield Step("or have them fixed", f"approvals fix {request.id}")
        case "apply":
            yield Step("apply it", approve)
            yield Step("or send it back", f"{reject} --message {_NOTE}")
            yield Step("or reject it, which ends the goal", reject)
        case kind:
            yes, no = words.answers(kind)
            yield Step(yes, approve)
            yield Step(f"or {no}", reject)


async def delivery_steps(
    api: Api, goal: GoalView, delivery: Delivery, options: str = ""
) -> list[Step]:
    """After a delivery, or its refusal. `options` are those that another try has to repeat."""
    deliver = f"goal deliver {goal.id}"
    if delivery.problem:
        return list(_refusal_steps(goal, delivery, options))
    if delivery.branch:
        if api.link.remote:
            return []
        return [Step("review it", f"switch {shlex.quote(delivery.branch)}", "git")]
    if (await api.company(goal.company_id)).dir is None and delivery.proven:
        return [
            Step("copy the files here", f"{deliver} --to FOLDER"),
            Step("read the changes", f"goal diff {goal.id}"),
        ]
    return []


def _refusal_steps(goal: GoalView, delivery: Delivery, options: str) -> Iterator[Step]:
    deliver = f"goal deliver {goal.id}"
    branch = f" --branch {shlex.quote(delivery.branch)}" if delivery.branch else ""
    again = f"{deliver}{branch}{options}"
    match delivery.cause:
        case "checks":
            unproven = "" if delivery.proven else " --unproven"
            yield Step("name another folder", f"{deliver}{branch}{unproven} --with-checks DIR")
            return
        case "link":
            tasks = [task for task in words.top_tasks(goal) if task.kind == "change"]
            for task in tasks:
                note = '--note "Remove the links that lead out of the project"'
                yield Step(f"have task {task.seq} do without", f"task rework {task.id} {note}")
            yield Step("then continue", f"resume {goal.id}")
        case "name" | "checked_out":
            yield Step("take it on another branch", f"{deliver} --branch NAME{options}")
        case "uncommitted":
            yield Step("commit your own changes, then", again)
            yield Step("or merge it into the folder", f"{deliver}{options}")
        case "repository":
            yield Step("make a git repository, then", again)
            yield Step("or merge it into the folder", f"{deliver}{options}")
        case "folder":
            yield Step("put the folder back, then", again)
        case "write":
            yield Step("put that right, then", again)
        case _:
            yield Step("undo or move your own changes, then", again)
            if not delivery.branch:
                yield Step("or take it as a git branch", f"{deliver} --branch{options}")
    if delivery.proven and delivery.cause != "link":
        yield Step("or copy its files elsewhere", f"{deliver} --to FOLDER")
    unproven = "" if delivery.proven else " --unproven"
    yield Step("read the changes", f"goal diff {goal.id}{unproven}")


def _task_steps(goal: GoalView, task: TaskView) -> Iterator[Step]:
    def allows(control: str) -> bool:
        return task.controls.get(control, "") is None

    rework = f"task rework {task.id} --note {_NOTE}"
    if allows("retry"):
        if FILE_NAME in (task.status_reason or ""):
            yield Step(f"put that right, then retry task {task.seq}", f"task retry {task.id}")
        else:
            yield Step(f"retry task {task.seq}", f"task retry {task.id}")
        if goal.training:
            return
        if task.items and allows("rework"):
            yield Step("or tell it what to change", rework)
        for item in task.items:
            if item.status == "failed":
                waive = f"task subtask-result {task.id} {item.id} --waive"
                yield Step(f"or waive item {item.id}", waive)
    elif allows("resume"):
        yield Step(f"resume task {task.seq}", f"task resume {task.id}")
    elif allows("start"):
        yield Step(f"start task {task.seq}", f"task start {task.id}")
    elif goal.status == "failed" and all(each.status == "completed" for each in goal.tasks):
        yield Step(f"rework task {task.seq}", rework)


def _check_steps(goal: GoalView, *, alternative: bool) -> Iterator[Step]:
    """For the person's own checks that cannot run, or that the work does not pass."""
    suspects = [check for check in words.own_checks(goal) if _is_in_the_way(goal, check)]
    for check in suspects:
        number = words.own_checks(goal).index(check) + 1
        correct = f"or correct your check {number}" if alternative else f"correct check {number}"
        yield Step(correct, f'goal check edit {check.id} "NEW COMMAND" {goal.id}')
        if check.guard and goal.obstacle == "setup":
            yield Step(
                "or have it pass in full", f"goal check edit {check.id} --no-guard {goal.id}"
            )
        yield Step("or drop it", f"goal check drop {check.id} {goal.id}")


def _is_in_the_way(goal: GoalView, check: GuardView) -> bool:
    if goal.obstacle == "setup":
        return f"`{check.command}`" in (goal.status_reason or "")
    stuck = (task for task in goal.tasks if task.controls.get("retry", "") is None)
    failing = {item.command for task in stuck for item in task.items if item.status == "failed"}
    return check.command in failing or (goal.status == "failed" and check.status == "failed")


async def _company_steps(api: Api, company: CompanyView) -> list[Step]:
    spend, limit = await api.call("GET", f"/companies/{company.id}/spend"), company.monthly_budget
    raises = []
    if limit.tokens and spend["monthTokens"] >= limit.tokens:
        raises.append(f"--monthly-tokens {2 * spend['monthTokens']}")
    if limit.cost_usd and spend["monthCostUsd"] >= limit.cost_usd:
        raises.append(f"--monthly-cost {_doubled(spend['monthCostUsd'])}")
    if raises:
        return [Step("raise the monthly limit", " ".join(["company set", company.id, *raises]))]
    if company.org_graph_status == "ready":
        return []
    return [
        Step("plan the company again", f"company replan {company.id}"),
        Step("or take a template's graph", f"company graph {company.id} --org dev"),
    ]


def _resume_steps(goal: GoalView, *, follows: bool) -> Iterator[Step]:
    resume = f"resume {goal.id}"
    if goal.obstacle == "budget":
        yield Step("raise the budget", " ".join([resume, *_raises(goal)]))
    elif goal.obstacle == "model":
        yield Step("test the model and its key", "doctor")
        yield Step("then try again", resume)
        yield Step("or with another model", f"{resume} --model MODEL")
    elif follows:
        yield Step("then continue", resume)
        if goal.obstacle == "setup" or any(each.kind == "project" for each in goal.requests):
            yield Step("or put the project right, then", resume)
        elif goal.status == "failed" and all(task.status == "completed" for task in goal.tasks):
            yield Step("or try again as it is", resume)
    elif goal.obstacle == "setup":
        yield Step("put that right, then", resume)
    elif goal.obstacle == "error":
        yield Step("try again", resume)
    elif goal.status != "failed":
        yield Step("continue", resume)
    elif goal.controls.get("resume", "") is None:
        yield Step("start it again", resume)
    elif goal.schedule:
        again = f"schedule run {shlex.quote(goal.schedule)} --company {goal.company_id}"
        yield Step("put that right, then", again)


def _raises(goal: GoalView) -> Iterator[str]:
    budget, usage = goal.budget, goal.usage
    if budget.tokens and usage.tokens >= budget.tokens:
        yield f"--max-tokens {2 * usage.tokens}"
    if budget.cost_usd and usage.known_cost_usd >= budget.cost_usd:
        yield f"--max-cost {_doubled(usage.known_cost_usd)}"
    if budget.seconds and goal.seconds >= budget.seconds:
        yield f"--max-seconds {max(math.ceil(2 * goal.seconds), 60)}"


def _doubled(dollars: float) -> str:
    return f"{math.ceil(200 * dollars) / 100:g}"
