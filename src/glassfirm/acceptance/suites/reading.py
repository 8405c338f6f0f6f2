"""Reading what the hooks wrote. The command could write there too, so nothing is trusted."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from glassfirm.acceptance.suites.hooks.runs import RESULTS
from glassfirm.base.frozen import Record
from glassfirm.base.output import clip
from glassfirm.base.secrets import Mask
from glassfirm.records.suites import Runner, TestResult
from glassfirm.workspace import confined

MAX_RUNS = 10_000
MAX_BYTES = 64_000_000
"""The most that is read from all of a command's runs together."""
MAX_TESTS = 200_000
MAX_ID = 500
MAX_MESSAGE = 800
MESSAGE_LINES = 12

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}")


@dataclass(frozen=True)
class SuiteReport:
    tests: tuple[TestResult, ...]
    began: bool
    """A runner was seen, though it may have ended before its first result."""
    complete: bool
    """A runner was seen, each one ran to its end, and none failed but for the failed tests."""

    def masked(self, ids: Mask, messages: Mask) -> "SuiteReport":
        """A test's id may hold its parameters, and its message whatever it compared."""
        tests = []
        for test in self.tests:
            id, message = ids(test.id), test.message and messages(test.message)
            same = (id, message) == (test.id, test.message)
            tests.append(test if same else test.model_copy(update={"id": id, "message": message}))
        return replace(self, tests=tuple(tests))

    empty: bool = False
    """A runner was seen that ran no test: it found none, or skipped them all."""
    ended_by: str = ""
    """Where and how the code under test ended a process of the check, or hid its failure, as in
    `double.py:3 called os._exit(0)`. Failing that, the runner that never reported its end, which
    may also have crashed: so this says something new only of a command that exits with 0."""
    peeked: str = ""
    """Where the code under test looked into $CHECKS unasked: `a.py:2 opened $CHECKS/check.py`."""


class _Start(Record):
    runner: Runner


class _Test(Record):
    path: str
    """The file or folder that the name is relative to."""
    joint: str
    """What the runner puts between the path and the name."""
    name: str
    status: Literal["passed", "failed", "skipped"]
    message: str


class _End(Record):
    complete: bool
    rerun: bool = False
    """Its results replace earlier ones, as with `pytest --last-failed`."""
    cut_short: bool = False


def read_runs(folder: Path, places: Mapping[str, str]) -> SuiteReport:
    """`places` says what to call which folder."""
    try:
        with confined.parent_of(folder, f"{RESULTS}/.") as (opened, _), os.scandir(opened) as found:
            names = sorted(entry.name for entry, _ in zip(found, range(MAX_RUNS + 1), strict=False))
    except OSError:
        return SuiteReport((), began=False, complete=False)
    complete = 0 < len(names) <= MAX_RUNS
    tests: dict[str, TestResult] = {}
    repeats: Counter[str] = Counter()
    runners: set[Runner] = set()
    ended_by = ""
    room, lines_left = MAX_BYTES, MAX_TESTS
    for name in names[:MAX_RUNS]:
        try:
            data = confined.read(folder, f"{RESULTS}/{name}", room)
        except (OSError, ValueError):
            complete = False
            continue
        room -= len(data)
        lines = data.rstrip(b"\n").split(b"\n", lines_left + 1)
        lines_left = max(lines_left - max(len(lines) - 2, 0), 0)
        runner, results, end = _run(lines, places)
        if runner:
            runners.add(runner)
            if end.cut_short and not ended_by:
                ended_by = f"{runner} was ended before it reported the end of its tests"
        complete = complete and end.complete
        for result in results:
            id = result.id
            while id in tests and not end.rerun:
                repeats[result.id] += 1
                id = f"{result.id} #{repeats[result.id] + 1}"
            tests[id] = result.model_copy(update={"id": id})
    empty = runners - {test.runner for test in tests.values() if test.status != "skipped"}
    return SuiteReport(
        tuple(tests.values()),
        began=bool(names),
        complete=complete,
        empty=bool(empty),
        ended_by=ended_by,
    )


def plain(text: str, places: Mapping[str, str]) -> str:
    """A text of the command's, made short and printable, with the folders called by their names."""
    return _message(text, places).encode(errors="backslashreplace").decode()


def _run(
    lines: list[bytes], places: Mapping[str, str]
) -> tuple[Runner | None, list[TestResult], _End]:
    unfinished = _End(complete=False)
    try:
        runner = _Start.model_validate_json(lines[0]).runner
    except ValidationError:
        return None, [], unfinished
    try:
        end, body = _End.model_validate_json(lines[-1]), lines[1:-1]
    except ValidationError:
        # A last part of several lines is what was left unread at the limit.
        end, body = _End(complete=False, cut_short=b"\n" not in lines[-1]), lines[1:]
    results = []
    for line in body:
        try:
            test = _Test.model_validate_json(line)
        except ValidationError:
            end = _End(complete=False, cut_short=end.cut_short)
            continue
        id, message = _id(test, places), _message(test.message, places)
        results.append(TestResult(id=id, runner=runner, status=test.status, message=message))
    return runner, results, end


def _id(test: _Test, places: Mapping[str, str]) -> str:
    path = _relative(f"{test.path}/", places).rstrip("/")
    name = _ADDRESS.sub("", _relative(test.name, places))
    id = test.joint.join(part for part in (path, name) if part) or "."
    id = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], id.replace("\n", "\\n"))
    if len(id) > MAX_ID:
        return f"{id[: MAX_ID - 15]}...{hashlib.sha256(id.encode()).hexdigest()[:12]}"
    return id


def _message(text: str, places: Mapping[str, str]) -> str:
    text = _CONTROL.sub("", _COLOUR.sub("", _relative(text, places)))
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    return clip("\n".join(lines[:MESSAGE_LINES]).strip(), MAX_MESSAGE)


def _relative(text: str, places: Mapping[str, str]) -> str:
    for path in sorted(places, key=len, reverse=True):
        if path in text:
            name = places[path]
            text = text.replace(f"file://{path}/", f"{path}/")
            text = text.replace(f"{path}/", f"{name}/" if name else "").replace(path, name or ".")
    return text
