"""The tests of one run, as a report shows them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from glassfirm.api.report import limits
from glassfirm.base.output import clip
from glassfirm.records.items import CheckRan
from glassfirm.records.suites import TestResult

_ORDER = ("failed", "known", "passed", "skipped")


@dataclass(frozen=True)
class Suite:
    counts: Mapping[str, int]
    """By `failed`, `known`, `passed` and `skipped`, where there are any."""
    failures: Sequence[tuple[TestResult, bool]]
    """As many as there is room for, each with whether it is a known one. Those come last."""
    failures_left_out: int
    others: Mapping[str, str]
    """The tests that were `skipped` and that `passed`, one a line."""


def suite_of(ran: CheckRan, known: Collection[str]) -> Suite:
    """`known` has the ids of the tests that failed before any work, and may go on failing."""
    known = {*known, *ran.excused}
    counts = Counter(
        "known" if test.status == "failed" and test.id in known else test.status
        for test in ran.tests
    )
    failures = [(test, test.id in known) for test in ran.tests if test.status == "failed"]
    failures.sort(key=lambda failure: failure[1])
    others = {}
    for status in ("skipped", "passed"):
        lines = [f"{t.id}  {t.message}".rstrip() for t in ran.tests if t.status == status]
        if lines:
            others[status] = clip("\n".join(lines), limits.DOCUMENT)
    return Suite(
        counts={kind: counts[kind] for kind in _ORDER if counts[kind]},
        failures=failures[: limits.FAILURES],
        failures_left_out=len(failures[limits.FAILURES :]),
        others=others,
    )
