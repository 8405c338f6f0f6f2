"""Writing, revising and vetting a task's acceptance items."""

from glassfirm.acceptance.checks import shown
from glassfirm.acceptance.document import revision_diff
from glassfirm.acceptance.submission import Submission, take, weakenings
from glassfirm.agents.tools.tool import Result, Tool, Verdict
from glassfirm.engine.attempts import Outcome, attempt, seat_for
from glassfirm.engine.context import Context
from glassfirm.engine.jobs.proving import task_builders
from glassfirm.engine.jobs.report import Report, claimed, feedback, work_run
from glassfirm.engine.seat import Seat
from glassfirm.engine.toolbox import SUBMIT_TRIES
from glassfirm.errors import Invalid
from glassfirm.graph.routing import Failure
from glassfirm.records.events import Draft
from glassfirm.records.items import Item, ItemsSet
from glassfirm.records.tasks import TaskBlocked


async def benchmark(seat: Seat) -> Report:
    """goal-benchmark as a step of a work graph."""
    context = seat.context
    first_time = work_run(context).nodes[context.job.step or ""].opened == 1
    if context.task.acceptance and first_time and seat.id not in context.state.attempts.open:
        return Report("The items were given.")
    outcome = await _write(seat, feedback(context))
    return Report.of(outcome, claimed(outcome))


async def supply(context: Context) -> list[Draft]:
    """goal-benchmark at the engine's call: when nobody wrote items, or a check is disputed."""
    task = context.task
    complaints = [task.defect] if task.defect else []
    outcome = await _write(seat_for(context, "goal-benchmark"), complaints)
    if outcome.verdict:
        return outcome.drafts()
    return [*outcome.drafts(), context.draft(TaskBlocked(reason=outcome.complaint))]


async def vet(context: Context) -> list[Draft]:
    """After a person's edit, whatever passes on the base is a guard, and nothing else is."""
    task = context.task
    assert task.acceptance
    outcomes = await (await context.checker()).on_base(task.acceptance, task.base)
    items = [
        item.model_copy(update={"guard": outcomes[item.id].evidence.passed})
        if item.command
        else item
        for item in task.acceptance.items
    ]
    if all(item.guard for item in items):
        id = next(id for id in (f"task-{n}" for n in range(1, 99)) if id not in task.items)
        items.append(Item(id=id, title=task.plan.title, pass_condition=task.plan.description))
    vetted = task.acceptance.model_copy(update={"items": tuple(items)})
    on_base = {id: shown(outcome.evidence) for id, outcome in outcomes.items()}
    diff = revision_diff(task.acceptance, vetted)
    return [context.draft(ItemsSet(acceptance=vetted, diff=diff, on_base=on_base))]


async def _write(seat: Seat, complaints: list[Failure]) -> Outcome:
    context = seat.context
    builders = task_builders(context)
    warned: set[str] = set()

    async def submit(call: Submission) -> Result:
        task = context.task
        acceptance = take(call, task.acceptance, builders)
        diff = revision_diff(task.acceptance, acceptance)
        weaker = ", and ".join(weakenings(task.acceptance, acceptance)) if task.acceptance else ""
        about = (task.id, diff)
        insisted = (
            weaker in warned or context.goal.request_id("revision", about) in context.goal.requests
        )
        if weaker and not insisted:
            warned.add(weaker)
            raise Invalid(f"This {weaker}. Keep that, or submit it again to ask the person.")
        on_base = await (await context.checker()).vet(acceptance, task.base)
        if weaker:
            title = f"Accept a revision that {weaker}"
            await context.require("revision", about, title, diff, attempt_id=seat.id)
        revised = seat.draft(ItemsSet(acceptance=acceptance, diff=diff, on_base=on_base))
        titles = "; ".join(item.title for item in acceptance.items)
        return Result("Accepted.", diff=diff or None, drafts=(revised,), verdict=Verdict(titles))

    tool = Tool(
        "submit_acceptance", "Submit all the items.", Submission, submit, tries=SUBMIT_TRIES
    )
    return await attempt(seat, "items", [tool], feedback=complaints, builders=builders)
