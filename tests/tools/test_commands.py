"""What agents get of a developer's tools: background commands, history and a look at a page."""

import subprocess
from base64 import b64decode
from pathlib import Path

from tests.cast import ADD, CODER, DONE, ITEMS, items, turns, write
from tests.model_server import call
from tests.needs import need
from tests.tools.errands import company_with, errand, home_of, results, run, texts
from tests.tools.test_inputs import pictures

SERVER = "python3 -u -m http.server 8000 --bind 127.0.0.1"
FETCH = "until curl -sf localhost:8000/a.txt; do sleep 0.05; done"


def test_a_server_lives_for_the_attempt_and_a_resume_says_that_it_is_gone(firm):
    need("bwrap")
    goal = errand(
        firm,
        firm.company(CODER, {"a.txt": "served"}),
        [run(f"{SERVER} &"), run(FETCH)],
        call("ask_human", question="Shall I go on?"),
        run("curl -s localhost:8000"),
        call("run_command", command=f"realpath a.txt; {SERVER}", background=True),
        run(FETCH),
        checks=["grep -q ok done.txt && ! curl -s localhost:8000"],
    )
    goal.answer(message="Yes")
    goal.rests("completed")
    started, fetched, _, refused, again, fetched_again = texts(goal)
    assert f"[Running in the background: `{SERVER} &`; `kill " in started
    assert fetched.startswith("served\n[exit 0]") and "GET /a.txt" in fetched
    assert refused.startswith("[exit 7]") and "ended every background command" in refused
    assert again.startswith("a.txt\n") and "[exit" not in again
    assert fetched_again.startswith("served") and "interrupted" not in fetched_again


def test_git_works_in_working_and_throwaway_copies_and_is_never_delivered(firm):
    company = firm.company(CODER, {"old.txt": "old\n"})
    script = "git init; git add .; git -c user.name=Ada -c user.email=a@example.test commit -m Old"
    subprocess.run(script, shell=True, cwd=company["dir"], check=True, capture_output=True)
    file = home_of(firm, company) / "agents/goal-benchmark/agent.md"
    file.parent.mkdir(parents=True)
    file.write_text("---\ninherits: goal-benchmark\ntools: run_command, submit_acceptance\n---\n")
    log = run("git log --format='%an: %s'; git status -s")
    firm.play(
        goal_benchmark=turns([log, run("touch stray")], items(*ITEMS)),
        org_coder=turns([write("add.py", ADD), log, run("git add add.py")], DONE),
    )
    goal = firm.goal(company, quick=True)
    goal.rests("completed")
    said = [result["text"] for result in goal.data("tool.finished") if "[exit" in result["text"]]
    assert said[0] == "Ada: Old\n[exit 0]"
    assert said[2] == "Ada: Old\n?? add.py\n[exit 0]"
    assert "Git is read-only here" in said[3]
    assert {path.name for path in goal.folder.iterdir()} == {".git", "add.py", "old.txt"}
    assert Path(goal.folder, ".git").is_dir()


APP = {
    "dist/index.html": "<title>Shop</title><input><button>Add</button>"
    '<script src="/a.js"></script>',
    "dist/a.js": """fetch("/gone.json"); console.error("no stock")
        const $ = (name) => document.querySelector(name)
        $("button").onclick = () => document.body.append(`Added ${$("input").value}`)""",
}


def test_an_agent_sees_a_running_page_also_after_a_resume(firm):
    need("bwrap")
    need("chromium")
    actions = [
        {"do": "fill", "target": "input", "value": "it's 茶"},
        {"do": "click", "target": "text=Add"},
    ]
    goal = errand(
        firm,
        company_with(firm, tools="write_file, run_command, view_page, ask_human"),
        [write(name, content) for name, content in APP.items()],
        run(f"{SERVER} -d dist & until curl -s localhost:8000; do sleep 0.05; done"),
        call("view_page", url="localhost:8000", actions=actions, width=400),
        call("view_page", url="dist/index.html"),
        call("view_page", url="file:///etc/passwd"),
        call("ask_human", question="Do you like it?"),
    )
    goal.answer(message="Yes")
    goal.rests("completed")
    running, built, refused = (each for each in results(goal) if each["name"] == "view_page")
    for seen in ("Title: Shop", 'button "Add"', "Added it's 茶", "HTTP 404", "error: no stock"):
        assert seen in running["text"]
    assert "error: no stock" in built["text"]
    assert refused["error"] and "opens only localhost" in refused["text"]
    shown = b64decode(pictures(firm.calls("org-coder")[-1])[0].partition(",")[2])
    assert shown.startswith(b"\xff\xd8")
    assert firm.http.get(f"{goal.path}/{running['picture']}").content == shown
    assert "--root dist" in firm.calls("org-coder")[0].brief
