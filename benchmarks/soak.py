"""Kill the server at random while goals run side by side: `python -m benchmarks.soak`.

Each kind of goal first runs undisturbed. Then the server gets SIGKILL again and again, and every
goal must end as its kind did: the same status, files, evidence and attempts. No recorded reply may
be requested again, no command may run twice, the journal may have no gap, and no process may
outlive its server.

Half of the finished goals are undone and delivered again, and some kills are aimed between two
files of such a write. After every kill, each folder must be exactly as before or after its goal.
Only a write that left its marker is excused, and only until a server has started.

The seed fixes the goals and the delays; the scheduler adds its own chance.
"""

import argparse
import math
import random
import shutil
import signal
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import httpx

from glassfirm.delivery.transaction import MARKER
from tests.firm import AT_REST, Goal
from tests.model_server import ModelServer
from tests.postgres import Postgres
from tests.runtime import faults
from tests.runtime.crash_scenarios import KINDS, CrashModel, audit, orphans, outcome
from tests.runtime.killable import KillableServer
from tests.runtime.scenes import repository

AT_ONCE = 5
WHILE_STARTING = 0.1
"""The share of kills that do not wait for the server to be up."""
AIMED = 0.3
"""The share of servers that die at one of the first files that they write to a folder."""
SETTLING = 0.7
"""How often a write that was cut short is looked at once settled. Or else work goes on."""
UNDONE = 0.5
PATIENCE = 120
"""Seconds in which a server that is left alone must get somewhere."""

Contents = frozenset[tuple[str, int, bytes | None]]


def contents(goal: Goal) -> Contents:
    """The path, mode and bytes of everything in the person's folder."""
    return frozenset(
        (str(path), path.lstat().st_mode, path.read_bytes() if path.is_file() else None)
        for path in goal.folder.rglob("*")
    )


def is_writing(goal: Goal) -> bool:
    return bool((repository(goal) / MARKER).exists())


class Soak:
    def __init__(self, firm: KillableServer, chance: random.Random, undone: float) -> None:
        self.firm, self.chance, self._undone = firm, chance, undone
        self.goals: dict[Goal, str] = {}
        self.counts = Counter[str]()
        self.problems: list[str] = []
        self._busy: dict[Goal, int] = {}
        self._errands: dict[Goal, list[str]] = {}
        self._before: dict[Goal, Contents] = {}
        self._seen: dict[Goal, dict[Contents, str]] = defaultdict(dict)

    def begin(self, kind: str) -> None:
        fields = dict(KINDS[kind][0])
        company = self.firm.company(fields.pop("graph"), fields.pop("files", None))
        before = contents(Goal(self.firm, "", company))
        goal = self.firm.goal(company, title=kind, **fields)
        self.goals[goal], self._busy[goal], self._before[goal] = kind, 0, before
        self._errands[goal] = ["undo", "deliver"] if self.chance.random() < self._undone else []

    def attend(self) -> int:
        """Do what a person would. Returns the number of events that are new."""
        new = 0
        for goal, seen in list(self._busy.items()):
            view = goal.view()
            new, self._busy[goal] = new + view["seq"] - seen, view["seq"]
            for request in view["requests"]:
                self.firm.post(f"/approvals/{request['id']}", {"approve": True, "message": "Yes"})
            if "its worker died each time" in (view["statusReason"] or ""):
                self.counts["resumed"] += 1  # with so many kills, that guard is right
                goal.do("resume")
            elif view["status"] == "completed" and self._errands[goal]:
                self._run_errand(goal)
            elif view["status"] in AT_REST and not view["requests"]:
                del self._busy[goal]
        return new

    def watch(self, events: float = math.inf, deadline: float = math.inf) -> None:
        """Until so many more have been recorded, the deadline, or every goal has come to rest."""
        moved = time.monotonic()
        while self._busy and events > 0 and time.monotonic() < deadline:
            time.sleep(0.1)
            if new := self.attend():
                events, moved = events - new, time.monotonic()
            assert time.monotonic() - moved < PATIENCE, [goal.view() for goal in self._busy]

    def finish(self) -> None:
        self.watch()
        self.firm.settled()

    def live_a_while(self, seconds: float) -> None:
        """Start a server, and wait for some events, or about so many seconds.

        A few lives are much longer than that, or no long job would ever end.
        """
        chance, firm = self.chance, self.firm
        kinds, events = chance.choices(list(KINDS), k=AT_ONCE), chance.randint(1, 100)
        deadline = time.monotonic() + seconds * chance.expovariate(1)
        luck, file, settles = chance.random(), chance.randint(1, 3), chance.random() < SETTLING
        if settles and any(map(is_writing, self._busy)):
            self._settle()
        elif luck < WHILE_STARTING:
            self.launch()
            time.sleep(chance.uniform(0, 0.4))
        elif luck < WHILE_STARTING + AIMED and self._busy:
            self.launch(partial(faults.die_at_file, file))
            with suppress(httpx.TransportError):
                firm.ready()
                self.watch(events, deadline)
        else:
            self.launch()
            firm.ready()
            self.attend()
            for kind in kinds[len(self._busy) :]:
                self.begin(kind)
            self.watch(events, deadline)
            time.sleep(chance.uniform(0, 0.05))

    def launch(self, prepare: object = None) -> None:
        self.firm.prepare = prepare
        self.firm.launch()

    def look(self, when: str) -> None:
        """Note what the folders hold, while no server runs."""
        for goal in self._busy:
            if is_writing(goal):
                self.counts["cut short"] += 1
            else:
                self._seen[goal].setdefault(contents(goal), when)

    def judge_folders(self) -> None:
        for goal, seen in self._seen.items():
            before, after = self._before[goal], contents(goal)
            self.problems += [
                f"{when}, the folder of {goal.id} was neither as before nor as after: {set(held)}"
                for held, when in seen.items()
                if held not in (before, after)
            ]

    def _settle(self) -> None:
        """A server that delivers nothing anew, so that what it rolls back stays to be seen."""
        self.launch(partial(faults.spoil, "deliver", "hangs"))
        deadline = time.monotonic() + PATIENCE
        while any(map(is_writing, self._busy)):
            assert time.monotonic() < deadline, "A write that was cut short is never settled."
            time.sleep(0.02)

    def _run_errand(self, goal: Goal) -> None:
        """It is done again if the server dies meanwhile."""
        errand = self._errands[goal][0]
        if problem := goal.do(errand)["problem"]:
            self.problems.append(f"{errand} of {goal.id}: {problem}")
        elif errand == "undo" and contents(goal) != self._before[goal]:
            self.problems.append(f"undoing {goal.id} left {set(contents(goal))}")
        self.counts[self._errands[goal].pop(0)] += 1


