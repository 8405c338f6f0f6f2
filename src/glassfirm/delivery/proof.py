"""Running checks on what a folder or a branch would really hold."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from glassfirm.acceptance.checks import shown
from glassfirm.acceptance.verdicts import proven_checks
from glassfirm.delivery.changes import commit_of
from glassfirm.delivery.context import DeliveryContext
from glassfirm.records.deliveries import MergedCheck
from glassfirm.records.items import Check
from glassfirm.state.goal import GoalState
from glassfirm.workspace.trees import Tree


class Binding(NamedTuple):
    task_id: str | None
    check: Check
    own: bool
    """It is part of this goal's proof. Another goal's check only has to stay as good as it is."""


def binding_checks(goal: GoalState, kept: Iterable[Check]) -> list[Binding]:
    """The goal's own checks, and those that the company keeps, also from goals since it began."""
    found = [Binding(task.id, check, True) for task, check in proven_checks(goal.tasks.values())]
    found += [
        Binding(None, check, True)
        for check in goal.guards
        if not check.from_goal or check.id in goal.checks.revised
    ]
    tried = {check.id: check for check in goal.checks.earlier}
    given_up = {*goal.checks.retired, *goal.checks.revised}
    found += [
        Binding(None, tried.get(check.id, check), False)
        for check in kept
        if check.from_goal != goal.id and check.id not in given_up and not goal.waived(check)
    ]
    once: dict[str, Binding] = {}
    for each in found:
        once.setdefault(each.check.lasting(None).id, each)
    return list(once.values())


async def run_checks(
    context: DeliveryContext, checks: Sequence[Binding], commit: str, before: Tree
) -> list[MergedCheck]:
    """Run each, and its sealed twin. Another goal's that fails `before` too is left out."""
    git, results, unmerged = await context.destination.repository.git(), [], None
    for task_id, check, own in checks:
        result = MergedCheck(task_id=task_id, title=check.title, command=check.command, passed=True)
        for form in check.with_twin:
            ran = await context.run_check(task_id, form, commit, "merged")
            if not ran.passed:
                failure = {"command": form.command, "output": shown(ran, form), "passed": False}
                result = result.model_copy(update=failure | {"sealed": form.sealed})
                break
        if not (result.passed or own):
            unmerged = unmerged or await commit_of(git, before, "As it is")
            if not (await context.run_check(task_id, form, unmerged, "unmerged")).passed:
                continue
        results.append(result)
    return results


def failing(checks: Collection[MergedCheck]) -> list[str]:
    """Their titles."""
    return [check.title for check in checks if not check.passed]
