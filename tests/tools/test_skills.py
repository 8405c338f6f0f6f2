"""Skills: named in the brief, read on demand, and run read-only."""

import json

from glassfirm.library.skills import find_skill
from tests.cast import CODER
from tests.needs import need
from tests.tools.errands import company_with, errand, home_of, read, run, texts


def skill(root, name, text, **files):
    folder = root / "skills" / name
    folder.mkdir(parents=True)
    for file, content in {"SKILL.md": text, **files}.items():
        (folder / file).write_bytes(content.encode())
    return folder


def test_only_granted_skills_are_named_and_their_files_load_on_demand(firm):
    need("bwrap")
    company = company_with(
        firm, skills="[tally, broken, absent]", tools="[write_file, run_command]"
    )
    text = (
        "\ufeff---\r\nname: tally\r\ndescription: >\r\n  Counts\r\n  rows.\r\n---\r\nRun count.sh."
    )
    files = {"count.sh": "#!/bin/sh\necho 42\n", ".env": "KEY=1"}
    folder = skill(home_of(firm, company), "Tally", text, **files)
    (folder / "link").symlink_to(skill(firm.home, "ungranted", text) / "SKILL.md")
    skill(firm.home, "tally", "---\ndescription: The company's own comes first.\n---\n")
    skill(firm.home, "broken", "---\nname: broken\n---\n")
    command = 'cd "$SKILLS"; tally/count.sh; find . -type f | sort; touch tally/new'
    goal = errand(firm, company, [read("$SKILLS/tally/SKILL.md"), run(command)])
    goal.rests("completed")
    first = firm.calls()[0]
    assert "- $SKILLS/tally/SKILL.md: Counts rows.\n" in first.brief
    assert "Run count.sh" not in json.dumps(first.body)
    assert "It has no description" in first.brief and "no skill absent" in first.brief
    body, output = texts(goal)
    assert body.endswith("Run count.sh.")
    assert output.startswith("42\n./tally/") and output.count("./") == 2
    assert "Read-only file system" in output


def test_a_skill_that_only_points_elsewhere_is_known_as_such(tmp_path):
    head = "description: Plans.\nmetadata:\n  sources:\n    - {repo: a/b, usage: referenced}"
    skill(tmp_path, "plans", f"---\n{head}\n---\nA summary.")
    assert find_skill("plans", [tmp_path]).reference


def test_a_goal_with_none_of_these_hears_nothing_of_them(firm):
    need("bwrap")
    errand(firm, firm.company(CODER)).rests("completed")
    sent = json.dumps([request.body for request in firm.calls()])
    assert not [word for word in ("INPUTS", "SOURCES", "SKILLS", "web_fetch") if word in sent]
