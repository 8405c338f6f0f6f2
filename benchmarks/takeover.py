"""How long a goal stands still when its worker is lost: `python -m benchmarks.takeover`.

A server and its workers run on a PostgreSQL of their own, with default settings and a scripted
model. Each time runs from the signal until a client sees another worker's `driver.started`.
"""

import argparse
import signal
import statistics
import tempfile
import time

from tests.cast import cast
from tests.firm import Firm
from tests.model_server import ModelServer
from tests.postgres import Postgres
from tests.runtime.scenes import assert_whole, driver_of, eventually, in_a_call

FATES = {
    "killed": (signal.SIGKILL, 5),
    "frozen": (signal.SIGSTOP, 30),
    "drained": (signal.SIGTERM, 5),
}
"""Each one's signal, and the seconds that it may take."""


def takeover(firm: Firm, fate: signal.Signals) -> float:
    goal, held = in_a_call(firm)
    lost, since = driver_of(goal), goal.view()["seq"]
    began = time.monotonic()
    lost.send_signal(fate)
    if fate == signal.SIGTERM:  # its call ends as soon as it has begun to drain
        eventually(
            lambda: not any(w["working"] for w in firm.get("/workers") if w["id"] == lost.id)
        )
        held.go.set()
    next(event for event in firm.follow(goal.path, since) if event["type"] == "driver.started")
    seconds = time.monotonic() - began
    held.go.set()
    assert_whole(goal)
    lost.wait()
    firm.add_workers()
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs, missed = parser.parse_args().runs, False
    with (
        Postgres() as postgres,
        ModelServer(cast()) as model,
        tempfile.TemporaryDirectory() as root,
    ):
        firm = Firm(root, model, fresh=True, workers=2, database_url=postgres.database()).start()
        try:
            print(f"{'worker':8} {'median':>8} {'worst':>8} {'limit':>8}")
            for name, (fate, limit) in FATES.items():
                times = [takeover(firm, fate) for _ in range(runs)]
                print(f"{name:8} {statistics.median(times):6.1f} s {max(times):6.1f} s {limit:6} s")
                missed |= max(times) > limit
        finally:
            firm.kill()
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
