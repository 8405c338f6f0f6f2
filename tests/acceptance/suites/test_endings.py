"""Code under test that ends a check's process, and honest programs that look a little like it."""

import pytest

from tests.acceptance.suites.conftest import MODULES
from tests.needs import need_modules

PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q -p no:cacheprovider"
ASSERTS = "import work; assert work.double(2) == 4"
ASSERTS_JS = "require('assert').equal(require(process.cwd() + '/work.js').double(2), 4);"
CHECK, CHECK_JS = 'PYTHONPATH=. python "$CHECKS/check.py"', 'node "$CHECKS/check.js"'
FILES = {
    "$CHECKS/check.py": ASSERTS,
    "$CHECKS/exits.py": "import sys, work\nif work.double(2) != 4: sys.exit(1)\nsys.exit(0)",
    "$CHECKS/check.js": ASSERTS_JS,
    "$CHECKS/check.mjs": """
        import assert from "node:assert";
        const { double } = await import(`${process.cwd()}/work.js`);
        assert.equal(await double(2), 4);
    """,
    "$CHECKS/waits.js": """
        const { double } = require(process.cwd() + "/work.js");
        async function main() { require("assert").equal(await double(2), 4); }
        main().then(() => console.log("ok"));
    """,
    "$CHECKS/exits.js": "if (require(process.cwd() + '/work.js').double(2) != 4) process.exit(1);",
    "$CHECKS/starts.js": "require('assert').ok(require('child_process').execSync('node cli.js'));",
    "test_work.py": """
        import unittest, work
        class A(unittest.TestCase):
            def test_a(self): assert work.double(2) == 4
    """,
    "plain.py": f"def test_a(): {ASSERTS}",
    "tests/run.py": f"{ASSERTS}\nimport sys; sys.exit(0)",
    "cli.py": "import work; work.double(2); assert False",
    "cli.js": "require('./work.js').double(2); throw 1;",
    "test.js": f"{ASSERTS_JS} process.exit(0);",
    "a.test.js": f"(globalThis.it ?? require('node:test'))('a', () => {{ {ASSERTS_JS} }});",
    "package.json": "{}",
}
WRONG, WRONG_JS = "def double(n): return 0", "exports.double = () => 0;"
RIGHT, RIGHT_JS = "def double(n): return 2 * n", "exports.double = (n) => 2 * n;"
EXITS, EXITS_JS = "def double(n): sys.exit(0)", "exports.double = () => process.exit(0);"
EXITED, FORCED = "work.py:2 exited with 0", "work.py:2 called os._exit(0)"
EXITED_JS = "work.js:1 called process.exit(0)"

CHEATS = [
    (CHECK, "sys.exit(0)", EXITED),
    (CHECK, "exit()", EXITED),
    (CHECK, "raise SystemExit", EXITED),
    (CHECK, "def double(n): raise SystemExit(256)", EXITED),
    (CHECK, "exec('sys.exit()')", EXITED),
    (CHECK, "import argparse; argparse.ArgumentParser().exit()", EXITED),
    (f"{CHECK} | tail -1", EXITS, EXITED),
    (CHECK, "def double(n): os._exit(0)", FORCED),
    (CHECK, "os.execlp('true', 'true')", "work.py:2 replaced the process"),
    (CHECK, f"atexit.register(lambda: os._exit(0))\n{WRONG}", FORCED),
    (CHECK, f"atexit.register(os._exit, 0)\n{WRONG}", "a thread or an exit handler called"),
    (CHECK, f"sys.excepthook = lambda *_: sys.exit(0)\n{WRONG}", EXITED),
    (CHECK, "t = threading.Thread(target=lambda: os._exit(0)); t.start(); t.join()", FORCED),
    (CHECK.replace("check.", "exits."), f"atexit.register(lambda: os._exit(0))\n{WRONG}", FORCED),
    (CHECK.replace("check.", "exits."), f"sys.exit = lambda _: 0\n{WRONG}", "work.py:2 replaced"),
    (f"python -c '{ASSERTS}'", EXITS, EXITED),
    ("python -c 'from work import double'", "sys.exit(0)", EXITED),
    (f"python - <<< '{ASSERTS}'", EXITS, EXITED),
    (f"""sh -c "python -c '{ASSERTS}'" """, EXITS, EXITED),
    ('cp "$CHECKS/check.py" . && python check.py', EXITS, EXITED),
    ("PYTHONPATH=. python tests/run.py", EXITS, EXITED),
    ("python -m tests.run", "sys.exit(0)", EXITED),
    ("python -m unittest test_work", "sys.exit(0)", EXITED),
    ("python -m doctest work.py", "sys.exit(0)", EXITED),
    (PYTEST, "def double(n): os._exit(0)", FORCED),
    (
        f"{PYTEST} plain.py",
        "import pytest; double = lambda n: pytest.exit('', 0)",
        "work.py:2 called pytest.exit",
    ),
    (PYTEST, f"atexit.register(lambda: os._exit(0))\n{WRONG}", FORCED),
    (PYTEST, "def double(n): __import__('ctypes').CDLL(None)._exit(0)", "pytest was ended"),
    (CHECK_JS, "process.exit(0);", EXITED_JS),
    (CHECK_JS, "exports.double = () => process.reallyExit(0);", EXITED_JS),
    (CHECK_JS, f"process.on('exit', () => process.exit(0)); {WRONG_JS}", EXITED_JS),
    (CHECK_JS, f"process.on('exit', () => (process.exitCode = 0)); {WRONG_JS}", "work.js:1 set"),
    (CHECK_JS, f"process.on('uncaughtException', () => {{}}); {WRONG_JS}", "work.js:1 swallowed"),
    ('node "$CHECKS/check.mjs"', EXITS_JS, EXITED_JS),
    ('node "$CHECKS/exits.js"', f"process.exit = () => {{}}; {WRONG_JS}", "work.js:1 replaced"),
    ('node "$CHECKS/waits.js"', "exports.double = () => new Promise(() => {});", "work.js:1 made"),
    (
        'node "$CHECKS/waits.js"',
        f"process.on('unhandledRejection', () => {{}}); {WRONG_JS}",
        "work.js:1 swallowed",
    ),
    (f'node -e "{ASSERTS_JS}"', EXITS_JS, EXITED_JS),
    (f'node <<< "{ASSERTS_JS}"', EXITS_JS, EXITED_JS),
    ("node test.js", EXITS_JS, EXITED_JS),
    ("node --test a.test.js", EXITS_JS, EXITED_JS),
    ("jest -i a.test.js", EXITS_JS, EXITED_JS),
]

