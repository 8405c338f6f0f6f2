"""Where a goal stands: its items, its spend, its files, and the commands that take it further."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping

from glassfirm.cli import words
from glassfirm.cli.client import AT_WORK
from glassfirm.cli.terminal import DONE, FAILED, WAITING, WRONG_USE, Screen, brief, indented
from glassfirm.cli.training import show_training
from glassfirm.records.goals import Delivery
from glassfirm.records.views import GoalView, GuardView, ItemView, RequestView, TaskView

Step = tuple[str, str]
"""What it is for, and the command."""

_MOST_PATHS = 40
_MOST_LINES = 20
_ORDER = ("checked", "judged", "waived", "retired", "failed", "pending")


def exit_status(goal: GoalView) -> int:
    if goal.status == "completed":
        return WAITING if goal.delivery and goal.delivery.problem else DONE
    if goal.status == "failed":
        return FAILED
    return WRONG_USE if goal.status == "blocked" and goal.obstacle == "setup" else WAITING


def show_goal(screen: Screen, goal: GoalView, outputs: Mapping[str, str]) -> None:
    """`outputs` has what the goal's own failing checks printed."""
    screen.say(words.badge(goal.status), "  ", (brief(goal.title), "bold"), (f"  {goal.id}", "dim"))
    if goal.status_reason and not (goal.delivery and goal.delivery.problem):
        screen.prose("  ", goal.status_reason)
    if goal.scripted:
        screen.say(("  Scripted. ", "yellow"), (words.SCRIPTED, "dim"))
    if goal.training:
        show_training(screen, goal.training)
    for task in () if goal.training else words.top_tasks(goal):
        screen.say()
        show_task(screen, task)
    # With --quick, the person's checks are the items, which have just been shown.
    shown = {(item.command, words.proof(item)) for task in goal.tasks for item in task.items}
    if checks := [each for each in goal.checks if (each.command, words.proof(each)) not in shown]:
        screen.say(("\nThe goal's own checks", "bold"))
    for check in checks:
        _show_item(screen, check, "", outputs.get(check.id))
    screen.say()
    for label, figures in _figures(goal):
        screen.prose((f"{label:8}", "dim"), figures)
    if goal.delivery:
        screen.say()
        show_delivery(screen, goal.delivery)
    for request in goal.requests:
        screen.say()
        show_request(screen, request)


def show_task(screen: Screen, task: TaskView) -> None:
    screen.say((f"Task {task.seq}: {brief(task.title)}  ", "bold"), words.badge(task.status))
    width = max((len(item.id) for item in task.items), default=0)
    for item in task.items:
        _show_item(screen, item, f"{item.id:{width}}  ", item.note)


def show_delivery(screen: Screen, delivery: Delivery) -> None:
    if delivery.problem:
        screen.say(("Not delivered. ", "bold yellow"), delivery.problem)
        return
    where = f"the branch {delivery.branch} of " if delivery.branch else ""
    label = (
        ("Delivered", "bold green") if delivery.proven else ("Delivered UNPROVEN", "bold yellow")
    )
    screen.say(
        label, f" to {where}{delivery.folder}", "" if delivery.paths else ": no file changed"
    )
    for path in delivery.paths[:_MOST_PATHS]:
        screen.say("  ", path.replace("\n", r"\n"))
    if (more := len(delivery.paths) - _MOST_PATHS) > 0:
        screen.say((f"  and {more:,} more", "dim"))


def show_request(screen: Screen, request: RequestView) -> None:
    """In full, because a person is about to allow exactly this."""
    who = f"{request.node} asks" if request.node else "Waiting for you"
    screen.say((f"{who}: ", "bold yellow"), (request.title, "bold"))
    if request.detail:
        screen.say(indented(request.detail))


def show_steps(screen: Screen, steps: list[Step], heading: str = "\nTo go on") -> None:
    if steps:
        screen.say((heading, "bold"))
        screen.table(
            (f"  {purpose}", (f"glassfirm {command}", "cyan")) for purpose, command in steps
        )


def request_steps(request: RequestView) -> Iterator[Step]:
    if request.kind == "question":
        yield "answer", f'approvals answer {request.id} "YOUR ANSWER"'
    elif request.kind == "plan":
        yield "read the plan", f"goal plan {request.goal_id}"
        yield "edit it", f"goal plan {request.goal_id} --edit"
        yield "approve it", f"goal approve {request.goal_id}"
        yield "send it back", f'approvals reject {request.id} --message "WHAT TO CHANGE"'
    else:
        yield "approve", f"approvals approve {request.id}"
        yield "or reject", f"approvals reject {request.id}"


