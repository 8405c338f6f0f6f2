import re

import pytest

from tests.acceptance.suites.conftest import MODULES, message, statuses
from tests.needs import need_modules

CASES = """
    describe("sum", () => {
      it("adds", () => {});
      it("adds", () => { throw new Error("one is not two"); });
      it.skip("later", () => {});
    });
    it("starts a suite", () => {
      const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
      require("child_process").spawnSync("node", ["--test", "inner.cjs"], { env });
    });
"""
INNER = "require('node:test')('inner', () => { throw 1; });"
FOUND = {
    "web/a.test.js > sum > adds": "passed",
    "web/a.test.js > sum > adds #2": "failed",
    "web/a.test.js > sum > later": "skipped",
    "web/a.test.js > starts a suite": "passed",
    "web/b.test.js": "failed",
}
NODE_TEST = 'const { describe, it } = require("node:test");'
COMMANDS = {
    "node:test": "node --test --test-reporter=spec a.test.js b.test.js",
    "jest": "jest -i",
    "vitest": "vitest run --globals",
}


@pytest.fixture(autouse=True)
def modules():
    need_modules(MODULES)


@pytest.mark.parametrize("runner", COMMANDS)
def test_behind_npm_with_node_options_of_its_own(project, runner):
    script = f"NODE_OPTIONS=--no-warnings {COMMANDS[runner]}"
    project.write(
        {
            "web/package.json": f'{{"scripts": {{"test": "{script}"}}}}',
            "web/a.test.js": NODE_TEST + CASES if runner == "node:test" else CASES,
            "web/b.test.js": "require('./missing');",
            "web/inner.cjs": INNER,
        }
    )
    code, report = project.run("cd web && npm test && exit 7", go_on=True)
    assert statuses(report) == FOUND, report.output
    assert (code, report.complete, report.ended_by) == (7, True, "")
    assert {test.runner for test in report.tests} == {runner}
    why = message(report, "web/a.test.js > sum > adds #2")
    assert re.search(r"one is not two\n.*[ (]web/a.test.js:4", why), why
    assert "Cannot find module" in message(report, "web/b.test.js")


FAILS = "it('fails', () => { throw new Error('no'); });"
LATE = "it('late', () => { setTimeout(() => { throw new Error('late'); }); });"
WAITS = "it('waits', () => new Promise((done) => setTimeout(done, 50)));"
THRESHOLD = """--coverage --coverageThreshold='{"global": {"functions": 100}}'"""


@pytest.mark.parametrize(
    ("command", "cases", "complete"),
    [
        ("node a.test.js", NODE_TEST + FAILS, True),
        ("node --test", NODE_TEST + FAILS + WAITS + "it('ends', () => process.exit(1));", False),
        ("node --test", NODE_TEST + FAILS + LATE + WAITS, False),
        (f"jest -i {THRESHOLD}", "require('./unused');" + FAILS, False),
        ("vitest run --globals --bail 1", FAILS + WAITS, False),
        ("vitest run --globals", FAILS + LATE + WAITS, False),
    ],
    ids=["plain", "crash", "late error", "threshold", "bail", "unhandled error"],
)
def test_complete_only_if_the_failed_tests_explain_it(project, command, cases, complete):
    project.write({"package.json": "{}", "a.test.js": cases, "unused.js": "exports.f = () => 1;"})
    code, report = project.run(command)
    assert (code, report.complete) == (1, complete), report.output
    assert statuses(report)["a.test.js > fails"] == "failed"


@pytest.mark.parametrize(
    ("command", "cases"),
    [
        ("node --test", "process.exit(0);"),
        ("node --test", NODE_TEST + "it('ends', () => process.exit(0));"),
        ("jest -i", "it('ends', () => process.exit(0));"),
    ],
    ids=["on import", "in a test", "jest"],
)
def test_code_that_exits_leaves_the_run_incomplete(project, command, cases):
    project.write({"package.json": "{}", "a.test.js": cases})
    code, report = project.run(command)
    assert (code, report.began, report.complete) == (0, True, False)


def test_a_plain_script_is_one_test(project):
    project.write({"a.test.js": "require('assert').ok(true);"})
    _, report = project.run("node --test")
    assert (statuses(report), report.complete) == ({"a.test.js": "passed"}, True)
