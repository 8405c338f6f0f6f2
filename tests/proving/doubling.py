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


def builds(code, **others):
    files = {"double.py": code} | {f"{name}.py": text for name, text in others.items()}
    return turns([*(write(path, text) for path, text in files.items()), DONE], DONE)


def start(firm, **fields):
    return firm.goal(graph=CODER, title="Write double(n)", **fields)


def first_item(view):
    return view["tasks"][0]["items"][0]


def grounds(checked):
    return {ground["name"]: ground["status"] for ground in checked["grounds"]}
