import pytest

from tests.acceptance.suites.conftest import message, statuses

# Only the plugins that a test names, since the others take seconds to load.
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q -p no:cacheprovider"
MIXED = """
    import os, subprocess, sys, pytest

    @pytest.fixture
    def leaky():
        yield
        raise OSError("left open")

    def test_fails(): assert 1 + 1 == 3
    def test_teardown(leaky): pass
    @pytest.mark.xfail
    def test_expected(): assert False
    @pytest.mark.parametrize("file", [__file__])
    def test_each(file): pass
    def test_sub(subtests):
        for n in (1, 2):
            with subtests.test(f'n={n}'): assert n == 1
    def test_starts_suites():
        assert "GLASSFIRM" not in str(os.environ)
        subprocess.run([sys.executable, "-m", "pytest", "inner.py"])
        pytest.main(["inner.py"])
"""


@pytest.mark.parametrize("flags", ["--junitxml=own.xml", "-p xdist.plugin -n 1"])
def test_pytest_in_a_folder_behind_make(project, flags):
    project.write(
        {
            "Makefile": f"test:\n\tcd api && PYTHONPATH=lib {PYTEST} {flags}\n",
            "api/test_a.py": MIXED,
            "api/inner.py": "def test_inner(): assert False",
            "api/lib/sitecustomize.py": "import sys; print('own sitecustomize', file=sys.stderr)",
        }
    )
    code, report = project.run("make test")
    assert statuses(report) == {
        "api/test_a.py::test_fails": "failed",
        "api/test_a.py::test_teardown": "failed",
        "api/test_a.py::test_expected": "skipped",
        "api/test_a.py::test_each[api/test_a.py]": "passed",
        "api/test_a.py::test_sub [n=2]": "failed",
        "api/test_a.py::test_sub": "failed",
        "api/test_a.py::test_starts_suites": "passed",
    }, report.output
    assert (code, report.complete) == (2, True)
    assert message(report, "api/test_a.py::test_fails").startswith("api/test_a.py:9: assert")
    assert "own sitecustomize" in report.output


@pytest.mark.parametrize(
    ("flags", "files"),
    [
        ("-x", {}),
        ("", {"test_b.py": "import os\ndef test_b(): os._exit(0)"}),
        ("", {"test_b.py": "import missing"}),
        ("", {"conftest.py": "import missing"}),
        ("", {"conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 1"}),
    ],
)
def test_pytest_that_stops_or_fails_besides_is_not_complete(project, flags, files):
    project.write({"test_a.py": "def test_a(): assert 0\ndef test_z(): pass", **files})
    _, report = project.run(f"{PYTEST} {flags}")
    assert "failed" in statuses(report).values()
    assert not report.complete


@pytest.mark.parametrize("command", [PYTEST, "python -m unittest test_a"])
@pytest.mark.parametrize("work", ["os._exit(0)", "sys.exit(0)", "def f(): os._exit(0)"])
def test_code_that_exits_leaves_the_run_incomplete(project, command, work):
    case = "import unittest, work\nclass A(unittest.TestCase):\n def test_a(self): work.f()"
    project.write({"work.py": f"import os, sys\n{work}", "test_a.py": case})
    _, report = project.run(command)
    assert (report.began, report.complete, report.tests) == (True, False, ())


def test_going_on_reaches_what_follows_a_failed_suite(project):
    project.write({"test_a.py": "def test_a(): assert 0", "test_b.py": "import missing"})
    code, report = project.run(f"{PYTEST} -x && exit 7", go_on=True)
    assert (code, report.complete) == (7, True)
    assert statuses(report) == {"test_b.py": "failed", "test_a.py::test_a": "failed"}
    assert "No module named 'missing'" in message(report, "test_b.py")


def test_unittest(project):
    cases = """
        import unittest
        class A(unittest.TestCase):
            def test_fails(self): self.assertEqual(1, 2)
            def test_passes(self):
                unittest.TestSuite([A("test_fails")]).run(unittest.TestResult())
            @unittest.skip("later")
            def test_skipped(self): pass
            def test_sub(self):
                for n in (1, 2):
                    with self.subTest(n=n): self.assertEqual(n, 1)
        class B(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise OSError("no database")
            def test_b(self): pass
    """
    project.write({"test_a.py": cases, "test_b.py": "import missing"})
    command = "python -m unittest 2>&1 | grep -v ^Ran"
    code, report = project.run(command)
    assert statuses(report) == {
        "test_a.A.test_fails": "failed",
        "test_a.A.test_passes": "passed",
        "test_a.A.test_skipped": "skipped",
        "test_a.A.test_sub (n=2)": "failed",
        "test_a.A.test_sub": "failed",
        "test_a.B.test_b": "failed",
        "test_b": "failed",
    }
    assert (code, report.complete, report.output) == (1, True, project.plain(command).output)
    assert project.run(command, go_on=True)[0] == 0
    code, report = project.run("python -m unittest --failfast", go_on=True)
    assert (code, report.complete) == (1, False)


def test_other_python_programs_see_no_difference(project):
    command = "PYTHONPATH=src:$PYTHONPATH python -c 'import sys; print(sys.path)'"
    _, report = project.run(command)
    assert (report.began, report.output) == (False, project.plain(command).output)


DOCTESTS = '''
    def good():
        """>>> 1\n1"""
    def bad():
        """>>> 1\n2"""
    def later():
        """>>> 1  # doctest: +SKIP"""
    def none(): pass
'''.replace("1\n", "1\\n")


@pytest.mark.parametrize(
    "command",
    ["python -m doctest a.py", "python -c 'import a, doctest; exit(doctest.testmod(a).failed)'"],
)
def test_doctest(project, command):
    project.write({"a.py": DOCTESTS})
    code, report = project.run(command)
    found = {"a.py::a.good": "passed", "a.py::a.bad": "failed", "a.py::a.later": "skipped"}
    assert statuses(report) == found, report.output
    assert (code, report.complete, report.output) == (1, True, project.plain(command).output)


@pytest.mark.parametrize(
    ("command", "empty"),
    [
        ("python -m doctest none.py", True),
        ("python -m unittest none", True),
        (f"{PYTEST} test_skips.py", True),
        ("node --test", True),
        (f"{PYTEST} --doctest-modules a.py", False),
        ("python none.py", False),
    ],
)
def test_a_runner_that_runs_no_test_is_empty(project, command, empty):
    skips = "import pytest\ndef test_a(): pytest.skip()"
    project.write({"none.py": "", "a.py": DOCTESTS, "test_skips.py": skips})
    assert project.run(command)[1].empty == empty


def test_no_command_can_change_the_shared_hooks(project):
    code, report = project.run(
        'ls "$PYTHONPATH"/__pycache__ && touch "$PYTHONPATH"/sitecustomize.py'
    )
    assert code and ".pyc" in report.output and "Read-only" in report.output
