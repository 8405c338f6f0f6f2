import pytest

from glassfirm.workspace.ignored import is_asked_for


@pytest.mark.parametrize(
    ("asked", "name", "by_hand", "by_command"),
    [
        ("Write reports/a.md.", "reports/a.md", True, True),
        ("把结果写到reports/a.md里", "reports/a.md", True, True),
        ("Write `./reports/a.md`", "reports/a.md", True, True),
        ("Write reports/a.md", "reports/b.md", False, False),
        ("Write old/reports/a.md and reports/a.md.bak", "reports/a.md", False, False),
        ("Put it in reports/.", "reports/may/a.md", True, False),
        ("Put it in the reports folder", "reports/a.md", True, False),
        ("Write reports/YYYY-MM-DD.md", "reports/2027-01-01.md", True, False),
        ("The tool reports errors", "reports/a.md", False, False),
        ("The build must give dist/index.html", "dist/index.html", True, False),
        ("It is built into dist/", "dist/index.html", False, False),
        ("Log to app.log", "app.log", True, False),
        ("Read the key from .env", ".env", False, False),
    ],
)
def test_output_is_asked_for_and_build_output_is_only_mentioned(asked, name, by_hand, by_command):
    assert is_asked_for(name, asked, by_hand=True) == by_hand
    assert is_asked_for(name, asked, by_hand=False) == by_command
