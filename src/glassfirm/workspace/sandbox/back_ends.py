"""How each back end turns what a command may reach into a way to start it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from glassfirm.workspace.sandbox.running import Launch, Reach
from glassfirm.workspace.sandbox.toolchains import within


def bare(reach: Reach) -> Launch:
    return Launch()


def bubblewrap(program: str, reach: Reach) -> Launch:
    """An empty root with only the granted paths in it, each at its own place."""
    args: list[str | Path] = [program, "--unshare-all", "--die-with-parent", "--new-session"]
    args += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    if reach.network:
        args.append("--share-net")
    links: dict[Path, str] = {}
    readable = {_follow(path, links) for path in reach.readable}
    writable = {_follow(path, links) for path in reach.writable}
    for path, target in links.items():
        args += ["--symlink", target, path]
    shown: dict[Path, bool] = {}
    covers = []
    for path in sorted({*readable, *writable, *reach.denied}):
        visible = next((shown[above] for above in path.parents if above in shown), False)
        if path in reach.denied:
            shown[path] = False
            if visible and path.is_dir():
                args += ["--tmpfs", path]
                covers.append(path)
            elif visible and path.exists():
                args += ["--dev-bind", os.devnull, path]
        elif path in writable:
            shown[path] = True
            args += ["--bind", path, path]
        elif not visible or not writable.isdisjoint(path.parents):
            shown[path] = True
            args += ["--ro-bind-try", path, path]
    for path in (*covers, Path("/")):
        args += ["--remount-ro", path]
    return Launch([*args, "--chdir", reach.cwd, "--"], temporary="/tmp")


def _follow(path: Path, links: dict[Path, str], depth: int = 0) -> Path:
    """The real path. The links on the way are noted, so that it can be reached as it was named."""
    real = Path("/")
    for part in path.parts[1:]:
        real = real.parent if part == ".." else real / part
        if depth < 40 and os.path.islink(real):
            links[real] = os.readlink(real)
            real = _follow(real.parent / links[real], links, depth + 1)
    return real


def nono(library: Path, namespaces: bool, reach: Reach) -> Launch:
    def granted(paths: Sequence[Path]) -> list[bytes]:
        real = dict.fromkeys(Path(os.path.realpath(path)) for path in paths)
        return [os.fsencode(part) for path in real for part in _around(path, reach.denied)]

    devices = [Path("/dev", name) for name in ("null", "zero", "full", "random", "urandom")]
    return Launch(
        confinement={
            "library": os.fsencode(library),
            # Landlock keeps other processes' environments and memory closed all the same.
            "readable": granted([*reach.readable, Path("/proc")]),
            "writable": granted([*reach.writable, *devices]),
            "network": reach.network,
            "namespaces": namespaces,
        }
    )


def _around(path: Path, denied: Sequence[Path]) -> Iterator[Path]:
    """Landlock cannot take back part of a grant, so grant all that lies beside a denied path."""
    inner = [other for other in denied if other.is_relative_to(path)]
    if not inner:
        yield path
    elif not within(path, inner) and os.access(path, os.R_OK):
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from _around(entry, inner)
