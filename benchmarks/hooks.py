"""What a check's hooks add to the start of a process: `python -m benchmarks.hooks [PROGRAM...]`."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from glassfirm.acceptance.suites import Collector
from glassfirm.sandbox import SandboxAccess

RUNS = 30


def added(program: str, root: Path) -> str:
    copy, checks, run = (root / name for name in ("copy", "checks", "run"))
    for folder in (copy, checks, run):
        folder.mkdir()
    (checks / "check.txt").touch()
    plain = {"PATH": f"{Path(program).parent}:{os.defpath}", "CHECKS": str(checks)}
    hooked = Collector(run, root).watch(SandboxAccess(copy, root, env=plain)).env
    name = Path(program).name
    command = f"{name} -e 0" if name == "node" else f"{name} -B -c pass"
    times: tuple[list[float], list[float]] = [], []
    for _ in range(RUNS):
        for env, taken in zip((plain, hooked), times, strict=True):
            start = time.perf_counter()
            subprocess.run(["/bin/sh", "-c", command], cwd=copy, env=env, check=True)
            taken.append((time.perf_counter() - start) * 1000)
    without, with_hooks = map(median, times)
    return f"{program}: {without:.1f} ms, and {with_hooks - without:.1f} ms more with the hooks"


if __name__ == "__main__":
    for given in sys.argv[1:] or [sys.executable, "node"]:
        with TemporaryDirectory() as temporary:
            print(added(shutil.which(given) or given, Path(temporary)))
