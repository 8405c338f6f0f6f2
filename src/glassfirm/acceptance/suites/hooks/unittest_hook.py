"""Listens to the result that unittest's outermost suite is run with, whatever the runner."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .runs import RunLog
from .watch import tell

__unittest = True  # unittest leaves such a module out of its tracebacks

_STATUS = {
    "addSuccess": "passed",
    "addError": "failed",
    "addFailure": "failed",
    "addUnexpectedSuccess": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def install(unittest: Any) -> None:
    run_program, run_suite = unittest.TestProgram.__init__, unittest.TestSuite.run
    waiting: list[_Listener] = []

    def program(self: Any, *args: Any, **options: Any) -> None:
        run = RunLog.begin("unittest")
        if not run:
            run_program(self, *args, **options)
            return
        listener = _Listener(run)
        waiting.append(listener)
        try:
            run_program(self, *args, **options)
        except SystemExit as stop:
            code = stop.code or 0
            if code == 0 and not listener.complete:
                tell("endings", "raised", stop, "exited with 0", True)
            if run.end(int(code != 0), code in (0, 1) and listener.complete) == 0:
                stop.code = 0
            raise
        except BaseException:
            run.end(1, False)
            raise
        else:
            run.end(0, listener.complete)
        finally:
            waiting.clear()

    def suite(self: Any, result: Any, *args: Any, **options: Any) -> Any:
        run = None if waiting else RunLog.begin("unittest")
        if not (waiting or run):
            return run_suite(self, result, *args, **options)
        listener = _Listener(run) if run else waiting.pop()
        listener.attach(self, result)
        ended = False
        try:
            returned = run_suite(self, result, *args, **options)
            ended = True
            return returned
        finally:
            listener.detach(result, ended)
            if run:
                run.end(0, listener.complete)
            else:
                waiting.append(listener)

    unittest.TestProgram.__init__, unittest.TestSuite.run = program, suite


class _Listener:
    def __init__(self, run: RunLog) -> None:
        self._run = run
        self._suites: list[bool] = []
        self._unrun: dict[int, tuple[str, str, str]] = {}
        self._current: Any = None
        self._outcome = "passed", ""

    @property
    def complete(self) -> bool:
        return bool(self._suites) and all(self._suites)

    def attach(self, suite: Any, result: Any) -> None:
        self._unrun = {id(test): (*_name(test), test.id()) for test in _tests(suite)}
        for method in ("startTest", "stopTest", *_STATUS):
            if hasattr(result, method):
                self._listen(result, method)

    def detach(self, result: Any, ended: bool) -> None:
        for method in ("startTest", "stopTest", *_STATUS):
            with suppress(AttributeError):
                delattr(result, method)
        self._suites.append(ended and not self._unrun)

    def _listen(self, result: Any, method: str) -> None:
        original = getattr(result, method)

        def heard(test: Any, *args: Any, **options: Any) -> Any:
            # A test that we cannot name stays among the unrun ones.
            with suppress(Exception):
                self._hear(method, test, [*args, *options.values()])
            return original(test, *args, **options)

        setattr(result, method, heard)

    def _hear(self, method: str, test: Any, args: list[Any]) -> None:
        if method == "startTest":
            self._current, self._outcome = test, ("passed", "")
        elif method == "stopTest":
            if test is self._current:
                self._record(test, *self._outcome)
            self._current = None
        elif method == "addSubTest":
            if args[1]:
                self._record(test, "failed", _why(args[1]), args[0].id()[len(test.id()) :])
                self._outcome = "failed", _why(args[1])
        elif method != "addSuccess":
            status = _STATUS[method]
            message = _why(args[0]) if args else "It was expected to fail, and passed."
            if self._current is None:
                self._outside_a_test(test, status, message)
            elif status == "failed" or test is self._current:  # and not a skipped subtest
                self._outcome = self._outcome if self._outcome[0] == "failed" else (status, message)

    def _outside_a_test(self, test: Any, status: str, message: str) -> None:
        """Such as `setUpClass (module.Class)`, which stands for all the tests of that class."""
        step, _, scope = test.id().rstrip(")").partition(" (")
        covered = []
        if step.startswith("setUp"):
            covered = [
                key for key, named in self._unrun.items() if named[2].startswith(f"{scope}.")
            ]
        for key in covered:
            path, name, _ = self._unrun.pop(key)
            self._run.test(path, name, status, message)
        if not covered:
            self._record(test, status, message)

    def _record(self, test: Any, status: str, message: str, subtest: str = "") -> None:
        path, name = (self._unrun.get(id(test)) or _name(test))[:2]
        self._run.test(path, name + subtest, status, message)
        if not subtest:
            self._unrun.pop(id(test), None)


def _tests(suite: Any) -> Iterator[Any]:
    # Not by iterating, which would use up a suite that makes its tests as it goes.
    for test in getattr(suite, "_tests", ()):
        if hasattr(test, "_tests"):
            yield from _tests(test)
        elif hasattr(test, "id"):
            yield test


def _name(test: Any) -> tuple[str, str]:
    """The folder that the test's module is imported from, and the test's id."""
    name, module = test.id(), type(test).__module__
    if module == "unittest.loader":  # it stands for a module that could not be imported
        return os.getcwd(), test._testMethodName
    file = getattr(sys.modules.get(module), "__file__", None)
    if not file or module.partition(".")[0] in ("unittest", "doctest"):
        return os.getcwd(), name
    folder, last = os.path.split(os.path.abspath(file))
    if module == "__main__":
        return folder, name.replace(module, os.path.splitext(last)[0], 1)
    for _ in range(module.count(".") + (last == "__init__.py")):
        folder = os.path.dirname(folder)
    return folder, name


def _why(error: Any) -> str:
    if not isinstance(error, tuple):
        return str(error)
    frames = [f for f in traceback.extract_tb(error[2]) if "/unittest/" not in f.filename]
    said = "".join(traceback.format_exception_only(error[0], error[1]))
    if "Failed to import test module" in said:
        return "\n".join(said.strip().splitlines()[-3:])
    return f"{frames[-1].filename}:{frames[-1].lineno}: {said}" if frames else said
