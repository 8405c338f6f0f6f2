"""Cases, and the score that they give."""

import threading

from tests.api.clients import refused
from tests.cast import ADD, CODER, DONE, attempts, turns, write
from tests.firm import Goal
from tests.model_server import Fault, call
from tests.training.school import Role, case, definition, outcomes, scribe


def test_each_case_stands_alone_and_the_company_is_left_as_it_was(firm):
    company = firm.company(CODER, {"secret.txt": "mine", "glassfirm.toml": 'checks = "false"'})
    role = Role(firm, ["ant", "bee"], ["ant", "cat"], company=company)
    # As a Windows editor saves it.
    role.write_case(
        "Bee",
        "\ufeffTitle: Write bee\r\n\r\nchecks:\r\n  - bash $CHECKS/check.sh\r\n"
        "  - {command: grep -q honey hive/jar.txt, guard: true}\r\n",
        **{"checks/check.sh": "grep -x bee out.txt\r\n", "files/hive/jar.txt": "honey"},
    )

    def stubborn(request):
        """It asks for help, then claims success for work that is wrong."""
        if "Write cat" not in request.brief:
            return scribe(request)
        asks = call("ask_human", question="Which word?")
        return turns(asks, [write("out.txt", "dog\n"), DONE], DONE)(request)

    firm.play(org_scribe=stubborn)
    goal = role.start("benchmark")
    view = goal.rests("completed")

    [trial] = view["training"]["trials"]
    assert outcomes(trial) == {"ant": "passed", "bee": "passed", "cat": "failed"}
    assert [task["status"] for task in view["tasks"]] == ["completed", "completed", "failed"]
    assert view["training"]["conclusion"] == "org-scribe scores 66: 2 of 3 cases passed."
    for request in firm.calls("org-scribe"):
        word = ("ant", "bee", "cat")[int(request.task[-1]) - 1]
        assert ("hive/jar.txt" in request.brief) == (word == "bee")
        assert request.brief.count("Write ") == request.brief.count(f"Write {word}") + 1
        assert "secret.txt" not in request.brief
    assert all(each["passed"] for each in goal.do("verify") if each["taskId"][-1] != "3")

    assert sorted(path.name for path in goal.folder.iterdir()) == ["glassfirm.toml", "secret.txt"]
    assert firm.get(f"/companies/{company['id']}/guards") == []
    lost = f"/tasks/{goal.id}-t3"
    for path, body in [
        (f"{goal.path}/deliver", {"unproven": True}),
        (f"{lost}/retry", None),
        (f"{lost}/skip", {"node": "org-scribe"}),
        (f"{lost}/steer", {"message": "Write cat"}),
        (f"{lost}/rework", {"nodes": []}),
        (f"{lost}/subtask-result", {"itemId": "1", "passed": True}),
    ]:
        refused(firm.http.post(path, json=body), 409)

    profile = role.profile()
    assert (profile["score"]["score"], profile["score"]["failed"]) == (66, ["cat"])
    assert (profile["work"]["tasks"], profile["work"]["usage"]["modelCalls"]) == (0, 0)
    firm.ask("DELETE", goal.path)
    jar = role.folder / "cases/Bee/files/hive/jar.txt"
    jar.write_text("honey, and more")
    assert role.profile()["score"] is None
    jar.write_text("honey")
    assert role.profile()["score"] == profile["score"]
    assert role.edit(definition("ant"))["score"] is None


def test_a_case_whose_checks_cannot_fail_or_cannot_pass_is_no_case(firm):
    role = Role(firm)
    for change, cause in [
        ({"checks": ["true"]}, "passes before any work"),
        ({"checks": [{"title": "It reads well"}]}, "cannot fail"),
        ({"checks": [{"command": "true", "guard": True}]}, "cannot fail"),
        ({"checks": ["false", {"command": "false", "guard": True}]}, "is a guard, but fails"),
        ({"checks": ["no-such-program"]}, "not installed"),
        ({"files": [{"path": "../up.txt", "content": ""}]}, "relative path"),
        ({"files": [{"path": n, "content": ""} for n in ("a", "a/b")]}, "cannot be saved"),
    ]:
        refused(firm.http.post(f"{role.path}/cases", json=case("ant") | change), 400, cause)
    assert list((role.folder / "cases").iterdir()) == []
    refused(firm.http.post(f"{role.path}/benchmark"), 409, "no cases")
    refused(firm.http.post(f"{role.path}/train", json={"revisions": 6}), 422, "revisions")
    validator = role.path.replace(role.id, "org-validator")
    refused(firm.http.post(f"{validator}/cases", json=case("ant")), 409, "write files")

    firm.post(f"{role.path}/cases", case("ant"))
    refused(firm.http.post(f"{role.path}/cases", json=case("ant")), 409, "already")
    role.write_case("bee", "title: Write bee\nchecks: [echo a: b]")
    refused(firm.http.post(f"{role.path}/benchmark"), 400, "bee/case.yaml", "Quote it")
    assert "bee/case.yaml" in role.profile()["controls"]["benchmark"]
    role.write_case("bee", "title: Write bee\nchecks: test -f out.txt", **{"files/out.txt": ""})
    view = role.start("benchmark").rests("failed")
    assert "The case bee cannot be used" in view["statusReason"]
    assert (firm.calls(), role.profile()["scores"]) == ([], [])
    firm.ask("DELETE", f"{role.path}/cases/bee")
    assert [each["id"] for each in role.profile()["cases"]] == ["ant"]


