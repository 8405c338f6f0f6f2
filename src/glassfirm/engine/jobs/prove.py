"""Getting the engine's verdicts on a task's commands into the journal."""

from collections.abc import Collection

from glassfirm.acceptance.checks import as_check
from glassfirm.acceptance.prover import Claim, Prover
from glassfirm.engine.goal_context import GoalContext
from glassfirm.graph.routing import Failure
from glassfirm.graph.shape import OrgGraph
from glassfirm.planning.tasks import builders
from glassfirm.records.items import Purpose
from glassfirm.records.tasks import MERGE_CONFLICT, SUBTASKS_INCOMPLETE
from glassfirm.state.goal import GoalState
from glassfirm.workspace.secrets import harm_to_secrets


async def prove(
    context: GoalContext, ids: Collection[str], probed: Collection[str] | None = None
) -> None:
    """Check these items at the task's commit, unless that commit has their verdict already.

    `probed` (by default all) are also held against the grounds. The others keep those they had.
    """
    task, claims = context.task, []
    for state in task.items_now:
        item, known = state.item, state.check
        probe = probed is None or item.id in probed or task.items[item.id].fails_a_ground
        settled = known and ((known.probed and known.grounds) or not known.passed or not probe)
        if item.id in ids and item.command and task.acceptance and not settled:
            check = as_check(item, task.acceptance)
            claims.append(Claim(check, item.guard, probe, failures=state.failures))
    if not claims:
        return
    drafts = []
    for checked in await (await prover(context, task.merged, task.commit, "item")).prove(claims):
        if checked.passed and not checked.probed and (last := task.items[checked.item_id].check):
            checked = checked.model_copy(update={"doubt": last.doubt, "grounds": last.grounds})
        drafts.append(context.draft(checked))

    def unrevised(goal: GoalState) -> bool:
        now = goal.tasks.get(task.id)
        return now is not None and now.acceptance == task.acceptance

    await context.append(drafts, unrevised)


async def prover(context: GoalContext, since: str, commit: str, purpose: Purpose) -> Prover:
    seconds = context.services.settings.steady_seconds
    return Prover(await context.checker(), since, commit, purpose, seconds)


async def unresolved(context: GoalContext) -> Failure | None:
    task, workspace = context.task, await context.workspace()
    repository, mask = workspace.repository, workspace.project_sandbox.secrets
    if harm := await harm_to_secrets(repository, context.goal, task.merged, task.commit, mask):
        return Failure(reason=SUBTASKS_INCOMPLETE, detail=harm)
    paths = await repository.unresolved(task.commit, task.conflicts) if task.conflicts else ()
    return conflict(paths) if paths else None


def conflict(paths: Collection[str]) -> Failure:
    return Failure(
        reason=MERGE_CONFLICT,
        detail=f"Another task changed {', '.join(paths)} too. Both versions are now in the working "
        "copy: combine them so that both tasks work, and remove the conflict markers.",
    )


def task_builders(context: GoalContext) -> list[str]:
    """The org nodes that write files: by their work graph, or by their role until they have one."""
    flow = context.task.flow
    assert flow and isinstance(flow.org.graph, OrgGraph)
    by_role = builders(flow.org.graph, context.library)
    return [
        node
        for node in flow.org.nodes
        if (
            "builder" in flow.work[node].plan.kinds.values()
            if node in flow.work
            else node in by_role
        )
    ]
