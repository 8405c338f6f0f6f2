"""What an outside agent can reach, and how its work is judged and counted."""

import json

from tests.agents.outside.hires import BUILD, GIVEN, KEY, hired, parts, put, results, sh
from tests.cast import ADD, tasks, turns
from tests.firm import SECRET, TOKEN, evidence
from tests.model_server import Fault, Reply, call

REACH = """
import os, socket, sys, urllib.request as web
def post(path, key):
    try:
        headers = {"Authorization": "Bearer " + key}
        return web.urlopen(web.Request(os.environ["MODEL_URL"] + path, b"{}", headers)).status
    except web.HTTPError as error:
        return error.code
print([socket.socket().connect_ex(("127.0.0.1", int(port))) != 0 for port in sys.argv[1:]])
print(post("/chat/completions", "a-guess"), post("/v1/batches", os.environ["MODEL_KEY"]))
"""


def test_it_reaches_its_copy_and_its_model_and_nothing_else(firm):
    ports = f"{firm.model.port} {firm.url.rpartition(':')[2]}"
    private = f"ls -d {firm.home}/*.db {firm.home}/companies/*/repository.git/HEAD 2>/dev/null"
    looking = [
        sh(f"{put('$TMPDIR/reach.py', REACH)}; python3 $TMPDIR/reach.py {ports}"),
        sh(private),
        sh("env; cat /proc/*/environ 2>/dev/null | tr '\\0' '\\n'"),
        call("recite", variable="GIVEN_TOKEN"),
    ]
    firm.play(org_coder=turns(Reply(thinking="Look first", calls=looking), BUILD, "It adds."))
    goal = hired(firm, "scripted")
    view = goal.rests("completed")

    assert evidence(view) == ["checked", "checked"]
    network, files, variables, _ = (result["text"] for result in results(goal))
    assert network == "[True, True]\n401 404\n"
    assert list(firm.home.glob("companies/*/repository.git/HEAD")) and files == ""
    assert "GIVEN_TOKEN=***" in variables and "MODEL_KEY=***" in variables
    assert not any(secret in json.dumps(goal.events()) for secret in (GIVEN, KEY, SECRET, TOKEN))
    assert GIVEN[:8] not in "".join(each["text"] for each in goal.data("model.streamed"))
    assert [part["text"] for part in parts(goal, "text")] == ["***", "It adds."]
    assert parts(goal, "thinking")[0]["text"] == "Look first"
    assert [call["id"] for call in parts(goal, "tool_call")] == [r["callId"] for r in results(goal)]

    # The model was shown what the agent found, but no key.
    asked = firm.calls("org-coder")
    found = json.dumps(asked[-1].body)
    assert "GIVEN_TOKEN=" in found and not any(s in found for s in (GIVEN, KEY, SECRET, TOKEN))
    assert {(r.body["model"], r.headers["Authorization"], r.goal) for r in asked} == {
        ("the-chosen-one", f"Bearer {KEY}", goal.id)
    }
    assert view["usage"]["modelCalls"] == len(firm.calls())
    assert round(view["usage"]["knownCostUsd"], 6) == 0.6
    assert not view["usage"]["estimated"]


def test_items_are_checked_one_by_one_also_for_an_agent_that_forgets(firm):
    def coder(request):
        if request.turn:
            return "Done."
        second = "Accepted. Now build item 2" in request.brief
        fixed = "Not accepted" in request.brief
        return sh(put("add.py", ADD if fixed else "print(1)" if second else "print(5)"), ask=True)

    itemized = tasks({"title": "Write add.py", "acceptanceMode": "itemized"})
    firm.play(task_planning=itemized, org_coder=coder)
    goal = hired(firm, "forgetful")
    view = goal.rests("completed")

    assert evidence(view) == ["checked", "checked"]
    assert [each["accepted"] for each in goal.data("outside.handed_in")] == [True, False]
    assert [each["restored"] for each in goal.data("outside.opened")] == [False] * 3
    last = firm.calls("org-coder")[-1].brief
    assert "# Acceptance items" in last and "# So far" in last and "print(1)" in last
    # Its commands are trusted, so nobody was asked.
    assert len(goal.data("outside.permitted")) == 3 and not goal.data("request.asked")


def test_an_agent_that_only_says_that_it_is_done_is_not_accepted(firm):
    goal = hired(firm, "idles")
    view = goal.rests("blocked")
    assert evidence(view) == ["failed", "failed"]
    ends = [e["data"] for e in goal.events("attempt.finished") if e["source"] == "org-coder"]
    assert {end["summary"][:29] for end in ends} == {"Its work was refused 3 times."}
    assert not list(goal.folder.iterdir())


def test_a_spent_budget_ends_its_turn_and_a_higher_one_lets_it_go_on(firm):
    dear = Reply(calls=[sh("echo once >> count")], usage=(50_000, 10))
    firm.play(org_coder=turns(dear, Reply(calls=[BUILD], usage=None), "Done."))
    goal = hired(firm, "unpriced", budget={"tokens": 10_000})
    view = goal.rests("blocked")
    assert "of 10,000 tokens used" in view["statusReason"]
    assert len(firm.calls("org-coder")) == 1

    firm.ask("PATCH", goal.path, {"budget": {"tokens": 100_000}})
    view = goal.rests("completed")
    assert (goal.folder / "count").read_text() == "once\n"
    assert view["usage"]["costUsd"] is None and view["usage"]["estimated"]
    assert "replay" not in json.dumps(goal.events())


def test_a_refused_key_parks_the_goal_and_another_builder_can_take_over(firm):
    refusal = Fault(401, f"Incorrect API key provided: {KEY}")
    firm.play(org_coder=turns(sh("echo kept > notes"), refusal))
    goal = hired(firm, "scripted")
    assert "refused the key" in goal.rests("blocked")["statusReason"]
    assert KEY[:12] not in json.dumps(goal.events())

    firm.play()
    firm.ask("PATCH", goal.path, {"agentModels": {"org-coder": "test-model"}})
    goal.do("resume")
    goal.rests("completed")
    assert (goal.folder / "notes").read_text() == "kept\n"
    started = [each for each in goal.data("attempt.started") if each["agent"] == "org-coder"]
    assert [each["outside"] for each in started] == ["scripted", None]
