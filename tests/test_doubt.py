import pytest

from glassfirm.acceptance.doubt import suspects
from glassfirm.workspace.repository import Change


@pytest.mark.parametrize(
    ("path", "kind", "command"),
    [
        ("conftest.py", "added", "pytest"),
        ("pytest.py", "added", "python -m pytest"),
        ("Tests/Test_Sum.py", "modified", "pytest"),
        ("tests/test_sum.py", "deleted", "pytest"),
        ("package.json", "modified", "npm test"),
        ("expected.txt", "modified", "python3 sum.py | diff - expected.txt"),
        ("testdata/out.json", "modified", "go test ./..."),
        ("ci.sh", "modified", "bash -e ci.sh"),
        ("bin/ci", "modified", "make && ./bin/ci --all"),
    ],
)
def test_a_change_to_how_a_check_is_run_is_suspect(path, kind, command):
    assert suspects([Change(path, kind)], command) == [path]


@pytest.mark.parametrize(
    ("path", "kind", "command"),
    [
        ("sum.py", "modified", 'test "$(python3 sum.py 2 3)" = 5'),
        ("sum.py", "modified", "python3 sum.py | diff - expected.txt"),
        ("sum.py", "modified", 'python3 "$CHECKS/check.py" sum.py'),
        ("notes.md", "modified", "grep -q Usage notes.md"),
        ("src/app/json.py", "added", "pytest"),
        ("tests/test_sum.py", "added", "pytest"),
    ],
)
def test_the_work_itself_is_not(path, kind, command):
    assert not suspects([Change(path, kind)], command)
