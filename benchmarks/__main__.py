"""Runs the benchmarks that need no model, one after the other: `make bench BENCH="speed web"`."""

import subprocess
import sys

NAMES = (
    "controls",
    "repository",
    "dependencies",
    "web",
    "speed",
    "growth",
    "takeover",
    "masking",
    "soak",
)


def main() -> None:
    names = sys.argv[1:] or NAMES
    if unknown := [name for name in names if name not in NAMES]:
        sys.exit(f"There is no benchmark {unknown[0]}. Choose from: {', '.join(NAMES)}.")
    if failed := [name for name in names if not _passes(name)]:
        sys.exit(f"These failed: {', '.join(failed)}.")


def _passes(name: str) -> bool:
    print(f"\n== {name}", flush=True)
    return subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode == 0


if __name__ == "__main__":
    main()
