"""Kill the server at random while goals run side by side: `python -m benchmarks.soak`.

Each kind of goal first runs undisturbed. Then the server gets SIGKILL again and again, and every
goal must end as its kind did: the same status, files, evidence and attempts. No recorded reply may
be requested again, no command may run twice, the journal may have no gap, and no process may
outlive its server. The seed fixes the goals and the delays; the scheduler adds its own chance.
"""

import argparse
import math
import random
import shutil
import signal
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.firm import AT_REST, Goal
from tests.model_server import ModelServer
from tests.postgres import Postgres
from tests.runtime.crash_scenarios import KINDS, CrashModel, audit, orphans, outcome
from tests.runtime.killable import KillableServer

AT_ONCE = 5
WHILE_STARTING = 0.1
"""The share of kills that do not wait for the server to be up."""
PATIENCE = 120
"""Seconds in which a server that is left alone must get somewhere."""


class Soak:
    def __init__(self, firm: KillableServer, chance: random.Random) -> None:
        self.firm, self.chance = firm, chance
        self.goals: dict[Goal, str] = {}
        self.resumed = 0
        self._busy: dict[Goal, int] = {}

    def begin(self, kind: str) -> None:
        goal = self.firm.goal(title=kind, **KINDS[kind][0])
        self.goals[goal], self._busy[goal] = kind, 0

    def attend(self) -> int:
        """Do what a person would. Returns the number of events that are new."""
        new = 0
        for goal, seen in list(self._busy.items()):
            view = goal.view()
            new, self._busy[goal] = new + view["seq"] - seen, view["seq"]
            for request in view["requests"]:
                self.firm.post(f"/approvals/{request['id']}", {"approve": True, "message": "Yes"})
            if "its worker died each time" in (view["statusReason"] or ""):
                self.resumed += 1  # with so many kills, the guard against crash loops is right
                goal.do("resume")
            elif view["status"] in AT_REST and not view["requests"]:
                del self._busy[goal]
        return new

    def watch(self, events: float = math.inf) -> None:
        """Until so many more have been recorded, or every goal has come to rest."""
        moved = time.monotonic()
        while self._busy and events > 0:
            time.sleep(0.1)
            if new := self.attend():
                events, moved = events - new, time.monotonic()
            assert time.monotonic() - moved < PATIENCE, [goal.view() for goal in self._busy]

    def finish(self) -> None:
        self.watch()
        self.firm.settled()

    def live_a_while(self) -> None:
        """Counted in events, so that a slow machine gets as far between two kills."""
        chance = self.chance
        kinds, events = chance.choices(list(KINDS), k=AT_ONCE), chance.randint(1, 60)
        if chance.random() < WHILE_STARTING:
            return time.sleep(chance.uniform(0, 0.4))
        self.firm.ready()
        self.attend()
        for kind in kinds[len(self._busy) :]:
            self.begin(kind)
        self.watch(events)
        return time.sleep(chance.uniform(0, 0.05))


def outlived(root: Path) -> list[str]:
    """The processes that are still there some seconds after their server has gone."""
    deadline = time.monotonic() + 10
    while (found := orphans(root)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return found


def soak(root: Path, kills: int, seed: int, settings: dict[str, str]) -> list[str]:
    """Returns what went wrong."""
    crash_model, problems = CrashModel(delay=0.05), []
    with ModelServer(crash_model) as model:
        firm = KillableServer(root, model, **settings).start()
        try:
            calm, rough = Soak(firm, random.Random(seed)), Soak(firm, random.Random(seed))
            for kind in KINDS:
                calm.begin(kind)
            calm.finish()
            expected = {kind: outcome(goal) for goal, kind in calm.goals.items()}
            for kill in range(1, kills + 1):
                rough.live_a_while()
                firm.kill()
                if firm.process.returncode != -signal.SIGKILL:
                    problems.append(f"before kill {kill}, the server ended by itself")
                problems += [f"kill {kill} left an orphan: {each}" for each in outlived(root)]
                firm.launch()
            firm.ready()
            rough.finish()
            cut_off = 0
            for goal, kind in rough.goals.items():
                try:
                    cut_off += audit(goal, crash_model)
                    assert (ended := outcome(goal)) == expected[kind], f"{ended}, {expected[kind]}"
                except AssertionError as error:
                    problems.append(f"{goal.id} ({kind}): {error} {goal.view()['statusReason']}")
            views = [goal.view() for goal in rough.goals]
        finally:
            firm.kill()
    problems += ["the log has a traceback"] * ("Traceback" in firm.log.read_text())
    recorded = sum(view["usage"]["modelCalls"] for view in views)
    lost = sum(len(crash_model.given[goal.id]) for goal in rough.goals) - recorded
    print(
        f"{kills} kills with seed {seed}: {len(views)} goals, {sum(v['seq'] for v in views)} "
        f"events, {recorded} recorded replies.\nThe kills cut off {lost} requests, which were made "
        f"again, and {cut_off} writes and commands, of which the agents were told.\n"
        f"{rough.resumed} times a goal was parked for dying too often in a row, and resumed."
    )
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    options, began = parser.parse_args(), time.monotonic()
    root = Path(tempfile.mkdtemp(prefix="glassfirm-soak-")).resolve()
    with ExitStack() as stack:
        settings = {}
        if options.database == "postgresql":
            settings["database_url"] = stack.enter_context(Postgres()).database()
        problems = soak(root, options.kills, options.seed, settings)
    print(*problems, f"{len(problems)} problems in {time.monotonic() - began:.0f} s.", sep="\n")
    if problems:
        print(f"The data and the log are in {root}.")
    else:
        shutil.rmtree(root)
    return int(bool(problems))


if __name__ == "__main__":
    raise SystemExit(main())
