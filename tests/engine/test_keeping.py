"""What of a builder's files reaches the person, and what they are told of the rest."""

import os

from tests.cast import CODER, DONE, item, items, tasks, turns, write
from tests.engine.goals import BUILD, quick
from tests.model_server import call


def keep(*paths):
    return call("finish", status="success", keep=list(paths))


def run(command):
    return call("run_command", command=command)


def test_asked_for_output_arrives_though_ignored_and_the_rest_is_named(firm):
    made = (
        "mkdir -p dist __pycache__; touch dist/{index,1,2,3,4,5}.html __pycache__/a notes/run.txt; "
        "echo 1 | tee reports/b.csv local.json state.json; echo state.json >> .gitignore"
    )
    writes = [write(name, "Text") for name in ("reports/a.md", "notes/c.md", "draft/d.md", ".env")]
    firm.play(org_coder=turns([*writes, run(made)], BUILD))
    files = {
        ".gitignore": "reports/\nnotes/\ndraft/\ndist/\ngen/\nlocal.json\n",
        "local.json": "The person's",
    }
    description = (
        "Write reports/a.md and reports/b.csv, with notes in notes/. The build gives "
        "dist/index.html. The program reads local.json and .env, and saves state.json."
    )
    goal = quick(firm, files=files, description=description)
    delivered = goal.rests("completed")["delivery"]["paths"]
    assert delivered == [".gitignore", "add.py", "notes/c.md", "reports/a.md", "reports/b.csv"]
    assert (goal.folder / "reports/a.md").read_text() == "Text"
    asked, _, unasked, secret, _, plain, _ = (each["text"] for each in goal.data("tool.finished"))
    assert "will be committed" in asked and "`keep`" in unasked and "never committed" in secret
    assert plain == "Wrote add.py."
    left = [".env", "draft/d.md", "local.json", "notes/run.txt", "state.json"]
    assert [each["paths"] for each in goal.data("task.left_out")] == [left]


def test_a_refusal_names_what_was_left_out_and_keep_brings_it_in_for_good(firm):
    files = {".gitignore": "data/\ngen/\n", "glassfirm.toml": 'setup = ["mkdir gen; touch gen/a"]'}
    first = [write("data/a.txt", "A"), write("data/.env", "KEY=1"), run("test -f gen/a"), DONE]
    firm.play(
        task_planning=tasks({"title": "Add", "acceptanceMode": "itemized"}),
        goal_benchmark=items(item("Data", "grep A data/a.txt"), item("Adds", "grep sys add.py")),
        org_coder=turns(first, keep("data/.env"), keep("./data/"), BUILD),
    )
    goal = firm.goal(graph=CODER, files=files)
    goal.sees("request.asked")
    goal.answer()
    assert goal.rests("completed")["delivery"]["paths"] == ["add.py", "data/a.txt"]
    _, refused, secret, accepted = (request.last for request in firm.calls("org-coder"))
    assert "no check saw them: data/.env, data/a.txt. " in refused
    assert "no file that can be kept" in secret
    assert "cover the whole task" in accepted
    left = [each["paths"] for each in goal.data("task.left_out")]
    assert left == [["data/.env", "data/a.txt"], ["data/.env"]]


def test_a_copy_of_a_check_file_has_an_ordinary_mode_and_scripts_still_run(firm):
    scripts = {
        "sum.sh": "$CHECKS/inner && $CHECKS/last.py",
        "inner": "cmp rows.csv $CHECKS/rows.csv",
        "last.py": "#!/usr/bin/env python3\n",
        "rows.csv": "1,2\n",
    }
    files = [{"path": path, "content": content} for path, content in scripts.items()]
    firm.play(
        goal_benchmark=items(item("Has rows", "$CHECKS/sum.sh"), files=files),
        org_coder=[run("cp $CHECKS/rows.csv ."), DONE],
    )
    goal = firm.goal(graph=CODER)
    goal.rests("completed")
    assert os.stat(goal.folder / "rows.csv").st_mode & 0o111 == 0
