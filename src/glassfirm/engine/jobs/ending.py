"""Once every task has passed the gate: the goal's own checks, the review, and delivery."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from glassfirm.acceptance import verdicts
from glassfirm.agents.tools.tool import Result, Tool, Verdict
from glassfirm.company.tasks import repair_tasks
from glassfirm.engine.attempts import attempt, seat_for
from glassfirm.engine.context import Context
from glassfirm.engine.handover import hand_over
from glassfirm.engine.jobs.judging import keep_passing
from glassfirm.engine.toolbox import SUBMIT_TRIES
from glassfirm.errors import Invalid
from glassfirm.frozen import Record
from glassfirm.records.companies import GuardRetired, GuardsKept
from glassfirm.records.controls import Reworked
from glassfirm.records.events import Draft
from glassfirm.records.goals import (
    PASS_SCORE,
    Delivered,
    GoalAccepted,
    GoalBlocked,
    GoalFailed,
    GuardsRun,
    Prose,
    Review,
    Reviewed,
    RoundOpened,
)
from glassfirm.records.items import Check
from glassfirm.records.schedules import FixProposed
from glassfirm.state.goal import GoalState


class ReviewSubmission(Record):
    score: Annotated[int, Field(ge=0, le=100)]
    comments: Prose
    rework: Annotated[tuple[int, ...], Field(description="the tasks' numbers")] | None = None


async def run_guards(context: Context) -> list[Draft]:
    goal = context.goal
    assert goal.baseline
    kept = (await context.company()).guards
    guards = [check for check in goal.baseline.guards if not check.from_goal or check.id in kept]
    failing, judged = await keep_passing(context, guards, goal.commit, goal.base, "goal")
    return [Draft(GuardsRun(commit=goal.commit, failing=failing, judged=tuple(judged)))]


async def review(context: Context) -> list[Draft]:
    """A failing check is never put to the reviewer, so no score can rescue it."""
    goal = context.goal
    if failing := await _binding_failures(context):
        reason = f"These checks fail: {'; '.join(check.title for check in failing)}"
        return next_round(goal, reason, repair_tasks(goal, failing, context.library))
    if goal.request.quick:
        return await _accept(context)
    tasks = {task.plan.seq: task for task in goal.tasks.values()}

    async def submit(call: ReviewSubmission) -> Result:
        rework = tuple(dict.fromkeys(call.rework or ())) if call.score < PASS_SCORE else ()
        if call.score < PASS_SCORE and not (rework and set(rework) <= tasks.keys()):
            known = ", ".join(map(str, tasks))
            raise Invalid(f"Below {PASS_SCORE}, name the tasks to rework, out of: {known}.")
        card = Review(round=goal.round, score=call.score, comments=call.comments, rework=rework)
        return Result(
            "Recorded.", drafts=(Draft(Reviewed(review=card)),), verdict=Verdict(call.comments)
        )

    outcome = await attempt(
        seat_for(context, "ceo"),
        "review",
        [Tool("submit_review", "Submit the review.", ReviewSubmission, submit, tries=SUBMIT_TRIES)],
        diff=await (await context.workshop()).repository.diff(goal.base, goal.commit),
    )
    reviewed = next((draft.data for draft in outcome.ending.drafts), None)
    if not isinstance(reviewed, Reviewed):
        reason = f"{outcome.complaint}\nResume to try again, perhaps with a stronger model."
        return [*outcome.drafts(), Draft(GoalBlocked(obstacle="model", reason=reason))]
    card = reviewed.review
    if not card.rework:
        return outcome.drafts() + await _accept(context)
    reworks = (
        Draft(Reworked(nodes=(tasks[seq].writer,), note=card.comments), tasks[seq].id, source="ceo")
        for seq in card.rework
    )
    reason = f"The review scored {card.score}, below {PASS_SCORE}"
    return outcome.drafts() + next_round(goal, reason, reworks)


async def deliver_goal(context: Context) -> list[Draft]:
    goal, shop = context.goal, await context.workshop()
    delivery = await hand_over(shop, goal, goal.commit)
    if goal.fix.applies and not delivery.problem:  # the files went ahead, to be applied
        changes = await shop.repository.changes(goal.base, goal.commit)
        delivery = delivery.model_copy(update={"paths": tuple(change.path for change in changes)})
    return [Draft(Delivered(delivery=delivery))]


async def _binding_failures(context: Context) -> list[Check]:
    """An earlier goal's check may be what this goal set out to change, so a person decides."""
    goal = context.goal
    assert goal.baseline
    outputs = goal.guards_run.failing if goal.guards_run else {}
    failing = []
    for check in (check for check in goal.baseline.guards if check.id in outputs):
        if not check.from_goal:
            failing.append(check)
        elif check.id in (await context.company()).guards:
            title = f"Retire a check of an earlier goal, which this goal breaks: {check.title}"
            detail = f"Reject, to have the work repaired.\n$ {check.command}\n{outputs[check.id]}"
            if (await context.ask("guard", check.id, title, detail)).approve:
                await context.tell_company(GuardRetired(guard_id=check.id))
            else:
                failing.append(check)
    return failing


def next_round(goal: GoalState, reason: str, work: Iterable[Draft]) -> list[Draft]:
    if goal.round >= goal.last_round:
        return [Draft(GoalFailed(reason=f"{reason}. That was the last round ({goal.round})."))]
    return [Draft(RoundOpened(round=goal.round + 1, reason=reason)), *work]


async def _accept(context: Context) -> list[Draft]:
    goal = context.goal
    assert goal.baseline
    if goal.origin:
        # Its checks are about one run, so they do not bind the goals that come after it.
        ending = FixProposed if goal.origin.repair else GoalAccepted
        return [Draft(ending(commit=goal.commit))]
    checks = [check for _, check in verdicts.proven_checks(goal)]
    checks += [check for check in goal.baseline.guards if not check.from_goal]
    if kept := tuple(verdicts.lasting(check, goal.id) for check in checks):
        await context.tell_company(GuardsKept(guards=kept))
    return [Draft(GoalAccepted(commit=goal.commit))]
