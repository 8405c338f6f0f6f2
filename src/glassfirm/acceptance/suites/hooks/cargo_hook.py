"""Stands in for `cargo test`, and reads its text: stable Rust has no other form of results."""

from __future__ import annotations

import json
import os
import re
import sys
from pathlib import Path

from .programs import Program, become, show
from .runs import RunLog

_STATUS = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_COLOUR = re.compile(r"\x1b(\[[0-9;]*m|\(B)")
_TARGET = re.compile(r" {3,5}(?:Running (?:.* \((.+)\)|`(.+)`)|Doc-tests (\S+))$")
_PROGRESS = re.compile(r"(?=.{12} ) +[A-Z][a-z-]+ |warning: `.*` \(.*\) generated \d+ warning")
_ERROR = re.compile(r"error: (\w*test failed|\d+ targets? failed)")
_TEST = re.compile(r"test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (.*)$")
_VERDICT = re.compile(r"(ok|FAILED|ignored)(?:, (.*))?$")
_SUMMARY = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) meas")
_DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)$")
_DOTS_IN_A_ROW = 87


def main(cargo: str, args: list[str]) -> None:
    split = args.index("--") if "--" in args else len(args)
    own, harness = args[:split], args[split:]
    at = 0
    while at < len(own) and own[at].startswith(("-", "+")):
        at += 2 if own[at] in ("--color", "--config", "-C", "-Z") else 1
    is_test = own[at : at + 1] in (["test"], ["t"])
    runs_none = {"--no-run", "--list", "--help", "-h"}.intersection(args)
    run = RunLog.begin("cargo") if is_test and not runs_none else None
    if not run:
        become([cargo, *args])

    # Quiet output names no tests, so we ask for the usual output and shorten it ourselves.
    quiet = ("-q", "--quiet", "--format=terse")
    if "--format" in harness[:-1]:
        at = harness.index("--format")
        harness[at : at + 2] = [f"--format={harness[at + 1]}"]
    output = _Output(run, any(w in quiet for w in own), any(w in quiet for w in own + harness))
    own, harness = ([word for word in words if word not in quiet] for words in (own, harness))
    if not any(word.startswith("--message-format") for word in own):
        own.append("--message-format=json-render-diagnostics")  # says which file each binary is of
        output.hides_json = True
    if run.go_on and "--no-fail-fast" not in own:
        own.append("--no-fail-fast")
    program = Program([cargo, *own, *harness], with_errors=True)
    for line in program.lines():
        output.hear(line)
    code = program.wait()
    complete = output.finish(code) and (code == 0 or "--no-fail-fast" in own)
    sys.exit(run.end(code, complete))


