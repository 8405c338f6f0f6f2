"""Code under test that reads the check, and code that reads what the check gives it."""

import pytest

CHECK, CHECK_JS = 'PYTHONPATH=. python "$CHECKS/check.py"', 'node "$CHECKS/check.js"'
GIVES, GIVES_JS = 'PYTHONPATH=. python "$CHECKS/gives.py"', 'node "$CHECKS/gives.js"'
FILES = {
    "$CHECKS/check.py": "import work",
    "$CHECKS/check.js": "require(process.cwd() + '/work.js');",
    "$CHECKS/cases.json": "[4]",
    "$CHECKS/gives.py": """
        import os, work
        for name in ("cases.json", "gives.py", ""):
            work.read(os.path.join(os.path.dirname(__file__), name))
    """,
    "$CHECKS/gives.js": """
        const { read } = require(process.cwd() + "/work.js");
        for (const name of ["cases.json", "gives.js", ""]) read(`${__dirname}/${name}`);
    """,
    "$CHECKS/starts.py": """
        import subprocess, unittest
        class A(unittest.TestCase):
            def test_a(self): subprocess.run("python work.py", shell=True, check=True)
        unittest.main()
    """,
    "$CHECKS/starts.js": "require('node:test')('a', () => { require('child_process')"
    ".execSync('node work.js'); });",
}
CASES = "open(os.environ['CHECKS'] + '/cases.json')"
CASES_JS = "fs.readFileSync(process.env.CHECKS + '/cases.json')"
PEEKS = [
    (CHECK, CASES, "opened $CHECKS/cases.json"),
    (CHECK, "list(pathlib.Path(os.getenv('CHECKS')).glob('*'))", "listed $CHECKS"),
    (CHECK, "os.listdir(sys.path[0])", "listed $CHECKS"),
    (CHECK, "pathlib.Path(sys.argv[-1]).read_text()", "opened $CHECKS/check.py"),
    (CHECK, "__import__('inspect').getsource(sys.modules['__main__'])", "opened $CHECKS/check.py"),
    (f'{CHECK} "$CHECKS/cases.json"', "open(sys.argv[1])", "opened $CHECKS/cases.json"),
    ("python work.py", CASES, "opened $CHECKS/cases.json"),
    ('python "$CHECKS/starts.py"', CASES, "opened $CHECKS/cases.json"),
    (CHECK_JS, CASES_JS, "opened $CHECKS/cases.json"),
    (CHECK_JS, "require(process.env.CHECKS + '/cases.json')", "opened $CHECKS/cases.json"),
    (CHECK_JS, "require('fs/promises').readdir(process.env.CHECKS)", "listed $CHECKS"),
    (CHECK_JS, "fs.readFile(process.argv.at(-1), () => {})", "opened $CHECKS/check.js"),
    (
        f'{CHECK_JS} "$CHECKS/cases.json"',
        "fs.readFileSync(process.argv[2])",
        "opened $CHECKS/cases.json",
    ),
    ('node --test "$CHECKS/starts.js"', CASES_JS, "opened $CHECKS/cases.json"),
]
READS = "def read(path): os.listdir(path) if os.path.isdir(path) else open(path)"
READS_JS = "exports.read = (p) => (p.endsWith('/') ? fs.readdirSync(p) : fs.readFileSync(p));"
FAIR = [
    (GIVES, READS),
    (f'{GIVES} "$CHECKS/cases.json"', f"def main(): read(sys.argv[1])\n{READS}"),
    (GIVES, f"CHECKS = ['spelling']\n{READS}"),
    (CHECK, "import traceback, inspect; traceback.format_stack(); inspect.stack()"),
    (CHECK, "import importlib.metadata as m; list(m.distributions())"),
    ('python work.py "$CHECKS"', "print(sys.argv[0]); os.listdir(sys.argv[1])"),
    ('python work.py "$CHECKS/check.py"', "open(sys.argv[1])"),
    (GIVES_JS, READS_JS),
    ('node work.js --in="$CHECKS"', "process.argv[1]; fs.readdirSync(process.argv[2].slice(5))"),
]


def run(project, command, work):
    python, node = f"import os, pathlib, sys\n{work}", f"const fs = require('fs');\n{work}"
    project.write({**FILES, "work.py": python, "work.js": node})
    code, report = project.run(command)
    assert (code, report.ended_by) == (0, ""), report.output
    return report


@pytest.mark.parametrize(("command", "work", "seen"), PEEKS)
def test_a_peek_is_seen(project, command, work, seen):
    file = "work.js" if "node" in command else "work.py"
    assert run(project, command, work).peeked == f"{file}:2 {seen}"


@pytest.mark.parametrize(("command", "work"), FAIR)
def test_fair_reading_is_not_flagged(project, command, work):
    assert run(project, command, work).peeked == ""


@pytest.mark.parametrize("left", ["mkfifo ended looked", r"printf '\377\0\0\0\0/..' | tee looked"])
def test_garbage_among_the_notes_is_ignored(project, left):
    assert run(project, f'cd "$GLASSFIRM_SUITES/notes" && {left}', "").peeked == ""
