"""Stands in for `go test`: runs it with `-json`, and prints what it would have without."""

from __future__ import annotations

import json
import os
import re
import sys
from dataclasses import dataclass, field
from typing import Any

from .programs import Program, become, show
from .runs import RunLog

_STATUS = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FRAME = re.compile(r"=== (RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS) ")
_VERDICT = re.compile(r" *--- (PASS|FAIL|SKIP): ")
_LOGGED = re.compile(r" {4,}\S+\.go:\d+: ")


@dataclass
class _Package:
    output: list[tuple[str, str]] = field(default_factory=list)
    """Each line, after the name of the test that it belongs to."""
    running: dict[str, list[str]] = field(default_factory=dict)
    with_verdict: set[str] = field(default_factory=set)
    any_failed: bool = False
    result: str = ""


def main(go: str, args: list[str]) -> None:
    at = _after_folder(args, 0)
    flags = _flags([*os.environ.get("GOFLAGS", "").split(), *args])
    runs_none = any(flags.get(name) for name in ("c", "n", "h", "help", "list"))
    run = RunLog.begin("go") if args[at : at + 1] == ["test"] and not runs_none else None
    if not run:
        become([go, *args])
    if flags.get("bench") or flags.get("fuzz") or flags.get("json") is False:
        # Their output cannot be told from the events, so these runs go unread.
        program = Program([go, *args])
        for line in program.lines():
            show(line)
        sys.exit(run.end(program.wait(), False))

    at = _after_folder(args, at + 1)
    program = Program([go, *args[:at], "-json", *args[at:]])
    events = _Events(run, flags, args[at:])
    for line in program.lines():
        events.hear(line)
    code = program.wait()
    complete = events.finish(code) and code <= 1 and not (flags.get("failfast") and run.failed)
    sys.exit(run.end(code, complete))


def _after_folder(args: list[str], at: int) -> int:
    """`-C folder` has to be the first flag."""
    word = args[at] if at < len(args) else ""
    if word in ("-C", "--C"):
        return at + 2
    return at + 1 if word.startswith(("-C=", "--C=")) else at


def _flags(words: list[str]) -> dict[str, bool]:
    flags = {}
    for word in words:
        if word in ("-args", "--args"):
            break
        if word.startswith("-"):
            name, _, value = word.lstrip("-").removeprefix("test.").partition("=")
            flags[name] = value not in ("false", "0")
    return flags


def _names_packages(args: list[str]) -> bool:
    """Without any, `go test` also shows the output of a package that passes."""
    switches = r"--?(v|x|a|short|race|msan|asan|cover|failfast|fullpath|trimpath|benchmem|work)"
    is_value = False
    for word in args:
        if word in ("-args", "--args"):
            break
        if not word.startswith("-") and not is_value:
            return True
        is_value = word.startswith("-") and "=" not in word and not re.fullmatch(switches, word)
    return False


