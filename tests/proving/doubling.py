"""The task `double(n)`, with checks and work for it."""

from tests.cast import CODER, DONE, item, items, turns, write

RIGHT = "def double(n):\n    return n * 2\n"
PLUS_TWO = "def double(n):\n    return n + 2\n"
THREE_VALUES = (
    "import sys\n"
    "sys.path.insert(0, '.')\n"
    "from double import double\n"
    "assert double(1) == 2\n"
    "assert double(5) == 10\n"
    "assert double(21) == 42\n"
)
WITH_SPARE_CODE = f"{RIGHT}def spare():\n    return True\n"
CASE = """import unittest
from double import double
class Case(unittest.TestCase):
    def test_{}(self): self.assertEqual(double({}), {})
"""
OPEN, SEALED = (f'PYTHONPATH="$CHECKS" python3 -m unittest {name}' for name in ("small", "large"))


def python(code):
    return f'python3 -c "from double import double; {code}"'


def script(content=THREE_VALUES, **more):
    """goal-benchmark's part: one item, whose check is this script."""
    check = item("Doubles", 'python3 "$CHECKS/check.py"', **more)
    return items(check, files=[{"path": "check.py", "content": content}])


def twins(sealed="assert double(4171) == 8342", **more):
    """One item that `n + 2` passes, with a sealed case."""
    return items(
        item("Doubles", python("assert double(2) == 4"), sealedCommand=python(sealed)), **more
    )


def suites():
    """The same as two files of tests, of which one is sealed."""
    files = [
        {"path": "small.py", "content": CASE.format("two", 2, 4)},
        {"path": "large.py", "content": CASE.format("many", 4171, 8342), "sealed": True},
    ]
    return items(item("Doubles", OPEN, sealedCommand=SEALED), files=files)


def builds(code, **others):
    files = {"double.py": code} | {f"{name}.py": text for name, text in others.items()}
    return turns([*(write(path, text) for path, text in files.items()), DONE], DONE)


def start(firm, **fields):
    return firm.goal(graph=CODER, title="Write double(n)", **fields)


def first_item(view):
    return view["tasks"][0]["items"][0]


def grounds(checked):
    return {ground["name"]: ground["status"] for ground in checked["grounds"]}
