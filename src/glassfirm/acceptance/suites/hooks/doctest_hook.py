"""doctest, where neither pytest nor unittest runs it. A docstring or a text file is one test."""

from __future__ import annotations

import os
import sys
from typing import Any

from .runs import RunLog

_whole: list[RunLog] = []
"""The run of `python -m doctest`. Elsewhere each docstring is a run of its own."""


def install(doctest: Any) -> None:
    original = doctest.DocTestRunner.run

    def run(self: Any, test: Any, *args: Any, **options: Any) -> Any:
        if not test.examples:
            return original(self, test, *args, **options)
        # Taken out meanwhile, so that doctests which an example starts do not count.
        whole = _whole.pop() if _whole else None
        log = whole or RunLog.begin("doctest")
        result = None
        try:
            result = original(self, test, *args, **options)
            return result
        finally:
            if log and result:
                _record(log, test, result)
            if whole:
                _whole.append(whole)
            elif log:
                log.end(0, result is not None)

    doctest.DocTestRunner.run = run


def _record(log: RunLog, test: Any, result: Any) -> None:
    ran = result.attempted - getattr(result, "skipped", 0)
    status = "failed" if result.failed else "passed" if ran > 0 else "skipped"
    message = f"{result.failed} of {ran} examples failed." if result.failed else ""
    log.test(os.path.abspath(test.filename or "."), test.name, status, message)


def main() -> None:
    """In place of `python -m doctest`, whose classes would be new ones that have no hook."""
    import doctest

    log = RunLog.begin("doctest")
    if not log:
        sys.exit(doctest._test())  # type: ignore[attr-defined]
    _whole.append(log)
    try:
        code = doctest._test()  # type: ignore[attr-defined]
    except BaseException:
        log.end(1, False)
        raise
    # It stops at the first file that fails.
    stopped = code and len([word for word in sys.argv[1:] if os.path.isfile(word)]) > 1
    sys.exit(log.end(code, not stopped and not {"-f", "--fail-fast"}.intersection(sys.argv)))
