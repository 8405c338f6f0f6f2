"""The stream: replay, then live, over SSE and WebSocket."""

import asyncio
import socket
import struct
from contextlib import ExitStack
from itertools import islice

import pytest
from websockets.exceptions import ConnectionClosed

from glassfirm.api import leases
from tests.api.clients import flood, over_sse, over_ws, refused, stalled, websocket
from tests.cast import CAST, CODER
from tests.needs import need

both = pytest.mark.parametrize("follow", [over_sse, over_ws])


def company_path(firm):
    return f"/companies/{firm.company()['id']}"


def rename(firm, path, name):
    return firm.ask("PATCH", path, {"name": name})["seq"]


def test_a_goals_stream_replays_goes_live_and_closes_at_the_end(firm, gate):
    need("bwrap")
    firm.play(task_planning=gate.before(CAST["task-planning"]))
    goal = firm.goal(graph=CODER, title="加法\u2028\r\n\r\ndata: not an event")
    firm.model.wait_for()
    with over_sse(firm, goal.path) as sse, over_ws(firm, goal.path) as ws:
        firsts = next(sse), next(ws)
        gate.set()
        live = [[first, *rest] for first, rest in zip(firsts, (sse, ws), strict=True)]
    events = goal.events()
    assert live == [events, events]
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert (events[-1]["type"], events[-1]["data"]["status"]) == ("goal.status", "completed")
    for follow in (over_sse, over_ws):
        for since in (0, len(events) - 1, len(events), len(events) + 5):
            with follow(firm, goal.path, since) as replay:
                assert list(replay) == events[since:]
    with websocket(firm, f"{goal.path}/ws?sinceSeq={len(events)}") as connection:
        assert connection.subprotocol == "glassfirm"
        assert (list(connection), connection.close_code) == ([], 1000)


@both
def test_a_companys_stream_replays_and_stays_open(firm, follow):
    path = company_path(firm)
    past = firm.get(f"{path}/events")
    with follow(firm, path, 1) as events:
        assert list(islice(events, len(past) - 1)) == past[1:]
        for name in ("One", "Two"):
            seq, event = rename(firm, path, name), next(events)
            assert (event["seq"], event["source"]) == (seq, "user:admin")
            assert event["data"]["settings"]["name"] == name


@both
@pytest.mark.parametrize("last", [0, 3])
def test_last_event_id_outranks_the_address(firm, follow, last):
    with follow(firm, company_path(firm), 1, headers={"Last-Event-ID": str(last)}) as events:
        assert next(events)["seq"] == last + 1


def test_events_are_paged_and_filtered(firm):
    path = company_path(firm)

    def seqs(**params):
        return [event["seq"] for event in firm.get(f"{path}/events", **params)]

    assert seqs(sinceSeq=1, limit=2) == seqs(sinceSeq=1, untilSeq=3) == [2, 3]
    assert seqs(type=["company.created", "agent.hired"]) == [1, 3, 4, 5]
    refused(firm.http.get(f"{path}/events?sinceSeq=-1"), 422, "sinceSeq")
    refused(firm.http.get(f"{path}/stream", headers={"Last-Event-ID": "x"}), 422, "Last-Event-ID")


def test_reconnecting_among_5000_events_leaves_no_gap_and_no_repeat(firm, gate):
    firm.play(task_planning=gate.before(flood(5000)))
    goal, seen = firm.goal(), []

    def read(follow, count, **where):
        with follow(firm, goal.path, **where) as events:
            gate.set()
            seen.extend(islice(events, count))

    read(over_ws, 700)
    for count in (1, 1100, 63):
        read(over_sse, count, headers={"Last-Event-ID": str(seen[-1]["seq"])})
        read(over_ws, count, since=seen[-1]["seq"])
    read(over_sse, goal.rests("blocked")["seq"] - len(seen), since=seen[-1]["seq"])
    assert seen == goal.events()
    assert [event["seq"] for event in seen] == list(range(1, len(seen) + 1))
    texts = [event["data"]["text"] for event in seen if event["type"] == "model.streamed"]
    assert list(map(int, texts)) == list(range(5000))


def test_stalled_and_vanished_clients_hold_up_nobody_and_the_slow_miss_nothing(firm):
    path = company_path(firm)
    start = firm.get(path)["seq"]
    with ExitStack() as stack:
        stuck = [stack.enter_context(stalled(firm, path, kind)) for kind in ("stream", "ws") * 2]
        slow = [stack.enter_context(follow(firm, path, start)) for follow in (over_sse, over_ws)]
        keen = stack.enter_context(over_sse(firm, path, start))
        # 14 MB: more than the sockets hold, in more events than the live feed keeps.
        for number in range(70):
            seq = firm.ask("PATCH", path, {"description": f"{number:<200000}"})["seq"]
            assert next(keen)["seq"] == seq
        for connection in stuck[:2]:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            connection.close()
        assert firm.post(f"{path}/org-graph/replan")["seq"] > seq
        assert any(event["type"] == "org_graph.set" for event in keen)
        for events in slow:
            assert [event["seq"] for event in islice(events, 70)] == [*range(start + 1, seq + 1)]


@both
@pytest.mark.parametrize(
    ("method", "route", "then"),
    [
        ("POST", "/users/{user}/token", 401),
        ("DELETE", "/users/{user}", 401),
        ("DELETE", "{company}/members/{user}", 404),
    ],
)
def test_revoking_ends_a_stream_and_spares_the_others(firm, user, follow, method, route, then):
    company = firm.company()
    path, leaver = f"/companies/{company['id']}", user(company, "viewer")
    stayer, start = user(company, "viewer"), firm.get(path)["seq"]
    with (
        follow(firm, path, start - 1, token=leaver.token) as lost,
        follow(firm, path, start - 1, token=stayer.token) as kept,
    ):
        assert next(lost) == next(kept)
        firm.ask(method, route.format(company=path, user=leaver.name))
        seq = rename(firm, path, "A secret")
        assert {event["type"] for event in lost} <= {"company.member"}
        assert [event["seq"] for event in islice(kept, seq - start)] == [*range(start + 1, seq + 1)]
    refused(leaver.http.get(f"{path}/stream"), then)


def test_revoking_closes_a_silent_socket_and_says_why(firm, user):
    goal = firm.goal(graph=None)
    seq, viewer = goal.rests("blocked")["seq"], user(goal.company, "viewer")
    with websocket(firm, f"{goal.path}/ws?sinceSeq={seq - 1}", viewer.token) as connection:
        connection.recv(60)
        connection.send("What a client sends is ignored")
        firm.post(f"/users/{viewer.name}/token")
        with pytest.raises(ConnectionClosed) as closed:
            connection.recv(60)
    assert closed.value.rcvd.code == 1008


def test_a_lease_runs_out_by_itself(monkeypatch):
    async def silence():
        yield await asyncio.Event().wait()

    async def wait():
        await leases.Lease().next(silence())

    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.01)
    with pytest.raises(TimeoutError):
        asyncio.run(wait())
