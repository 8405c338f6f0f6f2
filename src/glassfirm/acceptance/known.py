"""Holding a command's tests to what they did before any work."""

import re
from collections.abc import Sequence

from glassfirm.records.items import Check, CheckRan
from glassfirm.records.suites import Before, TestResult

_NAMED = 10


def before(ran: CheckRan) -> Before | None:
    """From a run on the base. Only the failures that it excused are known ones."""
    passed = tuple(test.id for test in ran.tests if test.status == "passed")
    return Before(passed=passed, known=ran.excused) if ran.tests else None


def failed(tests: Sequence[TestResult]) -> tuple[TestResult, ...]:
    return tuple(test for test in tests if test.status == "failed")


def excused(check: Check, tests: Sequence[TestResult], *, on_base: bool) -> tuple[str, ...]:
    """The failures of a suite that ran to its end, if all of them may be put up with.

    On the base, that is all of a guard's, as long as something passes that it can guard.
    """
    failures = tuple(test.id for test in failed(tests))
    if on_base and check.guard:
        return failures if any(test.status == "passed" for test in tests) else ()
    known = check.before.known if check.before else ()
    return failures if set(failures) <= set(known) else ()


def doubt(check: Check, ran: CheckRan) -> str | None:
    """Why a run that passed may show less than it did before."""
    passed = {test.id for test in ran.tests if test.status == "passed"}
    if lost := [id for id in (check.before.passed if check.before else ()) if id not in passed]:
        return f"These tests passed before, and are now gone or skipped: {named(lost)}."
    if ran.excused and not check.guard and re.search(r"(test|jest).*&&", check.command, re.DOTALL):
        return "Known failures ended the command early, so what follows its && has not run."
    return None


def named(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _NAMED} more" if len(ids) > _NAMED else ""
    return ", ".join(ids[:_NAMED]) + more
