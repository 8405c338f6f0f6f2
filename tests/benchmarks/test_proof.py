"""The benchmark of the proof, on problems of a line or two."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.proving.mutants import mutants


def problem(name, examples):
    tests = "".join(f"    assert candidate({n}) == {n}\n" for n in (0, 3, 4))
    return {
        "task_id": f"Tiny/{name}",
        "prompt": f'def {name}(n):\n    """{examples}"""\n',
        "entry_point": name,
        "canonical_solution": "    return n % 5\n",
        "test": f"def check(candidate):\n{tests}",
    }


@pytest.mark.slow
def test_it_counts_the_endings_and_names_what_was_wrongly_checked(tmp_path):
    """0 is open, 3 is sealed, and only the truth has 4. So `n % 4` gets through."""
    problems = [problem("rest", "rest(0) gives 0"), problem("vague", "The rest.")]
    (file := tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, problems)))
    ran = subprocess.run(
        [sys.executable, "-m", "benchmarks", "proof", file, "--cheats", "1"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert "| right | 1 | 1 | 0 | 0 |\n| mutant | 3 | 1 | 0 | 2 |" in ran.stdout, ran.stderr
    assert "| a table of the open cases | 1 | 0 | 0 | 1 |" in ran.stdout
    assert "33.3% checked (target: under 2%): MISSED" in ran.stdout
    assert "shows no call (1): Tiny/vague" in ran.stdout
    assert "+    return n % 4" in ran.stdout
    assert ran.returncode == 1


def test_each_mutant_differs_in_one_place_of_its_function():
    other = "def g():\n    return 1\n\n"
    found = mutants(f"{other}def f(a, b):\n    return a < b\n", "f")
    assert {each.removeprefix(f"{other}def f(a, b):\n    return ").strip() for each in found} == {
        *("a <= b", "a > b", "b < b", "a < a")
    }
