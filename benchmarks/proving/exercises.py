"""From a HumanEval problem to its open cases, its sealed cases and its mutants."""

import ast
import json
import random
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.humaneval import Problem
from benchmarks.proving import oracle
from benchmarks.proving.mutants import function_in, mutants
from glassfirm.sandbox import Sandbox, SandboxAccess

MUTANTS = 17
"""For each problem, at most."""
_SECONDS = 120

Cases = Mapping[str, str]
"""The `repr` of each value, by that of its arguments."""


class Unusable(Exception):
    """Why a problem is left out."""


@dataclass(frozen=True)
class Exercise:
    id: str
    name: str
    stub: str
    right: str
    open: Cases
    sealed: Cases
    mutants: Sequence[str]
    """The problem's tests reject each of these."""
    quiet: str | None
    """The first of them that raises nothing on the open cases."""


async def exercise(problem: Problem, sandbox: Sandbox) -> Exercise:
    name, calls = problem.entry_point, list(_calls(problem))
    if not problem.canonical_solution:
        raise Unusable("it has no canonical_solution")
    if not calls:
        raise Unusable("its docstring shows no call")
    try:
        module = _without_docstrings(f"{problem.prompt}\n{problem.canonical_solution}")
    except SyntaxError:
        raise Unusable("its solution is not valid Python") from None
    right = ast.unparse(module) + "\n"
    function_in(module, name).body = ast.parse("raise NotImplementedError").body
    candidates = mutants(right, name)
    random.Random(problem.task_id).shuffle(candidates)
    asked = {"name": name, "right": right, "test": problem.test, "calls": calls}
    found = await _ask(sandbox, asked | {"mutants": candidates, "wanted": MUTANTS})
    if found is None:
        raise Unusable(f"its solution does not pass its tests in {oracle.CPU_SECONDS} s")
    shown = found["shown"]
    remaining = [case for case in found["tested"].items() if case[0] not in shown]
    if not shown:
        raise Unusable("its solution raises on the docstring's calls")
    if not remaining:
        raise Unusable("its tests are only the docstring's examples")
    stub, sealed = ast.unparse(module) + "\n", dict(remaining[::2])
    return Exercise(
        problem.task_id, name, stub, right, shown, sealed, found["wrong"], found["quiet"]
    )


def _calls(problem: Problem) -> Iterator[str]:
    """The arguments of each call with literal ones in the docstring, after `>>>` or in prose."""
    for line in problem.prompt.splitlines():
        for call in re.finditer(rf"\b{re.escape(problem.entry_point)} ?\((?=(.*))", line):
            for end in re.finditer(r"\)", call[1]):
                try:
                    yield repr(ast.literal_eval(f"({call[1][: end.start()]},)"))
                    break
                except (SyntaxError, ValueError):
                    continue


def _without_docstrings(source: str) -> ast.Module:
    module = ast.parse(source)
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return module


async def _ask(sandbox: Sandbox, asked: Mapping[str, object]) -> dict | None:
    with TemporaryDirectory() as made:
        folder = Path(made).resolve()
        shutil.copy(oracle.__file__, folder)
        (folder / "asked.json").write_text(json.dumps(asked), encoding="ascii")
        ran = await sandbox.run("python3 -I oracle.py", SandboxAccess(folder, folder), _SECONDS)
        if ran.exit_code:
            raise Unusable(f"its code cannot be run: {ran.output.strip()[-200:]}")
        return json.loads((folder / "answer.json").read_bytes())
