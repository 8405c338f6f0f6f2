"""The real OpenCode, with the settings that the manual gives. Only its model is scripted."""

import json
import os

import pytest

from tests.agents.outside.hires import KEY, OPENCODE, hired, parts, processes, results
from tests.cast import ADD, turns
from tests.firm import evidence
from tests.model_server import Reply, call

WRONG = "import sys\nprint(5)\n"


def test_opencode_builds_asks_is_sent_back_and_passes_the_gate(firm):
    if not OPENCODE.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs `npm ci` in tests/outside")
    work = turns(
        Reply(
            thinking="One file will do.", calls=[call("write", filePath="add.py", content=WRONG)]
        ),
        "Written.",
        call("write", filePath="add.py", content=ADD),
        call("bash", command="python3 add.py 20 22; env", description="Try it"),
        "It adds now.",
    )
    firm.play(org_coder=lambda request: work(request) if request.tools else "A title")
    goal = hired(firm, "opencode")

    request = goal.until(lambda view: view["requests"] or view["status"] == "blocked")
    assert "python3 add.py 20 22" in request["requests"][0]["detail"], request["statusReason"]
    goal.answer()
    view = goal.rests("completed")

    assert evidence(view) == ["checked", "checked"]
    assert (goal.folder / "add.py").read_text() == ADD
    assert [path.name for path in goal.folder.iterdir()] == ["add.py"]
    sessions = goal.data("outside.opened")
    assert [session["restored"] for session in sessions] == [False, True]
    assert sessions[0]["program"].startswith("OpenCode")
    assert "Not accepted" in goal.data("attempt.message")[0]["text"]
    assert [part["text"] for part in parts(goal, "thinking")] == ["One file will do."]
    assert [part["text"] for part in parts(goal, "text")] == ["Written.", "It adds now."]
    assert [part["name"] for part in parts(goal, "tool_call")] == ["edit", "edit", "execute"]
    assert "-print(5)" in results(goal)[1]["diff"]
    assert [result["error"] for result in results(goal)] == [False] * 3
    assert results(goal)[-1]["text"].startswith("42\n")

    calls = firm.calls()
    assert view["usage"]["modelCalls"] == len(calls)
    assert view["usage"]["inputTokens"] == 100 * len(calls)
    assert {c.headers["Authorization"] for c in firm.calls("org-coder")} == {f"Bearer {KEY}"}
    assert KEY not in json.dumps([goal.events(), [c.body for c in calls]])
    assert not processes(str(OPENCODE))
