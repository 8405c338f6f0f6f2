"""The examples, by the commands in their READMEs."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.cast import DONE, write
from tests.firm import SECRET, Goal, evidence
from tests.schedules.timetable import NEVER, Timetable, glassfirm

EXAMPLES = Path(__file__).parents[2] / "examples"


def follow_readme(firm, example, cwd, replacements):
    """Runs its commands that set up and run the schedule, and gives the goal that opens."""
    text = (example / "README.md").read_text().replace("\\\n", "")
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    for line in re.findall(r"^glassfirm (?!serve)(.*)", text, re.MULTILINE):
        printed = glassfirm(firm.env, *shlex.split(line), cwd=cwd)
    id = re.search(r"goal watch (\w+)", printed)[1]
    return Goal(firm, id, firm.get(f"/companies/{firm.get(f'/goals/{id}')['companyId']}"))


def test_the_watch_repairs_the_service(firm, tmp_path):
    example = shutil.copytree(EXAMPLES / "service-watch", tmp_path / "example")
    fixed = '{"name": "orders", "pool_size": 20}\n'
    firm.play(org_coder=[write("service.json", fixed), DONE])
    with subprocess.Popen(
        [sys.executable, example / "service.py", "0"],
        env={"RELOAD_TOKEN": SECRET},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as service:
        try:
            # The server of these tests has its one secret under another name.
            script = example / "call.py"
            script.write_text(script.read_text().replace("RELOAD_TOKEN", "SOME_SECRET"))
            changes = {"http://127.0.0.1:8300": service.stdout.readline().strip()}
            changes |= {"RELOAD_TOKEN": "SOME_SECRET", "* * * * *": NEVER}
            goal = follow_readme(firm, example, example / "config", changes)
            assert '+{"name": "orders", "pool_size": 20}' in goal.answer()["detail"]
            assert evidence(goal.rests("completed")) == ["judged", "checked"]
            Timetable(firm, goal.company, "orders", add=False).run("passed")
        finally:
            service.kill()
    assert "the database allows 1 to 20" in firm.calls("org-coder")[0].brief
    assert (example / "config" / "service.json").read_text() == fixed
