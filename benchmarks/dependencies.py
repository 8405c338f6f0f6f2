"""What a cached install adds to a check.

    python -m benchmarks.dependencies

A project of 10,000 files declares 500 npm and 100 Python packages, which come from registries on
loopback. A trivial check then runs on fresh copies, in turns with those manifests and without.
"""

import asyncio
import json
import statistics
import tempfile
import time
from pathlib import Path

import pytest

from benchmarks.repository import FILES, fill
from glassfirm.sandbox import find_sandbox
from glassfirm.sandbox.consent import Need
from glassfirm.sandbox.project import Project
from glassfirm.sandbox.project_sandbox import ProjectSandbox
from glassfirm.workspace.repository import Repository
from tests.registries import Registries

NODE = [f"module{n}" for n in range(500)]
PYTHON = [f"library{n}" for n in range(100)]
RUNS = 9
TARGET = 1


async def agree(need: Need) -> bool:
    return True


async def measure(root: Path) -> None:
    folder, data = root / "folder", root / "data"
    fill(folder)
    repository = Repository(data / "repository.git")
    project_sandbox = ProjectSandbox(
        await find_sandbox("auto", [data]), Project(), folder, data / "cache"
    )

    async def check(commit: str, command: str) -> float:
        async with repository.scratch(commit) as copy:
            began = time.monotonic()
            ran = await project_sandbox.run(command, copy, consent=agree)
            if ran.exit_code:
                raise RuntimeError(ran.output)
            return time.monotonic() - began

    bare = await repository.snapshot(folder)
    (folder / "package.json").write_text(json.dumps({"dependencies": dict.fromkeys(NODE, "1")}))
    (folder / "requirements.txt").write_text("\n".join(PYTHON))
    declared = await repository.snapshot(folder)
    first = await check(declared, f"{PYTHON[-1]} && node -r {NODE[-1]} -e 0")
    lent = f"test -e node_modules/{NODE[-1]} -a -e .venv/bin/{PYTHON[-1]}"
    pairs = [(await check(bare, "true"), await check(declared, lent)) for _ in range(RUNS)]
    without, cached = map(statistics.median, zip(*pairs, strict=True))
    verdict = "met" if cached - without < TARGET else "MISSED"
    print(f"In {FILES:,} files, the first check with its installs: {first:.1f} s")
    print(f"A check with no manifest: {without:.2f} s; with the installs cached: {cached:.2f} s")
    print(f"A cached install adds {cached - without:.2f} s (< {TARGET}: {verdict})")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as root,
        Registries() as registries,
        pytest.MonkeyPatch.context() as monkeypatch,
    ):
        registries.choose(Path(root, "home"), monkeypatch)
        for name in NODE:
            registries.node(name, "1.0.0", {"index.js": ""})
        for name in PYTHON:
            registries.python(name, "1.0", "def main(): pass")
        asyncio.run(measure(Path(root).resolve()))


if __name__ == "__main__":
    main()
