"""Making and reading folders and commits in a line."""

import os
import subprocess
import tempfile
from pathlib import Path

from glassfirm.workspace import confined


def put(folder, files):
    """Text or bytes make a file, a Path makes a link, and None removes what is there."""
    for name, content in files.items():
        path = folder / name
        if content is None or isinstance(content, Path):
            confined.remove(path)
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        elif content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)


def held(folder):
    """The reverse of `put`, without the folder's own `.git`."""
    found = {}
    for above, folders, files in os.walk(folder):
        for path in (Path(above, name) for name in folders + files):
            name = str(path.relative_to(folder))
            if path.is_symlink():
                found[name] = path.readlink()
            elif path.is_file() and not name.startswith(".git/"):
                found[name] = path.read_bytes().decode(errors="surrogateescape")
    return found


def git(folder, *args):
    person = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
    ran = subprocess.run(["git", *person, *args], cwd=folder, check=True, capture_output=True)
    return ran.stdout.decode().strip()


def committed(folder, files):
    put(folder, files)
    git(folder, "init", "-q")
    git(folder, "add", "-f", ".")
    git(folder, "commit", "-qm", "Theirs")


async def changed(repo, parent, files, modes=()):
    """A commit on `parent` with these files put."""
    with tempfile.TemporaryDirectory() as name:
        await repo.checkout(parent, Path(name))
        put(Path(name), files)
        for path, mode in modes:
            Path(name, path).chmod(mode)
        return await repo.commit(Path(name), parent, "Change")


async def content(repo, commit):
    async with repo.scratch(commit) as copy:
        return held(copy)


def lines(**changes):
    """Twenty numbered lines; `l3="x"` replaces the third."""
    return "".join(f"{changes.get(f'l{n}', f'line {n}')}\n" for n in range(1, 21))
