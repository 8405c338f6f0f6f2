"""A builder's attempt. Whatever it says of its work, the checks decide."""

from collections.abc import Collection

from glassfirm.acceptance import verdicts
from glassfirm.agents.tools.tool import Result, Verdict
from glassfirm.engine.attempts import attempt, outside_attempt
from glassfirm.engine.context import Context, Parked
from glassfirm.engine.jobs.proving import prove, task_builders, unresolved
from glassfirm.engine.jobs.report import Report, claimed, feedback
from glassfirm.engine.outside import OutsideSeat
from glassfirm.engine.seat import Seat
from glassfirm.engine.toolbox import finish_tool
from glassfirm.errors import Invalid
from glassfirm.graph.routing import Failure
from glassfirm.records.events import Draft
from glassfirm.records.tasks import Committed, ItemAdvanced
from glassfirm.records.transcript import AttemptFinished


async def build(seat: Seat) -> Report:
    context = seat.context
    begun = context.state.attempts.open.get(seat.id)
    if begun and begun.start.outside != (seat.name if isinstance(seat, OutsideSeat) else None):
        # A person has chosen another builder, which cannot take up this one's conversation.
        await context.append(await _cancelled(context, seat.id))
        raise Parked
    builders = task_builders(context)
    ids = verdicts.binding(context.task, [context.job.node or ""], builders)
    if not begun and await _nothing_to_do(context, ids):
        return Report("Nothing was left to build.", drafts=_advance(context, ids))

    async def succeed(verdict: Verdict) -> Result:
        await _commit(context, verdict.summary)
        task = context.task
        current = verdicts.next_item(task, ids)
        handed = [current.item.id] if current else []
        following = verdicts.next_item(task, [id for id in ids if id not in handed])
        if following:
            so_far = [id for id in ids if id in handed or task.items[id].advanced]
            await prove(context, so_far, probed=handed)
            failure = verdicts.failed_commands(context.task, so_far)
        else:
            failure = await _wanting(context, ids)
        if failure:
            why = f"{failure.detail}\n\n{failure.output}".strip()
            raise Invalid(f"Not accepted. {why}\n\nCorrect the work, and hand it in again.")
        if following is None:
            return Result("Accepted.", verdict=verdict)
        words = f"Accepted. Now build item {following.item.id}: {following.item.title}"
        return Result(words, drafts=_advance(context, handed))

    facts = {
        "own": ids,
        "builders": builders,
        "reporters": _reporters(context),
        "current": verdicts.next_item(context.task, ids),
        "feedback": feedback(context),
    }
    if isinstance(seat, OutsideSeat):
        outcome = await outside_attempt(seat, succeed, **facts)
    else:
        outcome = await attempt(seat, "build", [finish_tool(seat, succeed)], **facts)
    await _commit(context, outcome.summary)
    failure = claimed(outcome) if outcome.verdict else await _wanting(context, ids)
    if failure and (failing := verdicts.failed_commands(context.task, ids)):
        failure = failure.model_copy(update={"output": failing.output})
    report = Report.of(outcome, failure)
    return Report(
        report.summary, failure, report.drafts + _advance(context, [] if failure else ids)
    )


async def close_attempt(context: Context) -> list[Draft]:
    """End an attempt whose node was skipped or reset. What a builder wrote is kept."""
    return await _cancelled(context, str(context.job.about))


async def _cancelled(context: Context, attempt_id: str) -> list[Draft]:
    job = context.job
    if job.builds and (await context.workshop()).working_copy(context.task.id).exists():
        await _commit(context, "Work of a cancelled attempt")
    return [Draft(AttemptFinished(status="cancelled"), job.task_id, job.node, attempt_id)]


def _reporters(context: Context) -> list[str]:
    """The steps whose word a builder needs: other builders, and advisers who left no document."""
    flow = context.task.flow
    assert flow
    return [
        f"{node}-{step.name}"
        for node, work in flow.work.items()
        for step in work.plan.graph.nodes
        if work.plan.kinds[step.name] in ("builder", "adviser") and not step.produces
    ]


async def _nothing_to_do(context: Context, ids: Collection[str]) -> bool:
    """After a revised check, a flake or a waiver, the work may be right as it is."""
    task = context.task
    if not task.reprieved:
        return False
    if all(state.waiver is not None for state in task.items.values()):
        return True
    if not (ids and task.last_writer):
        return False
    return not (await _wanting(context, ids) or verdicts.failed_items(context.task, ids))


async def _wanting(context: Context, ids: Collection[str]) -> Failure | None:
    if conflict := await unresolved(context):
        return conflict
    await prove(context, ids)
    task = context.task
    return verdicts.failed_commands(task, ids) or verdicts.nothing_built(task, ids)


async def _commit(context: Context, summary: str) -> None:
    task, shop = context.task, await context.workshop()
    message = f"{task.plan.title}\n\n{summary}".replace("\0", "")
    commit = await shop.repository.commit(shop.working_copy(task.id), task.commit, message)
    if commit != task.commit:
        paths = tuple(change.path for change in await shop.repository.changes(task.commit, commit))
        await context.record(Committed(commit=commit, paths=paths))


def _advance(context: Context, ids: Collection[str]) -> tuple[Draft, ...]:
    task = context.task
    waiting = [id for id, state in task.items.items() if id in ids and not state.advanced]
    itemized = task.plan.acceptance_mode == "itemized"
    return tuple(context.draft(ItemAdvanced(item_id=id)) for id in waiting if itemized)
