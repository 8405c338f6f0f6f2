"""The checks that bind a whole goal: the person's own, and those of earlier goals."""

from collections.abc import Sequence

from glassfirm.acceptance import known
from glassfirm.acceptance.checks import Checker
from glassfirm.acceptance.prover import Claim
from glassfirm.records.goals import BaselineRun, GuardsRun
from glassfirm.records.items import Check, ItemChecked
from glassfirm.state.goal import GoalState


async def still_binding(checker: Checker, kept: Sequence[Check], base: str) -> BaselineRun:
    """Of an earlier goal's check, only what still passes binds this goal."""
    checks = [check.model_copy(update={"guard": True, "before": None}) for check in kept]
    outcomes = await checker.by_id(checks, base, "base")
    passing = [check for check in checks if outcomes[check.id].evidence.passed]
    twins = await checker.by_id((check.twin for check in passing), base, "base")
    guards = []
    for check in passing:
        if check.id in twins and not twins[check.id].evidence.passed:
            check = check.model_copy(update={"sealed_command": None, "sealed_files": ()})
        guards.append(
            check.model_copy(update={"before": known.before(outcomes[check.id].evidence)})
        )
    dropped = tuple(check.title for check in checks if not outcomes[check.id].evidence.passed)
    return BaselineRun(guards=tuple(guards), failing=(), dropped=dropped)


def goal_claim(goal: GoalState, check: Check) -> Claim:
    """An earlier goal's check was repeated in its day, and so was one that is a task's item."""
    as_item = any(state.at(goal.commit).check for state in goal.items_running(check))
    return Claim(
        check,
        guard=not (goal.checks.fails_at_start(check) or check.id in goal.checks.revised),
        repeat=not (check.from_goal or as_item),
    )


def guards_run(commit: str, results: Sequence[ItemChecked]) -> GuardsRun:
    return GuardsRun(
        commit=commit,
        failing={each.item_id: each.output for each in results if not each.passed},
        judged=tuple(each.item_id for each in results if each.doubt),
        grounds={each.item_id: each.grounds for each in results},
        sealed_outputs={e.item_id: e.sealed_output for e in results if e.sealed_output is not None},
    )


def told_to_person(check: Check, run: GuardsRun) -> str:
    """How a check fails, sealed or not."""
    if check.id in run.sealed_outputs:
        return f"{check.title} (sealed)\n$ {check.sealed_command}\n{run.sealed_outputs[check.id]}"
    return f"{check.title}\n$ {check.command}\n{run.failing[check.id]}"
