"""A builder's attempt. Whatever it says of its work, the checks decide."""

from collections.abc import Collection, Sequence

from glassfirm.acceptance import verdicts
from glassfirm.base.errors import Invalid
from glassfirm.engine.attempt.context import GoalAttempt
from glassfirm.engine.attempt.keeping import commit_as_it_stands, commit_work
from glassfirm.engine.attempt.outside import OutsideAttemptContext
from glassfirm.engine.attempt.run import run_attempt, run_outside_attempt
from glassfirm.engine.attempt.toolbox import finish_tool
from glassfirm.engine.context import Parked
from glassfirm.engine.goal_context import GoalContext
from glassfirm.engine.jobs.prove import prove, task_builders, unresolved
from glassfirm.engine.jobs.report import StepReport, claimed, feedback
from glassfirm.graph.routing import Failure
from glassfirm.records.events import Draft
from glassfirm.records.tasks import ItemAdvanced
from glassfirm.records.transcript import AttemptFinished
from glassfirm.tools.tool import Result, Verdict

_LAST_ITEM = (
    "It is the last item, and the person reads only your last summary. So let that cover the "
    "whole task, with any warnings for them."
)
_SEALED_FAILS = "Handed in. A sealed case fails, so a triager will look at the work."


async def build(attempt: GoalAttempt) -> StepReport:
    context = attempt.context
    if attempt.model in context.services.settings.outside:
        attempt = OutsideAttemptContext(context, attempt.agent, attempt.id, attempt.model)
    begun = context.state.attempts.open.get(attempt.id)
    if begun and begun.start.outside != (
        attempt.name if isinstance(attempt, OutsideAttemptContext) else None
    ):
        # A person has chosen another builder, which cannot take up this one's conversation.
        await context.append(await _cancelled(context, attempt.id))
        raise Parked
    builders = task_builders(context)
    ids = verdicts.binding(context.task, [context.job.node or ""], builders)
    if not (begun or context.task.last_writer) and context.task.own_graph:
        # A repair starts from checks that fail. If one is sealed, a triager goes first.
        await prove(context, [id for id in ids if context.task.items[id].item.sealed_command])
    if not begun and await _nothing_to_do(context, ids):
        # With no summary, the last words of whoever built it stand.
        return StepReport(drafts=_advance(context, ids))
    outside, offered = isinstance(attempt, OutsideAttemptContext), ""

    async def succeed(verdict: Verdict) -> Result:
        nonlocal offered
        offered = verdict.summary or offered
        left_out = await commit_work(context, verdict.summary, verdict.keep, outside=outside)
        task = context.task
        current = verdicts.next_item(task, ids)
        handed = [current.item.id] if current else []
        following = verdicts.next_item(task, [id for id in ids if id not in handed])
        if following:
            so_far = [id for id in ids if id in handed or task.items[id].advanced]
            await prove(context, so_far, probed=handed)
            failure = verdicts.failed_commands(context.task, so_far)
        else:
            failure = await _unmet(context, ids)
        if failure:
            raise Invalid(_refusal(failure, left_out, outside=outside))
        if following is None:
            sealed = any(state.awaits_triage for state in context.task.items_now)
            return Result(_SEALED_FAILS if sealed else "Accepted.", verdict=verdict)
        words = f"Accepted. Now build item {following.item.id}: {following.item.title}"
        if not verdicts.next_item(task, set(ids) - {*handed, following.item.id}):
            words += f"\n\n{_LAST_ITEM}"
        return Result(words, drafts=_advance(context, handed))

    facts = {
        "own": ids,
        "builders": builders,
        "reporters": _reporters(context),
        "current": verdicts.next_item(context.task, ids),
        "feedback": feedback(context),
    }
    if isinstance(attempt, OutsideAttemptContext):
        outcome = await run_outside_attempt(attempt, succeed, **facts)
    else:
        outcome = await run_attempt(attempt, "build", [finish_tool(attempt, succeed)], **facts)
    last_words = outcome.summary if outcome.verdict else offered or outcome.ending.offered
    await commit_work(context, last_words, outside=outside)
    failure = claimed(outcome) if outcome.verdict else await _unmet(context, ids)
    if failure and (failing := verdicts.failed_commands(context.task, ids)):
        failure = failure.model_copy(update={"output": failing.output})
    report = StepReport.of(outcome, failure)
    return StepReport(
        last_words, failure, report.drafts + _advance(context, [] if failure else ids)
    )


def _refusal(failure: Failure, left_out: Sequence[str], *, outside: bool) -> str:
    parts = [f"Not accepted. {failure.detail}", failure.output.strip()]
    if left_out:
        way = "make an exception for it in .gitignore" if outside else "name it in `keep`"
        parts.append(
            f"Git ignores these, so no check saw them: {', '.join(left_out)}. "
            f"If one belongs to the result, {way}."
        )
    return "\n\n".join(filter(None, [*parts, "Correct the work, and hand it in again."]))


async def close_attempt(context: GoalContext) -> list[Draft]:
    """End an attempt whose node was skipped or reset. What a builder wrote is kept."""
    return await _cancelled(context, str(context.job.about))


async def _cancelled(context: GoalContext, attempt_id: str) -> list[Draft]:
    job = context.job
    if job.builds and (await context.workspace()).working_copy(context.task.id).exists():
        await commit_as_it_stands(context, "Work of a cancelled attempt")
    return [Draft(AttemptFinished(status="cancelled"), job.task_id, job.node, attempt_id)]


def _reporters(context: GoalContext) -> list[str]:
    """The steps whose word a builder needs: other builders, and advisers who left no document."""
    flow = context.task.flow
    assert flow
    return [
        f"{node}-{step.name}"
        for node, work in flow.work.items()
        for step in work.plan.graph.nodes
        if work.plan.kinds[step.name] in ("builder", "adviser") and not step.produces
    ]


async def _nothing_to_do(context: GoalContext, ids: Collection[str]) -> bool:
    """After a revised check, a flake or a waiver, the work may be right as it is."""
    task = context.task
    if not task.recheck_first:
        return False
    if all(state.waiver is not None for state in task.items.values()):
        return True
    if not (ids and task.last_writer):
        return False
    return not (await _unmet(context, ids) or verdicts.failed_items(context.task, ids))


async def _unmet(context: GoalContext, ids: Collection[str]) -> Failure | None:
    if conflict := await unresolved(context):
        return conflict
    await prove(context, ids)
    task = context.task
    return verdicts.failed_commands(task, ids) or verdicts.nothing_built(task, ids)


def _advance(context: GoalContext, ids: Collection[str]) -> tuple[Draft, ...]:
    task = context.task
    waiting = [id for id, state in task.items.items() if id in ids and not state.advanced]
    itemized = task.plan.acceptance_mode == "itemized"
    return tuple(context.draft(ItemAdvanced(item_id=id)) for id in waiting if itemized)
