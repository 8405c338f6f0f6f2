"""Revising a role, by request and by `autoTrain`."""

import threading

from tests.cast import attempts, resolve
from tests.firm import Goal
from tests.training.school import Role, case, definition, knowing, outcomes, revision, scribe


def test_a_revision_is_kept_only_if_it_also_helps_on_cases_that_innovator_never_saw(firm):
    role = Role(firm, [], ["apple", "birch"])
    before = role.profile()["agent"]["version"]
    firm.play(org_scribe=scribe, innovator=attempts(revision("apple"), revision("apple", "birch")))
    goal = role.start("train", revisions=3)
    training = goal.rests("completed")["training"]

    first, crammed, general = training["trials"]
    assert [(t["score"], t["kept"]) for t in training["trials"]] == [
        (0, True),
        (50, False),
        (100, True),
    ]
    assert [result["heldOut"] for result in first["results"]] == [False, True]
    assert first["results"][0]["reason"] == "skill_defect: I do not know apple"
    assert "0 of the 1 held out against 0" in crammed["reason"]
    assert "+Know birch." in general["diff"]
    assert training["conclusion"].endswith("the score was 0. No case fails.")
    briefs = [request.brief for request in firm.calls("innovator")]
    for brief in briefs:
        assert all(s in brief for s in ("I do not know apple", "grep -x apple", "+a guess"))
        assert "birch" not in brief
    assert ["+Know apple." in brief for brief in briefs] == [False, True]

    profile = role.profile()
    assert profile["text"].endswith(f"{knowing('apple', 'birch')}\n")
    assert profile["agent"]["instructions"].count("1. Research.") == 1
    assert (profile["score"]["score"], profile["score"]["version"]) == (100, general["version"])
    assert [(v["version"], v["origin"], v["by"]) for v in profile["versions"]] == [
        (general["version"], "trained", goal.id),
        (before, "edited", "admin"),
    ]


def test_a_trade_is_no_gain_and_a_persons_edit_is_never_overwritten(firm):
    role = Role(firm, ["cedar"], ["apple", "birch", "cedar"])

    def meddled(request):
        if "Know apple." in request.instructions and request.task.endswith("-t7"):
            role.edit(definition("elm"))
        return scribe(request)

    answers = attempts(revision("birch"), revision("apple", "birch", "cedar"))
    firm.play(org_scribe=meddled, innovator=answers)
    _, traded, overtaken = role.run("train")["trials"]
    assert outcomes(traded) == {"apple": "failed", "birch": "passed", "cedar": "failed"}
    assert (traded["kept"], overtaken["score"], overtaken["kept"]) == (False, 100, False)
    assert "their change stays" in overtaken["reason"]
    assert role.profile()["text"] == definition("elm")


def test_auto_train_is_off_by_default_and_nothing_waits_for_it(firm):
    graph = {"nodes": [{"roleName": "org-scribe", "workGraph": "build"}]}
    company = firm.company(None)
    path = f"/companies/{company['id']}"
    role = Role(firm, ["dill", "elm", "cedar"], ["apple", "birch"], company=company)
    firm.post(f"{path}/org-graph", graph)
    firm.post(f"{role.path}/cases", case("cedar"))
    assert firm.get(path)["autoTrain"] is False
    firm.ask("PATCH", path, {"autoTrain": True})

    release = threading.Event()
    nothing_new = revision("dill", "elm", "cedar")
    firm.play(org_scribe=scribe, innovator=lambda r: release.wait() and resolve(nothing_new, r))

    def build(word):
        goal = firm.goal(company, title=f"Write {word}", quick=True, checks=[f"grep {word} *.txt"])
        goal.rests("completed")
        return goal

    try:
        fourth = build("dill")
        events = firm.follow(path)
        next(e for e in events if e["type"] == "training.surveyed" and e["data"]["opened"])
        events.close()
        profile = role.profile()
        assert f"{fourth.id}-t1" in [each["id"] for each in profile["cases"]]
        [id] = profile["trainings"]
        training = Goal(firm, id, company)
        training.sees("attempt.started", agent="innovator")
        for guard in firm.get(f"{path}/guards"):
            firm.ask("DELETE", f"{path}/guards/{guard['id']}")
        build("elm")
    finally:
        release.set()
    view = training.rests("completed")
    assert (view["training"]["automatic"], view["priority"]) == (True, -1000)
    assert view["training"]["conclusion"].endswith("unchanged. innovator proposed nothing new.")
    assert (role.profile()["trainings"], role.profile()["caseCount"]) == ([id], 4)
