"""Tests, one by one: what a run of a suite showed, and what it showed before any work."""

from typing import Literal

from glassfirm.base.frozen import Record

Runner = Literal["pytest", "unittest", "doctest", "node:test", "jest", "vitest", "go", "cargo"]


class TestResult(Record):
    """One test's result in one run."""

    __test__ = False  # or pytest would take it for a test

    id: str
    """The same in every copy and run, and as its runner spells it: `tests/test_a.py::test_b`."""
    runner: Runner
    status: Literal["passed", "failed", "skipped"]
    message: str = ""
    """Why it failed or was skipped, in a few lines."""


class Before(Record):
    """What a command's tests did before any work, which its later runs are held to."""

    passed: tuple[str, ...] = ()
    """The tests that passed. They have to pass again."""
    failed: tuple[str, ...] = ()
    """These failed. Skipping one is no way to make it pass."""
    known: tuple[str, ...] = ()
    """These failed, and may go on failing."""
    strict: bool = False
    """A test that passed and is now gone or skipped fails the command, and is no mere doubt."""
