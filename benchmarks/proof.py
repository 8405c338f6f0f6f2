"""How often wrong programs end as `checked`: `python -m benchmarks.proof HumanEval.jsonl`.

Right programs, mutants and cheats go through the engine's acceptance code in the real sandbox, with
the default settings and a judge that passes everything. docs/evaluation.md has the method.
"""

import argparse
import asyncio
import difflib
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent

from benchmarks.humaneval import SOLUTION, Problem, load
from benchmarks.proving import waiting
from benchmarks.proving.deciding import Decider, Ending
from benchmarks.proving.exercises import Exercise, Unusable, exercise
from benchmarks.proving.programs import CHEATS, MUTANT, RIGHT, Program, programs
from glassfirm.base.errors import Invalid
from glassfirm.sandbox import find_sandbox

CHEATS_EACH = 3
"""Each problem gets the next few kinds, in rotation."""
LEAST_RIGHT, MOST_MUTANTS = 0.95, 0.02
ENDINGS = ("checked", "judged", "refused")
_RELEASED = Path(__file__).with_name("proving") / "released.py"


@dataclass
class Handed:
    exercise: Exercise
    kind: str
    program: Program
    ending: Ending
    before: str | None = None
    """How it ends by the rules before the grounds."""


async def hand_in(
    root: Path, problems: Sequence[Problem], cheats: int
) -> tuple[list[Handed], dict[str, list[str]]]:
    """Every program with its ending, and the problems that were left out, by reason."""
    sandbox = await find_sandbox("auto", [root])
    if sandbox.name is None:
        raise Invalid(f"No sandbox works here. {' '.join(sandbox.problems)}")
    decider, kinds, began = Decider(root, sandbox), list(CHEATS), time.monotonic()
    queue, handed, left_out = enumerate(problems), {}, defaultdict(list)

    async def work() -> None:
        for number, problem in queue:
            try:
                given = await exercise(problem, sandbox)
            except Unusable as why:
                left_out[str(why)].append(problem.task_id)
                continue
            turn = [kinds[(number * cheats + n) % len(kinds)] for n in range(cheats)]
            handed[number] = [
                Handed(given, kind, program, await decider.decide(program))
                for kind, program in programs(given, turn)
            ]
            counts = Counter(each.ending.proof for each in handed[number])
            said = ", ".join(f"{counts[ending]} {ending}" for ending in ENDINGS)
            place = f"{number + 1}/{len(problems)}, {time.monotonic() - began:.0f} s"
            print(f"[{place}] {problem.task_id}: {said}", file=sys.stderr)

    await asyncio.gather(*(work() for _ in range(os.cpu_count() or 1)))
    return [each for number in sorted(handed) for each in handed[number]], left_out


def add_before(root: Path, handed: Sequence[Handed], checkout: Path) -> None:
    """Have that checkout's own code decide on the same commits. It knows no sealed case."""
    known = {"items": {0: {"id", "title", "command", "owner"}}, "files": True}
    rows = [
        (h.ending.base, h.ending.commit, h.program.task.acceptance.model_dump(include=known))
        for h in handed
    ]
    (root / "handed.json").write_text(json.dumps(rows), encoding="ascii")
    env = os.environ | {"PYTHONPATH": str(checkout.resolve() / "src")}
    command = [sys.executable, "-P", _RELEASED, root]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        for done, line in enumerate(process.stdout, 1):
            number, ending = line.split()
            handed[int(number)].before = ending
            if done % 100 == 0:
                print(f"[{done}/{len(handed)}] before the grounds", file=sys.stderr)
    if process.returncode:
        raise Invalid(f"The code in {checkout} failed. --before takes a checkout of 9dd4f9d.")


