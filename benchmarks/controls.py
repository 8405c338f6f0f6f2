"""How fast a stop stops and an event arrives, and what waiting costs.

    python -m benchmarks.controls

It runs a real server with a real sandbox, on Linux. A script plays the model. The clients share
the machine with the server, so their time is part of each figure.
"""

import asyncio
import json
import os
import re
import select
import statistics
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, aclosing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import aiohttp
from rich.console import Console
from rich.table import Table

from tests.api.clients import flood, stalled
from tests.cast import ADD, CAST, CODER, DONE, cast, turns, write
from tests.firm import TOKEN, Firm, Goal
from tests.model_server import ModelServer, Reply, call

STOPS = 9
SUBSCRIBERS = 50
REPLAYED = 20_000
PARKED = 200
IDLE_SECONDS = 20
STALLED = 10
KINDS = {"stream": "SSE", "ws": "WebSocket"}


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    def row(self) -> tuple[str, ...]:
        measured = f"{self.value:,.{0 if self.value >= 1000 else 1}f} {self.unit}"
        if self.at_most:
            target, met = f"≤ {self.at_most:,}", self.value <= self.at_most
        elif self.at_least:
            target, met = f"≥ {self.at_least:,}", self.value >= self.at_least
        else:
            return self.what, measured
        return self.what, measured, target, "met" if met else "MISSED"


def stopping(firm: Firm) -> Iterator[Figure]:
    """From just before the request is sent, until the other side has seen the end."""
    requests, commands = [], []
    company, never = firm.company(CODER), threading.Event()
    firm.play(task_planning=lambda request: never.wait())
    for _ in range(STOPS):
        goal = firm.goal(company)
        request = firm.model.wait_for(lambda request, id=goal.id: request.goal == id)
        requests.append(_stop(goal, lambda request=request: request.aborted.wait(60)))
    yield Figure(f"Stop aborts the model request, median of {STOPS}", _median(requests), "ms", 100)

    firm.play(org_coder=call("run_command", command="sleep 600 & sleep 600 & wait"))
    for _ in range(STOPS):
        goal = firm.goal(company, quick=True, checks=['test "$(python3 add.py 2 3)" = 5'])
        goal.sees("tool.started")
        while len(sleepers := _descendants(firm.process.pid, "sleep")) < 2:
            time.sleep(0.02)
        handles = [os.pidfd_open(pid) for pid in sleepers]
        commands.append(
            _stop(
                goal,
                lambda handles=handles: all(select.select([h], [], [], 60)[0] for h in handles),
            )
        )
        for handle in handles:
            os.close(handle)
    yield Figure(
        f"Stop kills a command's children, median of {STOPS}", _median(commands), "ms", 100
    )


