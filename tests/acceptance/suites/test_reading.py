import pytest

from tests.acceptance.suites.conftest import statuses

CASE = "import unittest\nclass A(unittest.TestCase):\n def test_a(self): pass"


def test_a_test_that_runs_twice_is_listed_twice(project):
    project.write({"test_a.py": CASE, "sub/test_a.py": CASE})
    _, report = project.run(
        "python -m unittest; python -m unittest; python -m unittest discover sub"
    )
    assert list(statuses(report)) == [
        "test_a.A.test_a",
        "test_a.A.test_a #2",
        "sub::test_a.A.test_a",
    ]
    assert report.complete


@pytest.mark.parametrize(
    "left",
    [
        "mkfifo 0",
        "mkdir 0",
        "ln -s 1* 0",
        "truncate -s 1G 0",
        "printf '\\377[[[' > $'\\377'",
        """printf '{"runner": "go"}\\n{"name": 1}\\n{"complete": true}' > 0""",
    ],
)
def test_garbage_among_the_results_only_makes_them_incomplete(project, left):
    project.write({"test_a.py": CASE})
    code, report = project.run(f'python -m unittest && cd "$GLASSFIRM_SUITES/results" && {left}')
    assert (code, statuses(report), report.complete) == (0, {"test_a.A.test_a": "passed"}, False)