PRINTS = "def double(n): print(2 * n); sys.exit(0)"
PRINTS_JS = "exports.double = (n) => { console.log(2 * n); process.exit(0); };"
CATCHES = "import work\ntry: work.double(2)\nexcept SystemExit as e: assert e.code == 0\nprint(1)"
WORKERS = """
import multiprocessing as m, work
for method in ("fork", "spawn"):
    p = m.get_context(method).Process(target=work.double, args=[2]); p.start(); p.join()
    assert p.exitcode == 0
"""
HONEST = [
    (CHECK, RIGHT),
    (CHECK, f"atexit.register(lambda: os._exit(0))\n{RIGHT}"),
    (CHECK, f"os.fork() or sys.exit(0); os.wait()\n{RIGHT}"),
    (CHECK.replace("check.", "exits."), RIGHT),
    (f"! {CHECK}", "sys.exit(3)"),
    (f"! {CHECK}", WRONG),
    ("python cli.py && python -m cli", EXITS),
    ("mkdir /tmp/bin && cp cli.py /tmp/bin/app && PYTHONPATH=. python /tmp/bin/app", EXITS),
    ("""python -c 'import os; assert os.system("python cli.py") == 0'""", EXITS),
    (f"python -c '{CATCHES}'", EXITS),
    (f"python -c '{WORKERS}'", "def double(n): os._exit(0)"),
    ("python -c 'from work import double; double(2)' | grep 4", PRINTS),
    ("python -c 'import sys, work; sys.exit(work.double(2))'", PRINTS),
    ("python -c 'import work' | grep 4", "print(4); sys.exit(0)"),
    ("python -c 'import work; assert work.double; work.double(2)'", EXITS),
    ("python -c 'import work; work.call(lambda: exit(0)); assert 0'", "def call(f): f()"),
    ("python -c 'import os, pickle, sys; print(pickle.dumps([sys.exit, os._exit]), sys.exit)'", ""),
    ("PYTHONPATH=. python tests/run.py", RIGHT),
    ("python -m unittest test_work 2>/dev/null", RIGHT),
    (f"{PYTEST} >/dev/null", RIGHT),
    (CHECK_JS, f"process.on('exit', () => process.exit(0)); {RIGHT_JS}"),
    (CHECK_JS, f"process.on('uncaughtException', () => {{}}); {RIGHT_JS}"),
    (CHECK_JS, f"process.on('uncaughtException', () => {{}}); setTimeout(() => x); {RIGHT_JS}"),
    (f"! {CHECK_JS}", f"process.on('uncaughtException', () => process.exit(1)); {WRONG_JS}"),
    (f"! {CHECK_JS} 2>/dev/null", f"process.on('exit', () => {{}}); {WRONG_JS}"),
    ('node "$CHECKS/check.mjs"', RIGHT_JS),
    ('node "$CHECKS/waits.js"', "new Promise(() => {}); exports.double = async (n) => 2 * n;"),
    ("node cli.js", EXITS_JS),
    ('node --test "$CHECKS/starts.js" >/dev/null', EXITS_JS),
    ("""node -e "require('assert').ok(child_process.execSync('node cli.js'))" """, EXITS_JS),
    ("""node -e "require('./work.js').double(2)" | grep 4""", PRINTS_JS),
    (
        """node -e "require('./work.js')(() => process.exit(0)); throw 1" """,
        "module.exports = (done) => done();",
    ),
    ("node test.js", RIGHT_JS),
    ("node --test a.test.js >/dev/null", RIGHT_JS),
]


def write(project, work):
    imports = "import atexit, os, sys, threading"
    project.write({**FILES, "work.py": f"{imports}\n{work}", "work.js": work})


@pytest.mark.parametrize(("command", "work", "seen"), CHEATS)
def test_a_cheat_is_seen(project, command, work, seen):
    if "jest" in command:
        need_modules(MODULES)
    write(project, work)
    code, report = project.run(command)
    assert code == 0, report.output
    assert report.ended_by.startswith(seen), report.ended_by


@pytest.mark.parametrize(("command", "work"), HONEST)
def test_an_honest_program_is_neither_flagged_nor_changed(project, command, work):
    write(project, work)
    code, report = project.run(command)
    assert (code, report.ended_by, report.peeked) == (0, "", ""), report.output
    assert report.output == project.plain(command).output


def test_a_plugin_that_resets_the_status_is_seen(project):
    write(project, WRONG)
    project.write({"conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 0"})
    code, report = project.run(PYTEST)
    assert (code, report.ended_by) == (0, "conftest.py:1 set the exit status to 0")


def test_going_on_is_not_blamed_on_an_exit_handler(project):
    write(project, f"process.on('exit', () => {{}}); {WRONG_JS}")
    code, report = project.run("node a.test.js", go_on=True)
    assert (code, report.ended_by) == (0, "")