def latency(firm: Firm) -> Iterator[Figure]:
    """From an event's own time, which is before its commit, while a goal is built and proven."""
    ready = threading.Event()
    slowly = Reply("word " * 2000, [write("add.py", ADD), DONE], delay=4)
    firm.play(
        task_planning=lambda request: ready.wait() and CAST["task-planning"],
        org_coder=turns(slowly, DONE),
    )
    goal = firm.goal()
    firm.model.wait_for(lambda request: request.goal == goal.id)
    token = firm.post("/users", {"name": "viewer"})["token"]
    firm.ask("PUT", f"/companies/{goal.company['id']}/members/viewer", {"role": "viewer"})
    since, joined, delays = goal.view()["seq"] - 1, [], []

    async def subscribe(kind: str) -> None:
        async with aclosing(_events(firm, goal.path, kind, since, token)) as events:
            joined.append(await anext(events))
            if len(joined) == SUBSCRIBERS:
                ready.set()
            async for event in events:
                delays.append(datetime.now(UTC) - datetime.fromisoformat(event["at"]))

    async def everyone() -> None:
        await asyncio.gather(*(subscribe(kind) for kind in [*KINDS] * (SUBSCRIBERS // 2)))

    asyncio.run(everyone())
    assert len(delays) == SUBSCRIBERS * (goal.rests("completed")["seq"] - since - 1)
    cuts = statistics.quantiles([delay.total_seconds() * 1000 for delay in delays], n=100)
    yield Figure(f"Event to {SUBSCRIBERS} subscribers, median of {len(delays):,}", cuts[49], "ms")
    yield Figure(f"Event to {SUBSCRIBERS} subscribers, p99", cuts[98], "ms", 100)


def replay(firm: Firm) -> Iterator[Figure]:
    """Connecting, and parsing each event, are included."""
    firm.play(task_planning=flood(REPLAYED, size=100))
    goal = firm.goal()
    last = _parked(goal)
    assert last > REPLAYED

    async def rate(kind: str) -> float:
        start = time.perf_counter()
        async with aclosing(_events(firm, goal.path, kind)) as events:
            for seq in range(1, last + 1):
                assert (await anext(events))["seq"] == seq
        return last / (time.perf_counter() - start)

    for kind, name in KINDS.items():
        rates = [asyncio.run(rate(kind)) for _ in range(3)]
        what = f"Replay over {name}, median of 3"
        yield Figure(what, statistics.median(rates), "events/s", at_least=20_000)


def memory(firm: Firm) -> Iterator[Figure]:
    """Queues would hold all that flows. The same flow with no subscriber is the control."""
    firm.play(task_planning=flood(1500, size=1200))
    goal = firm.goal(budget={"tokens": 10**9})
    _parked(goal)

    def flow(rounds: int) -> float:
        for _ in range(rounds):
            goal.do("resume")
            _parked(goal)
        status = Path(f"/proc/{firm.process.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1000

    warm, alone = flow(2), flow(4)
    with ExitStack() as stack:
        for kind in [*KINDS] * (STALLED // 2):
            stack.enter_context(stalled(firm, goal.path, kind))
        stuck, start = flow(1), goal.view()["seq"]
        after = flow(4)
    flowed = len(firm.http.get(f"{goal.path}/events?sinceSeq={start}&limit=100000").content) / 1e6
    yield Figure("Server memory", warm, "MB")
    yield Figure(f"  growth over {flowed:.0f} MB of events, no subscriber", alone - warm, "MB")
    yield Figure(f"  the same with {STALLED} stalled subscribers", after - stuck, "MB")
    yield Figure("  held for each, once", (stuck - alone) / STALLED, "MB")


def idling(firm: Firm) -> Iterator[Figure]:
    """The goals wait for their company to get a graph."""
    with ThreadPoolExecutor(4) as pool:
        companies = [firm.company(graph=None) for _ in range(10)] * (PARKED // 10)
        list(pool.map(lambda company: firm.goal(company).rests("blocked"), companies))
    time.sleep(1)  # their drivers are still tidying up

    def used() -> float:
        fields = Path(f"/proc/{firm.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    before = used()
    time.sleep(IDLE_SECONDS)
    share = (used() - before) / IDLE_SECONDS * 100
    yield Figure(f"Idle with {PARKED} parked goals, over {IDLE_SECONDS} s", share, "% of a core", 2)


def _stop(goal: Goal, ended: Callable[[], bool]) -> float:
    with ThreadPoolExecutor(1) as pool:
        start = time.perf_counter()
        answered = pool.submit(goal.do, "stop")
        assert ended()
        seconds = time.perf_counter() - start
        answered.result()
    goal.rests("stopped")
    return seconds


def _median(seconds: list[float]) -> float:
    return statistics.median(seconds) * 1000


def _parked(goal: Goal) -> int:
    """Its last `seq`. Following a flood here would slow it down."""
    while (view := goal.view())["status"] != "blocked":
        time.sleep(0.05)
    return view["seq"]


def _descendants(pid: int, name: str) -> list[int]:
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(FileNotFoundError, ProcessLookupError):
            for child in map(int, listing.read_text().split()):
                named = Path(f"/proc/{child}/comm").read_text().strip() == name
                found += [child] * named + _descendants(child, name)
    return found


async def _events(
    firm: Firm, path: str, kind: str, since: int = 0, token: str = TOKEN
) -> AsyncIterator[dict]:
    url = f"{firm.url}/api{path}/{kind}?sinceSeq={since}"
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}) as session:
        if kind == "ws":
            async with session.ws_connect(url) as socket:
                async for message in socket:
                    yield json.loads(message.data)
            return
        async with session.get(url, raise_for_status=True) as response:
            rest = b""
            async for chunk in response.content.iter_any():
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    if line.startswith(b"data:"):
                        yield json.loads(line[5:])


def main() -> None:
    table = Table("Measure", "Result", "Target", "", caption="A script played the model.")
    with tempfile.TemporaryDirectory() as root, ModelServer(cast()) as model:
        firm = Firm(root, model, fresh=True).start()
        try:
            # Memory is first: a heap that has grown already would hide its growth.
            for measure in (memory, stopping, latency, replay, idling):
                for figure in measure(firm):
                    table.add_row(*figure.row())
        finally:
            firm.kill()
    Console(width=100).print(table)


if __name__ == "__main__":
    main()
