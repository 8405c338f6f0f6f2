"""What the grounds add to a goal's wait: whole goals on a real server, with and without them."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.proving.deciding import FAULT_SECONDS, STEADY_SECONDS
from tests.cast import DONE, cast, item, items, turns, write
from tests.firm import Firm, evidence
from tests.model_server import ModelServer

MOST_ADDED = 2
"""Seconds, on a small goal. A slow suite may take that much beyond its budgets."""

_WORK = """\
def days(year, month):
    if month == 2:
        leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
        return 29 if leap else 28
    return 30 if month in (4, 6, 9, 11) else 31
"""
_MONTHS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
_OPEN = f"[days(2023, m) for m in range(1, 13)] == {_MONTHS} and days(2024, 2) == 29"
_SEALED = "[days(y, 2) for y in (1900, 2000, 2010, 2012, 2100)] == [28, 29, 28, 29, 28]"


@dataclass(frozen=True)
class Scene:
    name: str
    runs: int = 1
    quick: bool = False
    reply_seconds: float = 0
    suite_seconds: float = 0
    """A slow suite has no twin, so that all that is added has a budget."""

    @property
    def allowed(self) -> float:
        return MOST_ADDED + (STEADY_SECONDS + FAULT_SECONDS if self.suite_seconds else 0)


SCENES = (
    Scene("`--quick`, an instant model", runs=3, quick=True),
    Scene("planned, an instant model", runs=3),
    Scene("planned, 5 s a reply", reply_seconds=5),
    Scene("`--quick`, a suite of 3 s", quick=True, suite_seconds=3),
)


def measure(scenes: tuple[Scene, ...] = SCENES) -> bool:
    """Prints a table, and says whether every goal kept to its target."""
    with ExitStack() as stack:
        model = stack.enter_context(ModelServer(cast()))

        def server(steady: float, faults: float) -> Firm:
            root = Path(stack.enter_context(TemporaryDirectory()))
            firm = Firm(root, model, fresh=True, steady_seconds=steady, fault_seconds=faults)
            stack.callback(firm.start().kill)
            _goal(firm, Scene("warming up", quick=True), grounds=False)
            return firm

        bare, full, met = server(0, 0), server(STEADY_SECONDS, FAULT_SECONDS), True
        print("\n| Goal | Without | With | Added | Target | Model calls | Faults caught |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for scene in scenes:
            pairs = [
                (_goal(bare, scene, grounds=False), _goal(full, scene, grounds=True))
                for _ in range(scene.runs)
            ]
            without, with_them = (median(pair[n].seconds for pair in pairs) for n in (0, 1))
            before, after = pairs[-1]
            print(
                f"| {scene.name} | {without:.1f} s | {with_them:.1f} s | "
                f"{with_them - without:.1f} s | {scene.allowed:g} s | "
                f"{before.calls}, then {after.calls} | {after.faults} |",
                flush=True,
            )
            met &= with_them - without <= scene.allowed
    return met


@dataclass(frozen=True)
class _Ran:
    seconds: float
    calls: int
    faults: str


def _goal(firm: Firm, scene: Scene, *, grounds: bool) -> _Ran:
    def command(*claims: str) -> str:
        python = f'python3 -c "from days import days; assert {" and ".join(claims)}"'
        return f"sleep {scene.suite_seconds} && {python}" if scene.suite_seconds else python

    if grounds and not scene.suite_seconds:
        check = item("Counts days", command(_OPEN), sealedCommand=command(_SEALED))
    else:
        check = item("Counts days", command(_OPEN, _SEALED))
    parts = cast(goal_benchmark=items(check), org_coder=turns([write("days.py", _WORK), DONE]))

    def answer(request: object) -> object:
        time.sleep(scene.reply_seconds)
        return parts(request)

    firm.model.answer = answer
    firm.model.requests.clear()
    company, began = firm.company(), time.perf_counter()
    view = firm.goal(company, title="Write days(year, month)", quick=scene.quick).rests("completed")
    seconds, strength = time.perf_counter() - began, view["tasks"][0]["strength"]
    if evidence(view) != ["checked"]:
        raise RuntimeError(f"The item ended as {evidence(view)}")
    faults = f"{strength['caught']} of {strength['seeded']}" if strength else "none seeded"
    return _Ran(seconds, len(firm.calls()), faults)
