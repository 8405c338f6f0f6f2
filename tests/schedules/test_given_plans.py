"""A goal that comes with its plan."""

from tests.cast import CODER, item
from tests.firm import evidence

ADDS = item("Adds", 'bash "$CHECKS/adds.sh"', id="adds")
PLAN = {
    "seq": 1,
    "title": "Write add.py",
    "items": [ADDS, item("Keeps the notes", "grep -q old notes.txt", id="notes")],
    "files": [{"path": "adds.sh", "content": 'test "$(python3 add.py 2 3)" = 5'}],
}


def test_a_given_plan_saves_the_planning_and_is_vetted_on_the_base(firm):
    view = firm.goal(graph=CODER, files={"notes.txt": "old"}, tasks=[PLAN]).rests("completed")
    assert evidence(view) == ["checked", "checked"]
    owned = [(each["owner"], each["guard"]) for each in view["tasks"][0]["items"]]
    assert owned == [("person", False), ("person", True)]
    assert {request.agent for request in firm.calls()} == {"org-coder", "ceo"}


def test_a_plan_that_cannot_work_is_refused_before_any_cost(firm):
    path = f"/companies/{firm.company(CODER)['id']}/goals"
    for change, cause in [
        ({"dependsOn": [7]}, "depends on 7"),
        ({"items": [ADDS, ADDS]}, "Two items have the id adds"),
        ({"items": [ADDS | {"node": "org-poet"}]}, "org-poet"),
        ({"items": []}, "Give its items too"),
        ({"files": [{"path": "../up", "content": ""}]}, "short relative path"),
    ]:
        response = firm.http.post(path, json={"title": "Add", "tasks": [PLAN | change]})
        assert (response.status_code, cause in response.text) == (400, True), response.text
    assert firm.get(path) == []
