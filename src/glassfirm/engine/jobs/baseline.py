"""Trying the person's checks, and those of earlier goals, on the folder as the goal found it."""

import asyncio
from collections.abc import Sequence
from textwrap import indent

from glassfirm.acceptance import known
from glassfirm.acceptance.checks import CheckOutcome, shown
from glassfirm.acceptance.goal_checks import still_binding
from glassfirm.base.errors import Invalid
from glassfirm.base.output import clip
from glassfirm.engine.goal_context import GoalContext
from glassfirm.engine.jobs.snapshot import refused
from glassfirm.records.events import Draft
from glassfirm.records.goals import BaselineRun, BaselineStarted, FailuresSettled, GoalFailed
from glassfirm.records.items import Check
from glassfirm.sandbox.programs import declarable
from glassfirm.sandbox.project import FILE_NAME

_MOST_SHOWN = 30


async def baseline(context: GoalContext) -> list[Draft]:
    """Try the checks before any work. After a person's correction, only the new ones."""
    goal, checker = context.goal, await context.checker()
    own, so_far = [each.check for each in goal.checks.own], goal.checks.baseline
    async with checker.repository.scratch(goal.base) as copy:
        has_manifest = await asyncio.to_thread(checker.project_sandbox.has_manifest, copy)
        failure = None if so_far else await checker.project_sandbox.install(copy, context.consent)
    if failure and checker.project_sandbox.project.setup:
        raise Invalid(failure.output)
    if failure and (refusal := await _go_on_without(context, failure.output)):
        return [Draft(GoalFailed(reason=f"{refusal}\n{failure.output}"))]
    tried = {(c.id, c.guard): c for c in so_far.guards if not c.from_goal} if so_far else {}
    untried = tuple(check.command for check in own if (check.id, check.guard) not in tried)
    kept = [] if so_far else await _kept(context, own)
    if untried or kept:
        await context.record(BaselineStarted(commands=untried, earlier=len(kept)))
    so_far = so_far or await still_binding(checker, kept, goal.base)

    ids = {check.id for check in own}
    guards = [check for check in so_far.guards if check.from_goal and check.id not in ids]
    outputs, failures = dict(so_far.outputs), dict(so_far.failures)
    failing = [
        id for id in so_far.failing if any((id, c.guard) in tried for c in own if c.id == id)
    ]
    for check in own:
        if (check.id, check.guard) in tried:
            guards.append(tried[check.id, check.guard])
            continue
        outcome = await checker.run(check, goal.base, "base")
        # A tool that no manifest declares yet, or one that did not install, is the goal's to bring.
        _require_usable(check, outcome, may_lack_tools=bool(failure) or not has_manifest)
        ran = outcome.evidence
        before = known.before(ran, strict=check.guard) if check.guard or not ran.passed else None
        guards.append(check.model_copy(update={"before": before}))
        if not ran.passed:
            failing.append(check.id)
            outputs[check.id], failures[check.id] = shown(ran), known.failed(ran.tests)
    run = BaselineRun(
        guards=tuple(guards),
        failing=tuple(failing),
        dropped=so_far.dropped,
        outputs={id: outputs[id] for id in failing if id in outputs},
        failures={id: failures[id] for id in failing if failures.get(id)},
    )
    return [Draft(run)]


async def ask_about_failures(context: GoalContext) -> list[Draft]:
    """Put unrelated failing tests to the person, before anybody changes code for them."""
    checks = context.goal.checks
    tests = [test for test in checks.failures if test.id in (checks.unrelated or ())]
    ids = tuple(test.id for test in tests)
    kept = (await context.company()).guards.values()
    if set(ids) <= {id for check in kept if check.before for id in check.before.known}:
        return [Draft(FailuresSettled(left=ids))]  # they were left by an earlier goal
    title = "Leave a test that fails already, and looks unrelated to the goal"
    choice = "If left, it may go on failing. Otherwise fixing it is part of the goal."
    if len(tests) > 1:
        choice = "If left, they may go on failing. Otherwise fixing them is part of the goal."
        title = f"Leave {len(tests)} tests that fail already, and look unrelated to the goal"
    lines = [f"{test.id}\n{indent(clip(test.message, 400), '    ')}" for test in tests]
    if len(lines) > _MOST_SHOWN:
        lines[_MOST_SHOWN:] = [f"and {len(lines) - _MOST_SHOWN} more"]
    lines.append(choice)
    answer = await context.ask("failures", ids, title, "\n".join(lines))
    return [Draft(FailuresSettled(left=ids if answer.approve else ()))]


async def _go_on_without(context: GoalContext, output: str) -> str | None:
    detail = (
        f"{output.strip()}\n\nPut that right and resume. Or approve, and the agents start without "
        "the dependencies, as suits a goal that is to repair them."
    )
    title = "Go on although the dependencies do not install"
    return await refused(context, {title: (detail, f"no dependencies in {context.goal.id}")})


async def _kept(context: GoalContext, own: Sequence[Check]) -> list[Check]:
    """The checks of earlier goals, without those that the person has given again."""
    if context.goal.origin and context.goal.origin.output:
        return []  # what goes into a dated folder cannot break the work of earlier goals
    ids = {check.id for check in own}
    return [check for check in (await context.company()).guards.values() if check.id not in ids]


def _require_usable(check: Check, outcome: CheckOutcome, *, may_lack_tools: bool) -> None:
    ran, missing = outcome.evidence, outcome.missing
    if outcome.broken and not (missing and may_lack_tools and declarable(missing)):
        raise Invalid(
            f"The check `{check.command}` cannot run: {outcome.broken}. Correct the check, or "
            f"declare the program in the project's manifest, or name it under setup or mounts in "
            f"{FILE_NAME}.\n{shown(ran)}"
        )
    if check.guard and not ran.passed:
        why = "it stops early, or fails in more than its tests"
        if not ran.tests:
            why = "no test's own result can be read"
        elif not any(test.status == "passed" for test in ran.tests):
            why = "none of its tests passes"
        raise Invalid(
            f"The guard `{check.command}` would guard nothing: it fails already, and {why}. "
            f"Correct it, make it a check, or drop it.\n{shown(ran)}"
        )
