"""A goal's way from its title to delivered files."""

from tests.cast import ADD, tasks
from tests.firm import evidence


def test_a_goal_is_planned_built_proven_reviewed_and_delivered(firm):
    firm.play(task_planning=tasks({"title": "Write add.py", "acceptanceMode": "itemized"}))
    goal = firm.goal(graph=None, planCompany=True)
    view = goal.rests("completed")
    assert evidence(view) == ["checked", "checked"]
    assert (goal.folder / "add.py").read_text() == ADD
    assert [path.name for path in goal.folder.iterdir()] == ["add.py"]
    assert view["delivery"]["paths"] == ["add.py"]
    assert view["score"] == 92
    task, *subtasks = view["tasks"]
    assert [(s["parentTaskId"], s["status"]) for s in subtasks] == [(task["id"], "completed")] * 2
    assert firm.get(f"/companies/{goal.company['id']}")["orgGraphStatus"] == "ready"
    events = goal.events()
    assert [event["seq"] for event in events] == list(range(1, view["seq"] + 1))
    assert view["usage"]["modelCalls"] == len(firm.calls()) <= 14
    assert sum(request.size for request in firm.calls()) <= 70_000