class _Events:
    def __init__(self, run: RunLog, flags: dict[str, bool], args: list[str]) -> None:
        self._run = run
        self._raw, self._verbose = flags.get("json"), flags.get("v")
        self._listed = _names_packages(args)
        self._packages: dict[str, _Package] = {}
        self._built: dict[str, str] = {}
        self._complete = True
        self._in_order = False

    def hear(self, line: str) -> None:
        try:
            event = json.loads(line)
            action = event["Action"]
        except (ValueError, KeyError, TypeError, RecursionError):
            # Before Go 1.24, a package that does not build is reported in plain text.
            if unbuilt := re.match(r"FAIL\t(\S+) \[(build|setup) failed\]", line):
                self._run.test("", unbuilt[1], "failed", line)
                self._complete = False
            show(line)
            return
        if self._raw:
            show(line)
        if action == "build-output":
            name = event.get("ImportPath", "")
            self._built[name] = self._built.get(name, "") + event["Output"]
            if not self._raw:
                show(event["Output"], error=True)
        elif "Package" in event:
            self._in_package(event, self._packages.setdefault(event["Package"], _Package()))
        # Packages run side by side. Since Go 1.20 they start in the order in which they are shown.
        self._in_order = self._in_order or action == "start"
        while self._in_order and self._packages and next(iter(self._packages.values())).result:
            self._show(self._packages.pop(next(iter(self._packages))))

    def finish(self, code: int) -> bool:
        for name in self._packages if self._in_order else sorted(self._packages):
            self._show(self._packages[name])
        if code == 1 and self._listed and self._run.failed and not self._raw:
            show("FAIL\n")
        ended = all(package.result for package in self._packages.values())
        self._run.cut_short = self._run.cut_short or (code == 0 and not ended)
        return self._complete and ended

    def _in_package(self, event: Any, package: _Package) -> None:
        action, test, name = event["Action"], event.get("Test", ""), event["Package"]
        if action == "run":
            package.running[test] = []
        elif action == "output":
            text = event["Output"]
            package.output.append((test, text))
            if _VERDICT.match(text):
                package.with_verdict.add(test)
            elif test in package.running and not _FRAME.match(text):
                package.running[test].append(text)
        elif action in _STATUS and test:
            if test not in package.with_verdict:
                action = "fail"  # before Go 1.20, a test that ends the process gets its status
            said = "".join(line.removeprefix("    ") for line in package.running.pop(test, []))
            package.any_failed = package.any_failed or action == "fail"
            self._run.test("", f"{name}::{test}", _STATUS[action], said)
        elif action in _STATUS:
            package.result = action
            for unfinished, lines in package.running.items():
                self._run.test("", f"{name}::{unfinished}", "failed", "".join(lines))
            own = [text for test, text in package.output if not test]
            if action == "fail" and not (package.any_failed or package.running):
                built = self._built.get(event.get("FailedBuild", ""), "")
                self._run.test("", name, "failed", built + "".join(own))
            if package.running or not _reached_its_end(package, own):
                self._complete = False
                self._run.cut_short = self._run.cut_short or action != "fail"

    def _show(self, package: _Package) -> None:
        if self._raw:
            return
        if self._verbose:
            show("".join(_nested(package.output, verbose=True)))
        elif self._listed and package.result in ("pass", "skip"):
            show("".join(text for _, text in package.output[-1:]))
        else:
            show("".join(_nested(package.output, verbose=False)))


def _reached_its_end(package: _Package, own: list[str]) -> bool:
    """A test binary's last word is PASS or FAIL. Go says `ok` for any that exits with 0."""
    if package.result == "fail":
        return package.any_failed and "FAIL\n" in own
    had_tests = any(text.startswith("ok  \t") for text in own)
    return not had_tests or any(text.endswith("PASS\n") for text in own)


def _nested(output: list[tuple[str, str]], *, verbose: bool) -> list[str]:
    """The lines in Go's plain order, where a subtest's verdict is indented under its parent's.

    Unless `verbose`, only failed tests have one, and what they logged comes after it.
    """
    shown: list[str] = []
    held: dict[str, list[str]] = {}
    started = {test for test, _ in output}
    logging = False
    for test, text in output:
        verdict = _VERDICT.match(text) if test else None
        logging = bool(test and (_LOGGED.match(text) or (logging and text.startswith(" " * 8))))
        if verdict:
            lines = [text.lstrip(" "), *held.pop(test, [])]
            if not verbose and verdict[1] != "FAIL":
                continue
            parent = test.rpartition("/")[0]
            while parent and parent not in started:
                parent = parent.rpartition("/")[0]
            if parent and not text.startswith(" "):
                held.setdefault(parent, []).extend(f"    {line}" for line in lines)
            else:
                indent = text[: text.index("-")]  # before Go 1.20, it is indented already
                shown += [indent + line for line in lines]
        elif logging and not verbose:
            held.setdefault(test, []).append(text)
        elif verbose or not _FRAME.match(text):
            shown.append(text)
    return shown + [line for lines in held.values() for line in lines]
