"""What a person at a terminal sees and is asked."""

import threading

from tests.cast import ADD, DONE, ITEMS, item, items, turns, write
from tests.cli.shell import CHECK, QUICK, SUITE
from tests.model_server import Reply, call

HOSTILE = "\x1b]0;title\x07\x1b[2J[red]boo[/red]"


def test_a_person_approves_the_plan_answers_and_watches_the_board(cli, firm, project):
    seen = threading.Event()

    def build(request):
        assert seen.wait(150)
        return Reply(thinking=HOSTILE, calls=[write("add.py", ADD), DONE])

    firm.play(
        goal_benchmark=items(item(f"Adds {HOSTILE}", CHECK), ITEMS[1]),
        org_coder=turns(
            call("ask_human", question=f"Which base? {HOSTILE}"),
            call("run_command", command="echo fetched", network=True),
            build,
        ),
    )

    with cli.terminal("run", "Add numbers", "--quick", "--plan") as terminal:
        terminal.sees("Build this plan?")
        terminal.answers(">", "maybe")
        terminal.answers(">", "y")
        terminal.answers("Your answer (- for none) >", "Ten")
        terminal.sees("for the company")
        terminal.answers(">", "n")
        terminal.sees("Ctrl-C stops")
        seen.set()
        text = terminal.ends(0)

    assert (project / "add.py").read_text() == ADD
    answered, refused, *_ = (request.last for request in firm.calls("org-coder")[1:])
    assert "Ten" in answered and "fetched" not in refused
    assert "○ Adds negative numbers" in text and "✓ checked  2  Adds negative numbers" in text
    assert r"Which base? \x1b]0;title\x07\x1b[2J[red]boo[/red]" in text
    assert not any(sequence in terminal.raw for sequence in ("\x1b]0", "\x07", "\x1b[2J"))
    assert terminal.raw.rfind("\x1b[?25h") > terminal.raw.rfind("\x1b[?25l")  # the cursor is back


def test_with_only_a_key_its_model_is_offered_and_a_home_folder_asks_first(alone, project):
    keyed = alone.setting(
        GLASSFIRM_MODEL=None, GLASSFIRM_BASE_URL=None, DEEPSEEK_API_KEY="unused", HOME=project
    )

    with keyed.terminal("run", "Add numbers") as terminal:
        terminal.sees("there is a key for deepseek:")
        terminal.answers(">", "y")
        terminal.sees("is your home folder")
        terminal.answers(">", "n")  # which ends the goal before any model is called
        text = terminal.ends(1)

    assert "0 model calls" in text
    assert 'model = "deepseek:' in (project.parent / "home/config.toml").read_text()


def test_a_person_leaves_a_test_that_fails_already_and_allows_packages(cli, firm, project):
    (project / "test_old.py").write_text(SUITE)
    install = call("run_command", command="true", packages=True)
    firm.play(
        task_planning=call("submit_tasks", unrelatedTests=["test_old"]),
        org_coder=turns(install, install, [write("add.py", ADD), DONE]),
    )

    with cli.terminal(*QUICK, "--check", "python3 -m unittest") as terminal:
        terminal.sees("have it fixed")
        assert "test_old" in terminal.text and not firm.calls("org-coder")
        terminal.answers(">", "1")
        terminal.sees("allow it for the company")
        terminal.answers(">", "y")  # once, for both installs
        text = terminal.ends(0)

    assert "test_old" in text.partition("apart from 1 known failure")[2]
    assert (project / "add.py").read_text() == ADD