def test_a_case_that_fails_while_a_skill_is_missing_waits_for_a_retry(firm):
    role = Role(firm, [], ["ant"])
    role.edit(definition(head="inherits: base\nskills: spelling"))
    firm.play(org_scribe=scribe)
    goal = role.start("benchmark")
    assert "There is no skill spelling" in goal.rests("blocked")["statusReason"]
    assert role.profile()["scores"] == []

    skill = role.folder.parent.parent / "skills/spelling/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\ndescription: Spells.\n---\nSpell it.")
    firm.play(org_scribe=[write("out.txt", "ant\n"), DONE])
    goal.do("retry", task=1)
    assert goal.rests("completed")["training"]["trials"][0]["score"] == 100
    refused(firm.http.post(f"{role.path}/promote"), 409, "own skill spelling")


def test_an_outage_a_spent_budget_a_stop_and_a_crash_are_no_low_score(own_firm):
    firm = own_firm()
    role = Role(firm, ["ant"], ["ant"])
    firm.play(org_scribe=Fault(503))
    goal = role.start("benchmark", budget={"tokens": 100})
    assert goal.rests("blocked")["obstacle"] == "model"
    refused(firm.http.post(f"{role.path}/benchmark"), 409, goal.id)

    firm.play(org_scribe=turns(call("list_files", path="."), scribe))
    goal.do("resume")
    assert goal.rests("blocked")["obstacle"] == "budget"

    asked, over = threading.Semaphore(0), threading.Event()
    firm.play(org_scribe=lambda request: asked.release() or (over.wait() and DONE))
    try:
        firm.ask("PATCH", goal.path, {"budget": {"tokens": 10_000}})
        asked.acquire()
        goal.do("stop")
        goal.rests("stopped")
        goal.do("resume")
        asked.acquire()
        assert role.profile()["scores"] == []
        # The goal keeps the definition and the cases that it began with.
        tried = role.profile()["agent"]["version"]
        role.edit(definition())
        firm.ask("DELETE", f"{role.path}/cases/ant")
        firm.kill()
    finally:
        over.set()
    firm.play(org_scribe=scribe)
    firm.start()
    goal.rests("completed")
    [score] = role.profile()["scores"]
    assert (score["score"], score["version"]) == (100, tried)


def test_real_work_gives_a_record_and_an_accepted_task_becomes_a_case(firm):
    project = {"glassfirm.toml": 'mounts = "data"', ".gitignore": "data\n", "data/two": "2"}
    company = firm.company(CODER, project | {"notes.txt": "old"})
    path = f"/companies/{company['id']}/agents/org-coder"
    gives_up = call("finish", status="fail", summary="No")
    firm.play(org_coder=attempts(gives_up, [write("add.py", ADD), DONE]))
    check = 'test "$(python3 add.py $(cat data/two) 3)" = 5'
    first = firm.goal(company, quick=True, checks=[check])
    first.rests("completed")
    firm.play(org_coder=[write("b.txt", "b"), DONE])
    firm.goal(company, quick=True, checks=["grep b b.txt"]).rests("completed")
    work = firm.get(path)["work"]
    assert (work["tasks"], work["firstPasses"], work["usage"]["modelCalls"]) == (2, 1, 3)

    saved = firm.post(f"{path}/cases/from-task", {"taskId": f"{first.id}-t1", "id": "add"})
    assert (saved["title"], saved["project"], saved["fileCount"]) == ("Add numbers", True, 3)
    other = f"/companies/{firm.company(None)['id']}/agents/org-coder"
    refused(firm.http.post(f"{other}/cases/from-task", json={"taskId": f"{first.id}-t1"}), 404)
    assert firm.get(f"{other}/cases") == []

    firm.play()
    firm.model.requests.clear()
    goal = Goal(firm, firm.post(f"{path}/benchmark")["id"], company)
    assert goal.rests("completed")["training"]["trials"][0]["score"] == 100
    [built] = firm.calls("org-coder")
    assert "notes.txt" in built.brief
    assert "b.txt" not in built.brief
    assert "Earlier goals" not in built.brief
    assert firm.get(path)["work"] == work