def outlived(root: Path) -> list[str]:
    """The processes that are still there some seconds after their server has gone."""
    deadline = time.monotonic() + 10
    while (found := orphans(root)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return found


def soak(root: Path, kills: int, seed: int, minutes: float, settings: dict[str, str]) -> list[str]:
    """Returns what went wrong."""
    crash_model, problems = CrashModel(delay=0.02), []
    with ModelServer(crash_model) as model:
        firm = KillableServer(root, model, fault_seconds=PATIENCE, **settings).start()
        try:
            calm, rough = (Soak(firm, random.Random(seed), share) for share in (0, UNDONE))
            for kind in KINDS:
                calm.begin(kind)
            calm.finish()
            expected = {kind: outcome(goal) for goal, kind in calm.goals.items()}
            firm.kill()
            end = time.monotonic() + 60 * minutes
            for kill in range(1, kills + 1):
                rough.live_a_while((end - time.monotonic()) / (kills + 1 - kill))
                firm.kill()
                if firm.process.returncode != -signal.SIGKILL:
                    problems.append(f"before kill {kill}, the server ended by itself")
                problems += [f"kill {kill} left an orphan: {each}" for each in outlived(root)]
                rough.look(f"after kill {kill}")
            rough.launch()
            firm.ready()
            rough.finish()
            rough.judge_folders()
            problems += rough.problems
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
        f"{rough.counts['undo']} goals were undone and delivered again, and "
        f"{rough.counts['cut short']} times a kill left a write to a folder unsettled.\n"
        f"{rough.counts['resumed']} times a goal was parked for dying too often, and resumed."
    )
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=13, help="to fit the kills into")
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    options, began = parser.parse_args(), time.monotonic()
    root = Path(tempfile.mkdtemp(prefix="glassfirm-soak-")).resolve()
    with ExitStack() as stack:
        settings = {}
        if options.database == "postgresql":
            settings["database_url"] = stack.enter_context(Postgres()).database()
        problems = soak(root, options.kills, options.seed, options.minutes, settings)
    print(*problems, f"{len(problems)} problems in {time.monotonic() - began:.0f} s.", sep="\n")
    if problems:
        print(f"The data and the log are in {root}.")
    else:
        shutil.rmtree(root)
    return int(bool(problems))


if __name__ == "__main__":
    raise SystemExit(main())