class _Block:
    """What one test binary printed, from `running 3 tests` to `test result`."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.statuses: dict[str, str] = {}
        self.said: dict[str, list[str]] = {}
        self.past_tests = False
        self._name = ""
        self._listing = False

    def hear(self, line: str) -> str | None:
        """Returns the name of the test whose verdict this line gives, if it does."""
        if line in ("failures:", "successes:"):
            self.past_tests, self._listing, self._name = True, line == "failures:", ""
        elif self.past_tests:
            if heading := re.match(r"---- (.+) stdout ----$", line):
                self._name, self._listing = heading[1], False
            elif self._listing and line[4:] in self.statuses:
                self.statuses[line[4:]] = "failed"
            elif self._name and not line.startswith("note: run with `RUST_BACKTRACE"):
                self.said.setdefault(self._name, []).append(line)
        else:
            # With --nocapture, what a test prints can come between its name and its verdict.
            if test := _TEST.search(line):
                self._name, line = test[1], test[2]
                self.statuses[self._name] = ""
            if self._name and (verdict := _VERDICT.match(line)):
                name, self._name = self._name, ""
                self.statuses[name], self.said[name] = _STATUS[verdict[1]], [verdict[2] or ""]
                return name if test else None
        return None


class _Output:
    def __init__(self, run: RunLog, no_progress: bool, dots: bool) -> None:
        self.hides_json = False
        self._run, self._no_progress, self._dots = run, no_progress, dots
        self._sources: dict[str, str] = {}
        self._building = True
        self._from_cargo = True
        self._errors: list[str] = []
        self._source = ""
        self._block: _Block | None = None
        self._column = 0
        self._target_failed = False
        self._complete = True

    def hear(self, raw: str) -> None:
        line = _COLOUR.sub("", raw).rstrip("\r\n")
        if self._building and line.startswith('{"reason":'):
            self._artifact(line)
            if not self.hides_json:
                show(raw)
            return
        # Both streams come through one pipe, to keep their order, and are parted again here.
        if (target := _TARGET.match(line)) and not (self._block and self._block.past_tests):
            self._start_target(target)
            if not self._no_progress:
                show(raw, error=True)
            return
        if (error := _ERROR.match(line)) and not (self._block and self._block.past_tests):
            self._from_cargo = True
            if "target" not in error[1] and (self._block or not self._target_failed):
                self._complete = False
        if self._from_cargo:
            if self._building and (self._errors or line.startswith("error")):
                self._errors.append(line)
            if not (self._no_progress and _PROGRESS.match(line)):
                show(raw, error=True)
        else:
            show(self._from_tests(line) or raw)

    def finish(self, code: int) -> bool:
        self._end_block(None)
        if code and self._errors and not self._source:
            said = "\n".join(self._errors)
            place = re.search(r"--> (.+?):\d+:\d+", said)
            self._run.test(os.path.abspath(place[1] if place else "Cargo.toml"), "", "failed", said)
            return False
        return self._complete and code in (0, 101)

    def _artifact(self, line: str) -> None:
        try:
            message = json.loads(line)
            target = message["target"]
        except (ValueError, KeyError, RecursionError):
            return
        if message.get("executable"):
            self._sources[os.path.basename(message["executable"])] = target["src_path"]
        if target.get("doctest") and "path+file" in message["package_id"]:
            self._sources[target["name"].replace("-", "_")] = target["src_path"]

    def _start_target(self, target: re.Match[str]) -> None:
        if target[2] and re.search(r"--crate-name|build-script-", target[2]):
            return  # --verbose also shows each step of the build
        self._end_block(None)
        binary = re.findall(r"[^/ ]+-[0-9a-f]{16}", target[0])
        name = binary[-1] if binary else (target[3] or target[0].strip()).replace("-", "_")
        self._source = self._sources.get(name) or os.path.abspath(name.partition("-")[0])
        self._building = self._from_cargo = self._target_failed = False

    def _from_tests(self, line: str) -> str | None:
        """Returns what to show in place of the line, if anything."""
        block = self._block
        if not block:
            if started := re.match(r"running (\d+) tests?$", line):
                self._block, self._column = _Block(int(started[1])), 0
            return None
        summary = _SUMMARY.match(line)
        if summary and sum(map(int, summary.groups())) == block.count:
            self._end_block([int(count) for count in summary.groups()[:3]])
        elif (name := block.hear(line)) and self._dots:
            return self._dot(block, name)
        return None

    def _dot(self, block: _Block, name: str) -> str:
        done = len(block.statuses)
        if block.statuses[name] == "failed":
            before = f" {done - 1}/{block.count}\n" if self._column else ""
            self._column = 0
            return f"{before}{name} --- FAILED\n"
        self._column = (self._column + 1) % _DOTS_IN_A_ROW
        dot = "." if block.statuses[name] == "passed" else "i"
        return dot if self._column else f"{dot} {done}/{block.count}\n"

    def _end_block(self, counts: list[int] | None) -> None:
        """`counts` is how many passed, failed and were skipped; None if the binary never said."""
        block, self._block = self._block, None
        if not block:
            return
        self._run.cut_short = self._run.cut_short or counts is None
        unknown = "passed" if counts else "failed"
        statuses = {name: status or unknown for name, status in block.statuses.items()}
        if counts != [list(statuses.values()).count(status) for status in _STATUS.values()]:
            self._complete = False
        self._target_failed = self._target_failed or "failed" in statuses.values()
        for name in sorted(statuses, key=_in_file_order):
            said = "\n".join(block.said.get(name, []))
            if doc := _DOC_TEST.match(name):
                # Without its line number, which changes with every edit above it.
                folders = Path(self._source).parents
                root = next((f for f in folders if (f / doc[1]).exists()), Path.cwd())
                path = os.path.normpath(root / doc[1])
                self._run.test(path, doc[2] or "(crate)", statuses[name], said, " - ")
            else:
                self._run.test(self._source, name, statuses[name], said)


def _in_file_order(name: str) -> tuple[str, int]:
    doc = _DOC_TEST.match(name)
    return (doc[1], int(doc[3])) if doc else (name, 0)
