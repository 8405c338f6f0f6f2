"""Bodies, limits and the shapes that scripts rely on."""

import json
import socket
from itertools import pairwise

import pytest

from glassfirm.api.request_guard import MAX_BODY, MAX_VALUES
from glassfirm.graph.shape import MAX_EDGES, MAX_NODES
from tests.api import scene
from tests.api.clients import by_hand, refused, status_of
from tests.needs import need


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b'{"name": ', 400, "JSON"),
        (b'{"name": "\xff"}', 400, "JSON"),
        (b'{"name": "\\ud800"}', 400, "JSON"),
        (b'{"name": NaN}', 400, "JSON"),
        (b"[" * 100_000, 400, "JSON"),
        (b"", 422, "body"),
        (b"[]", 422, "body"),
        (b'{"name": "  "}', 422, "name"),
        (b'{"name": "a\\u0000"}', 422, "name"),
        (b'{"name": "A", "descripton": ""}', 422, "descripton"),
        (b'{"name": "A", "goal": [%s0]}' % (b"0," * MAX_VALUES), 413, "values"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_body_is_refused_with_its_cause(firm, body, status, words):
    refused(firm.http.post("/companies", content=body), status, words)


@pytest.mark.parametrize("label", [None, "application/x-www-form-urlencoded", "text/plain"])
def test_json_is_read_as_people_send_it(firm, label):
    body = '\ufeff{\r\n"name": "星火", "plan": false}\r\n'.encode()
    headers = {"Content-Type": label} if label else {}
    for content in (body, iter([body[:9], body[9:]])):
        assert (
            firm.http.post("/companies", content=content, headers=headers).json()["name"] == "星火"
        )


def test_a_large_or_unknown_callers_body_is_refused_before_it_is_sent(firm):
    with by_hand(firm, "POST /api/companies", f"Content-Length: {MAX_BODY + 1}") as connection:
        assert status_of(connection) == 413
    with by_hand(firm, "POST /api/companies", "Content-Length: 9", token="wrong") as connection:
        assert status_of(connection) == 401
    refused(firm.http.post("/companies", content=iter([b" " * 2**20] * 9)), 413, "8 MiB")


def test_half_a_request_does_nothing(firm):
    company = firm.company()
    path, body = f"/companies/{company['id']}", b'{"name": "Half"}'
    with by_hand(firm, f"PATCH /api{path}", f"Content-Length: {len(body) + 1}") as connection:
        connection.sendall(body)
        firm.get(path)
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(1) == b""
    assert firm.ask("PATCH", path, {"goal": "Whole"})["name"] == company["name"]


def test_graphs_over_a_limit_are_refused(firm):
    path = f"/companies/{firm.company()['id']}/org-graph"
    before, edge = firm.get(path), {"from": "a", "to": "b"}
    roles = [f"org-r{n}" for n in range(MAX_NODES + 1)]

    def pinned(**work):
        return {"nodes": [{"roleName": role, "workGraph": work} for role in roles[:6]]}

    for method, body, status, *words in [
        ("POST", {"nodes": roles}, 422, "nodes", "200"),
        ("POST", {"nodes": ["org-a"], "edges": [edge] * (MAX_EDGES + 1)}, 422, "edges", "2000"),
        ("POST", pinned(nodes=[], edges=[edge] * 400), 400, "edges", "2,000"),
        ("POST", pinned(nodes=[{"step": "a"}] * MAX_NODES), 400, "nodes", "1,000"),
        ("PATCH", {"addNodes": roles[:-2]}, 400, "nodes", "200"),
        ("PATCH", {"removeNodes": roles}, 400, "removeNodes", "200"),
        ("PATCH", {"removeEdges": [edge] * (MAX_EDGES + 1)}, 400, "removeEdges", "2,000"),
    ]:
        refused(firm.http.request(method, path, json=body), status, *words)
    assert firm.get(path) == before

    chain = [{"from": a, "to": b} for a, b in pairwise(roles[:-1])]
    back = {"from": roles[-2], "to": roles[0], "condition": "fail", "edgeKind": "backward"}
    loops = [back | {"failReason": f"r{n}" if n else None} for n in range(MAX_EDGES - len(chain))]
    assert firm.post(f"{path}/validate", {"nodes": roles[:-1], "edges": chain + loops}) == []


def test_a_wrong_route_or_method_is_named(firm):
    refused(firm.http.get("/compnies"), 404, "/api/compnies")
    response = firm.http.delete("/me")
    refused(response, 405, "DELETE")
    assert "GET" in response.headers["allow"]


def test_goals_tasks_and_lists_have_their_promised_shapes(firm):
    need("bwrap")
    goal = scene.finished(firm)
    view, company = goal.view(), f"/companies/{goal.company['id']}"
    task, *subtasks = view["tasks"]
    for shown, fields in [
        (view, "id companyId title status statusReason round analysis score reviews budget"),
        (view["usage"], "inputTokens outputTokens cachedTokens modelCalls costUsd"),
        (task, "id goalId parentTaskId seq title description status statusReason failReason"),
        (task, "acceptanceMode executionMode priority dependsOn"),
        (task["items"][0], "id title status evidence"),
        (goal.events()[0], "seq at type level source data"),
    ]:
        assert set(fields.split()) <= set(shown)
    assert goal.events()[0]["at"].endswith("Z") and view["usage"]["costUsd"] is None
    assert firm.get(f"{company}/goals", withTasks=1) == [view]
    assert firm.get(f"{company}/goals") == [view | {"tasks": []}]
    assert firm.get(f"{company}/tasks") == firm.get(f"{goal.path}/tasks") == view["tasks"]
    assert firm.get(f"{goal.path}/tasks", parentTaskId="") == [task]
    assert firm.get(f"{goal.path}/tasks", parentTaskId=task["id"]) == subtasks
    assert firm.get(f"{goal.path}/tasks", offset=1, limit=1) == subtasks[:1]
    assert firm.get(f"/tasks/{subtasks[0]['id']}") == subtasks[0]
    assert "acceptance.md" in json.dumps(firm.get(f"{goal.path}/artifacts"))
    assert firm.get(goal.path, atSeq=1)["tasks"] == []
    refused(firm.http.get(f"{goal.path}/diff?taskId=none&unproven=1"), 404, "taskId")
    refused(firm.http.post(f"{goal.path}/pause"), 409, "completed")
    refused(firm.http.get("/goals", params={"limit": 0}), 422, "limit")
