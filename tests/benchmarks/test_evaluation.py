"""The evaluation, run as its users run it, on problems small enough to script."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.humaneval import Problem, load
from glassfirm.base.errors import Invalid
from tests.cast import DONE, cast, item, items, turns, write
from tests.firm import environment
from tests.model_server import Fault, ModelServer, call

HIDDEN = "7919"


def problem(name, examples=">>> NAME(2)\n    4"):
    doc = f"Twice n.\n    {examples}".replace("NAME", name)
    return {
        "task_id": f"Tiny/{name}",
        "prompt": f'def {name}(n):\n    """{doc}\n    """\n',
        "entry_point": name,
        "test": f"def check(candidate):\n    assert candidate({HIDDEN}) == 15838\n",
    }


def code(request, bodies):
    name = next(name for name in bodies if f"def {name}(" in request.brief)
    return f"def {name}(n):\n    {bodies[name]}\n"


@pytest.fixture
def evaluate(tmp_path):
    def run(model, problems, *options):
        file = tmp_path / "problems.jsonl"
        file.write_text("".join(json.dumps(each) + "\n" for each in problems))
        return subprocess.run(
            [
                sys.executable,
                "-m",
                "benchmarks.evaluation",
                file,
                "--out",
                tmp_path / "out",
                *options,
            ],
            cwd=Path(__file__).parents[2],
            env=environment(tmp_path / "home", model),
            capture_output=True,
            text=True,
        )

    return run


def test_it_counts_right_wrong_and_unaccepted_work_and_resumes(evaluate, tmp_path):
    bare = {"right": "return 0", "fitted": "raise SystemExit(0)", "stuck": "return n + n"}
    built = {"right": "return 2 * n", "fitted": "return 4", "stuck": "return 0"}
    problems = [problem("right"), problem("unusable", ""), problem("fitted"), problem("stuck")]
    answer = cast(
        bare=lambda request: f"Here:\n```python\n{code(request, bare)}```\nDone.",
        org_coder=turns(
            call("ask_human", question="May I?"),
            lambda request: write("solution.py", code(request, built)),
            DONE,
        ),
    )

    def down_at_last(request):
        return Fault(401) if request.goal and "stuck" in request.brief else answer(request)

    with ModelServer(down_at_last) as model:
        cut_short = evaluate(model, problems, "--tokens", "600")
        model.answer, before = answer, len(model.requests)
        resumed = evaluate(model, problems, "--tokens", "600")
        other = evaluate(model, problems, "--tokens", "700")
    assert cut_short.returncode == 1
    assert "Tiny/stuck could not be tried" in cut_short.stderr
    assert resumed.returncode == 0, resumed.stderr
    assert all(request.goal and "stuck" in request.brief for request in model.requests[before:])
    assert "Tiny/fitted: bare wrong (120 tokens" in resumed.stdout
    assert (tmp_path / "out/summary.md").read_text().splitlines()[:8] == [
        "| 3 problems | Bare call | Glassfirm |",
        "|---|--:|--:|",
        "| Solved, by the hidden tests | 1 | 1 |",
        "| Accepted |  | 2 |",
        "| Wrongly accepted |  | 1 |",
        "| Solved, but not accepted |  | 0 |",
        "| Model calls | 3 | 11 |",
        "| Input tokens | 300 | 1,100 |",
    ]
    transcript = (tmp_path / "out/Tiny%2Fstuck.goal.txt").read_text()
    assert "stuck(2) gave 0, but should give 4" in transcript
    assert "The budget is spent" in transcript
    assert not any(HIDDEN in str(request.messages) for request in model.requests)
    assert {request.brief.count("Twice n.") for request in model.requests} == {1}
    assert "describes another run" in other.stderr
    assert not (tmp_path / "home").exists()


def test_an_agents_wrong_check_leaves_right_work_unaccepted(evaluate):
    wrong = item("Doubles", "python3 -c 'import solution; assert solution.twice(2) == 5'")
    right = "def twice(n):\n    return 2 * n\n"
    answer = cast(
        bare=right, goal_benchmark=items(wrong), org_coder=turns(write("solution.py", right), DONE)
    )
    with ModelServer(answer) as model:
        ran = evaluate(model, [problem("twice", "")], "--checks", "agent", "--tokens", "360")
    assert "| Solved, by the hidden tests | 1 | 1 |\n| Accepted |  | 0 |" in ran.stdout, ran.stderr
    assert "| Solved, but not accepted |  | 1 |" in ran.stdout


@pytest.mark.parametrize(
    ("examples", "found"),
    [
        ('>>> f("a")\n    "aa"', [("f('a')", "aa")]),
        (">>> f([])\n\n    >>> f(1) == 2", [("f([])", None), ("f(1)", 2)]),
        (">>> f(1)\n    about two\n    >>> f(2)\n    4", [("f(2)", 4)]),
        ("f(1) => 2", None),
    ],
)
def test_the_check_is_made_of_the_docstrings_examples(examples, found):
    check = Problem(**problem("f", examples)).check
    assert f" in {found}:" in check if found else check is None


def test_files_are_read_as_people_save_them(tmp_path):
    text = "\ufeff" + "\r\n\r\n".join(json.dumps(problem(name)) for name in "ab")
    (path := tmp_path / "p.JSONL.GZ").write_bytes(gzip.compress(text.encode()))
    assert [each.entry_point for each in load(path)] == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("p.jsonl", '\n{"task_id": "a"}', "line 2: prompt: Field required"),
        (
            "p.jsonl",
            f"{json.dumps(problem('a'))}\n" * 2,
            "line 2: the task_id Tiny/a is used twice",
        ),
        ("p.jsonl.gz", "plain", "Cannot read"),
    ],
)
def test_a_bad_file_is_refused_by_line(tmp_path, name, text, said):
    (tmp_path / name).write_text(text)
    with pytest.raises(Invalid, match=said):
        load(tmp_path / name)