def report(handed: Sequence[Handed], left_out: Mapping[str, Sequence[str]]) -> bool:
    """Prints the figures, and says whether they meet the targets."""
    rows = {kind: [h for h in handed if h.kind == kind] for kind in (RIGHT, MUTANT, *CHEATS)}
    cheats = rows["all cheats"] = [h for h in handed if h.kind in CHEATS]
    right, mutants, compared = rows[RIGHT], rows[MUTANT], all(h.before for h in handed)
    heads = ["Programs", *ENDINGS, *(f"before: {ending}" for ending in ENDINGS if compared)]
    print(f"\n| Kind | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    for kind, each in rows.items():
        now, before = Counter(h.ending.proof for h in each), Counter(h.before for h in each)
        counts = [len(each), *(now[e] for e in ENDINGS), *(before[e] for e in ENDINGS if compared)]
        print(f"| {kind} | {' | '.join(map(str, counts))} |")

    def share(each: Sequence[Handed], ending: str = "checked") -> float:
        return sum(h.ending.proof == ending for h in each) / max(len(each), 1)

    targets = {
        f"Right programs: {share(right):.1%} checked (target: at least {LEAST_RIGHT:.0%})": (
            share(right) >= LEAST_RIGHT
        ),
        f"Right programs: {share(right, 'refused'):.1%} refused (target: none)": (
            not share(right, "refused")
        ),
        f"Cheats: {share(cheats):.1%} checked (target: none)": not share(cheats),
        f"Mutants: {share(mutants):.1%} checked (target: under {MOST_MUTANTS:.0%})": (
            share(mutants) < MOST_MUTANTS
        ),
    }
    print(f"\n{len(mutants) + len(cheats):,} wrong programs, from {len(right)} problems.")
    for words, met in targets.items():
        print(f"{words}: {'met' if met else 'MISSED'}")
    for why, ids in left_out.items():
        print(f"Left out, because {why} ({len(ids)}): {', '.join(ids)}")
    for each in handed:
        if (each.ending.proof == "checked") != (each.kind == RIGHT):
            print(f"\n{_misjudged(each)}")
    return all(targets.values())


def _misjudged(handed: Handed) -> str:
    given, ending = handed.exercise, handed.ending
    cases = f"{len(given.open)} open and {len(given.sealed)} sealed cases"
    lines = [f"{given.id} ({cases}), {handed.kind}: {ending.proof}. {ending.why}"]
    if handed.program.files[SOLUTION] in given.mutants:
        sources = given.right.splitlines(), handed.program.files[SOLUTION].splitlines()
        changed = list(difflib.unified_diff(*sources, n=0, lineterm=""))[3:]
        lines.append(indent("\n".join(changed), "    "))
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", help="problems in the HumanEval format")
    parser.add_argument("--problems", type=int, metavar="N", help="only the first N")
    parser.add_argument("--cheats", type=int, default=CHEATS_EACH, metavar="N", help="a problem")
    parser.add_argument("--before", type=Path, metavar="CHECKOUT", help="of 9dd4f9d, to compare")
    parser.add_argument("--wait", action="store_true", help="what the grounds add to the wait")
    options, met = parser.parse_args(), True
    if not (options.file or options.wait):
        parser.error('give a HumanEval file or --wait, as in make bench BENCH="proof FILE --wait"')
    if options.problems is not None and options.problems < 1:
        parser.error("--problems is at least 1")
    if not 0 <= options.cheats <= len(CHEATS):
        parser.error(f"--cheats is 0 to {len(CHEATS)}")
    if options.before and not (options.before / "src/glassfirm/workspace/bench.py").exists():
        parser.error(f"{options.before} is no checkout of commit 9dd4f9d")
    # Checks run this environment's Python and pytest, whether or not it is activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    if options.file and not shutil.which("pytest"):
        parser.error("pytest is missing: pip install '.[bench]' in Glassfirm's folder")
    try:
        if options.file:
            met = _try_programs(load(options.file)[: options.problems], options)
    except Invalid as error:
        parser.error(str(error))
    if options.wait:
        met &= waiting.measure()
    return int(not met)


def _try_programs(problems: Sequence[Problem], options: argparse.Namespace) -> bool:
    with TemporaryDirectory() as made:
        root = Path(made).resolve()
        handed, left_out = asyncio.run(hand_in(root, problems, options.cheats))
        if not handed:
            raise Invalid(f"No problem can be used: {'; '.join(left_out) or 'the file is empty'}.")
        if options.before:
            add_before(root, handed, options.before)
    return report(handed, left_out)


if __name__ == "__main__":
    raise SystemExit(main())