def next_steps(goal: GoalView, *, idle: bool = False) -> list[Step]:
    """With `idle`, no engine is at work on it."""
    resume = f"resume {goal.id}"
    if goal.status == "completed":
        return (
            []
            if exit_status(goal) == DONE
            else [
                ("read the changes", f"goal diff {goal.id}"),
                ("take them as a git branch", f"goal deliver {goal.id} --branch"),
                ("or in another folder", f"goal deliver {goal.id} --to FOLDER"),
                ("or clear the way, then", resume),
            ]
        )
    steps = [step for request in goal.requests for step in request_steps(request)]
    if goal.status in AT_WORK:
        return [*steps, ("continue", resume) if idle else ("follow it", f"goal watch {goal.id}")]
    steps += (step for task in words.top_tasks(goal) for step in _task_steps(goal, task))
    if goal.obstacle == "company":
        steps.append(("see the company", f"company show {goal.company_id}"))
        if "monthly" in (goal.status_reason or ""):
            limits = "--monthly-tokens N --monthly-cost USD"
            steps.append(("raise its limit", f"company set {goal.company_id} {limits}"))
    if goal.obstacle == "budget":
        steps.append(("raise the budget", " ".join([resume, *_raises(goal)])))
    elif steps or goal.status != "failed":
        steps.append(("then continue" if steps else "continue", resume))
    built = any(task.commit != task.base for task in goal.tasks)
    if built and goal.status in ("failed", "blocked") and not (goal.requests or goal.training):
        steps.append(("or take it unproven", f"goal deliver {goal.id} --unproven"))
    return steps


def _task_steps(goal: GoalView, task: TaskView) -> Iterator[Step]:
    if task.controls.get("retry", "") is None:
        yield f"retry task {task.seq}", f"task retry {task.id}"
        for item in () if goal.training else task.items:
            if item.status == "failed":
                yield f"or waive item {item.id}", f"task subtask-result {task.id} {item.id} --waive"
    elif task.controls.get("start", "") is None:
        yield f"start task {task.seq}", f"task start {task.id}"
    elif goal.status == "failed" and task.status == "completed":
        yield f"rework task {task.seq}", f'task rework {task.id} --note "WHAT TO CHANGE"'


def _raises(goal: GoalView) -> Iterator[str]:
    budget, usage = goal.budget, goal.usage
    if budget.tokens and usage.tokens >= budget.tokens:
        yield f"--max-tokens {2 * usage.tokens}"
    if budget.cost_usd and usage.known_cost_usd >= budget.cost_usd:
        yield f"--max-cost {math.ceil(200 * usage.known_cost_usd) / 100:g}"
    if budget.seconds and goal.seconds >= budget.seconds:
        yield f"--max-seconds {math.ceil(2 * goal.seconds)}"


def _show_item(screen: Screen, item: ItemView | GuardView, id: str, note: str | None) -> None:
    proof = words.proof(item)
    sign, colour = words.look(proof)
    screen.say((f"  {sign} {proof:8} ", colour), (id, "dim"), brief(item.title, 200))
    depth = 13 + len(id)
    if proof == "failed" and note:
        lines = note.strip().split("\n")
        cut = ["…"] * (len(lines) > _MOST_LINES)
        screen.say((indented("\n".join([*cut, *lines[-_MOST_LINES:]]), depth), "dim"))
    elif proof in ("judged", "waived") and note:
        screen.prose(" " * depth, (brief(note, 200), "dim"))


def _figures(goal: GoalView) -> Iterator[tuple[str, str]]:
    items = [item for task in words.top_tasks(goal) for item in task.items]
    if proofs := Counter(map(words.proof, items)):
        yield "Items", ", ".join(f"{proofs[proof]} {proof}" for proof in _ORDER if proofs[proof])
    for review in goal.reviews[-1:]:
        yield "Review", f"{review.score}/100, round {review.round}: {brief(review.comments, 300)}"
    yield "Spend", f"{words.spend(goal.usage)}, {words.duration(goal.seconds)}"
    yield "Budget", words.limits(goal.budget)
