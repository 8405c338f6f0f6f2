"""Which of a folder's files belong in a commit."""

import os
import posixpath
import stat
from collections.abc import Set
from pathlib import Path

from glassfirm.base.errors import Invalid
from glassfirm.base.file_names import folders_of, in_git, native, parents, portable
from glassfirm.base.locks import in_thread
from glassfirm.workspace import confined
from glassfirm.workspace.git import Git, join, split

_ENV_SAMPLES = (".env.example", ".env.sample", ".env.template")
BY_PRODUCTS = ("*.pyc", "*.egg-info", ".coverage", ".eslintcache", ".DS_Store", ".glassfirm-*.tmp")
LEFT_OUT = (
    *sorted(confined.CACHES),
    *BY_PRODUCTS,
    *(".env", ".env.*", *(f"!{name}" for name in _ENV_SAMPLES)),
)
"""Files that match are ignored unless they are tracked, or unless a `.gitignore` says otherwise."""


def is_env_file(name: str) -> bool:
    """Whether the name is that of a file in which a project keeps its secrets."""
    last = name.rpartition("/")[2].lower()
    return (last == ".env" or last.startswith(".env.")) and last not in _ENV_SAMPLES


async def files_in(git: Git, tracked: Set[str], barred: Set[str] = frozenset()) -> list[str]:
    """The files of git's work tree that are tracked or not ignored.

    Git's own walk stops at a nested repository, so the walk is ours, a level at a time, and git
    only says what is ignored.
    """
    folder, known = git.cwd, tracked | folders_of(tracked)
    files: list[str] = []
    level = [""]
    while level:
        found = await in_thread(_scan, folder, level, known, barred)
        new = [f"./{name}" for name in found if name not in known]
        if new:
            answer = await git.run(
                "check-ignore", "--no-index", "-z", "--stdin", stdin=join(new), ok=(0, 1)
            )
            for name in split(answer):
                del found[name.removeprefix("./")]
        files += (name for name, is_folder in found.items() if not is_folder)
        level = [name for name, is_folder in found.items() if is_folder]
    return files


async def rule_against(git: Git, name: str) -> tuple[str, str] | None:
    """The file and the pattern by which git ignores a path, if it does."""
    answer = await git.run(
        "check-ignore", "--no-index", "-vz", "--stdin", stdin=join([f"./{name}"]), ok=(0, 1)
    )
    if not answer:
        return None
    source, _, pattern, _ = split(answer)
    return None if pattern.startswith("!") else (source, pattern)


def _scan(root: Path, level: list[str], known: Set[str], barred: Set[str]) -> dict[str, bool]:
    """The names in these folders, each with whether it is a folder itself."""
    found = {}
    for above in level:
        try:
            entries = list(os.scandir(root / native(above)))
        except OSError as error:
            raise Invalid(
                f"{root / native(above)} cannot be read: {error.strerror}. "
                "Make it readable, or add it to .gitignore."
            ) from None
        for entry in entries:
            name = posixpath.join(above, portable(entry.name))
            if entry.name.lower() == ".git" or name in barred:
                continue
            if entry.is_dir(follow_symlinks=False):
                if name in known or not confined.is_cache(Path(entry)):
                    found[name] = True
            elif entry.is_file(follow_symlinks=False) or (
                entry.is_symlink() and not confined.is_mount(root, name)
            ):
                found[name] = False
    return found


async def persons_files(ours: Git, defaults: Path, barred: Set[str]) -> list[str]:
    """A folder's files as the person's own git sees them. Nested repositories are plain folders."""
    folder = ours.cwd
    theirs = Git.theirs(folder)
    listed = await theirs.ask("ls-files", "-z", "--cached")
    tracked = set(listed.split("\0")[:-1]) if listed else set()
    # A folder that an outer repository ignores as a whole is not part of it.
    if listed is None or (not tracked and await theirs.ask("check-ignore", ".") is not None):
        return await files_in(ours, frozenset(), barred)
    others = await theirs.run(
        "ls-files", "-z", "--others", "--exclude-standard", "--exclude-from", defaults
    )
    files, nested = await in_thread(_sort_out, folder, tracked, split(others), barred)
    for name in nested:
        inner = {path.removeprefix(f"{name}/") for path in barred if path.startswith(f"{name}/")}
        found = await persons_files(ours.at(folder / native(name)), defaults, inner)
        files += (f"{name}/{path}" for path in found)
    return files


def _sort_out(
    root: Path, tracked: Set[str], others: list[str], barred: Set[str]
) -> tuple[list[str], list[str]]:
    """The files that are really there, and the nested repositories."""
    names = tracked | {name.removesuffix("/") for name in others}
    kept = folders_of(tracked)
    closed = set(barred)
    for name in folders_of(names):
        path = root / native(name)
        if path.is_symlink() or (name not in kept and confined.is_cache(path)):
            closed.add(name)
    files, nested = [], []
    for name in names:
        if in_git(name) or (closed and not closed.isdisjoint([name, *parents(name)])):
            continue
        try:
            mode = os.lstat(f"{root}/{native(name)}").st_mode
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            files.append(name)
        elif stat.S_ISDIR(mode) and os.path.lexists(root / native(name) / ".git"):
            nested.append(name)
    return files, nested
