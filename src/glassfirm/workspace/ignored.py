"""The files of a working copy that git ignores: which they are, and which were asked for."""

import os
import re
import stat
from collections.abc import Iterable, Mapping, Sequence, Set
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from glassfirm.base.errors import Invalid, NotFound
from glassfirm.base.file_names import in_git, native, parents, portable
from glassfirm.base.secrets import is_env_file
from glassfirm.base.text import text_of
from glassfirm.workspace import confined, copies
from glassfirm.workspace.listing import BY_PRODUCTS, rule_against
from glassfirm.workspace.repository import Repository

Ignored = Mapping[str, Sequence[str]]
"""Files that are in no commit, under the topmost file or folder that is in none."""

MAX_LISTED = 50
_LISTED_OF_A_FOLDER = 5
_BUILD_FOLDERS = frozenset({
    "build", "dist", "target", "out", "bin", "obj", "coverage", "htmlcov", "_build", "_site",
    ".cache", ".output", ".svelte-kit", "tmp", "logs",
})  # fmt: skip
_RUN_SUFFIXES = (".log", ".pid", ".db", ".sqlite", ".sqlite3", ".tmp", ".o", ".so", ".class")
# ASCII only, since Chinese puts no space around a path.
_PATH_BEGINS = r"(?<![A-Za-z0-9_./-])(?:\./)?"
_PATH_ENDS = r"(?![A-Za-z0-9_/-]|\.[A-Za-z0-9])"


def find(copy: Path, committed: Set[str]) -> Ignored:
    """What a copy holds beside its commit, without caches, environments and links."""
    found = {}
    for top in sorted(copies.strays(copy, committed)):
        about = confined.status(copy, top)
        if not about or is_by_product(top):
            continue
        inside: Iterable[tuple[str, os.stat_result]] = [(top, about)]
        if stat.S_ISDIR(about.st_mode):
            inside = () if confined.is_cache(copy / native(top)) else confined.walk(copy, top)
        found[top] = [
            name for name, each in inside if stat.S_ISREG(each.st_mode) and not is_by_product(name)
        ]
    return {top: names for top, names in found.items() if names}


def is_by_product(name: str) -> bool:
    """Whether tools make this for themselves, so that nobody would miss it."""
    parts = name.split("/")
    if in_git(name) or not confined.CACHES.isdisjoint(parts):
        return True
    return any(fnmatchcase(part, pattern) for pattern in BY_PRODUCTS for part in parts)


def without(ignored: Ignored, names: Set[str]) -> Ignored:
    rest = {top: [name for name in held if name not in names] for top, held in ignored.items()}
    return {top: held for top, held in rest.items() if held}


def all_files(ignored: Ignored) -> list[str]:
    return [name for held in ignored.values() for name in held]


def summary(ignored: Ignored) -> tuple[str, ...]:
    """The paths to show. A folder with many files stands for them, with a slash at its end."""
    paths: list[str] = []
    for top, held in ignored.items():
        paths += held if len(held) <= _LISTED_OF_A_FOLDER else [f"{top}/"]
    return tuple(paths[:MAX_LISTED])


def copied_from(copy: Path, ignored: Ignored, folders: Sequence[Path]) -> set[str]:
    """Those of the files that one of these folders has too, under the same name and size."""

    def size(folder: Path, name: str) -> int | None:
        about = confined.status(folder, name)
        return about.st_size if about else None

    found: set[str] = set()
    for top, held in ignored.items():
        for folder in folders:
            if os.path.lexists(folder / native(top)):
                found.update(name for name in held if size(folder, name) == size(copy, name))
    return found


def chosen(copy: Path, ignored: Ignored, committed: Set[str], keep: Iterable[str]) -> set[str]:
    """The ignored files that a builder means by these files and folders."""
    found = set()
    for path in keep:
        name = portable(confined.inside(copy, path).relative_to(copy.resolve()))
        if name == ".":
            raise Invalid("keep cannot name the whole project. Name the files or their folders.")
        meant = [each for each in all_files(ignored) if name in (each, *parents(each))]
        allowed = [each for each in meant if not is_env_file(each)]
        if not allowed and not any(name in (each, *parents(each)) for each in committed):
            why = "which holds no file that can be kept: environments, caches and .env never are"
            if not confined.status(copy, name):
                why = "which does not exist"
            raise Invalid(f"keep names {path}, {why}. Correct keep, and hand the work in again.")
        found.update(allowed)
    return found


def is_asked_for(name: str, request: str, *, by_hand: bool) -> bool:
    """Whether the words of a request make this file a part of the result.

    What a build or a run leaves behind is often mentioned and seldom wanted. So a file that looks
    like that counts only if the request names it, and the builder wrote it `by_hand` as well.
    """
    if is_env_file(name):
        return False
    generated = looks_generated(name)
    if name in request and re.search(_PATH_BEGINS + re.escape(name) + _PATH_ENDS, request):
        return by_hand or not generated
    return by_hand and not generated and any(_names_folder(request, f) for f in parents(name))


async def may_keep_unasked(
    repository: Repository, base: str, folder: Path, copy: Path, name: str
) -> bool:
    """Not if the person's `folder` has such a file, nor if the work since `base` has it ignored.

    In the first case the builder's is a stand-in for settings or data that it could not see. In
    the second it is something that the new program saves when it runs.
    """
    if confined.status(folder, name):
        return False
    if not (rule := await rule_against((await repository.git()).at(copy), name)):
        return False
    source, pattern = rule
    try:
        return pattern in map(str.strip, text_of(await repository.read(base, source)).splitlines())
    except NotFound:
        return False


def looks_generated(name: str) -> bool:
    path = PurePosixPath(name)
    return path.suffix in _RUN_SUFFIXES or not _BUILD_FOLDERS.isdisjoint(path.parts[:-1])


def _names_folder(request: str, folder: str) -> bool:
    """As `reports/`, `reports/<date>.md` or "the reports folder", but not as a mere word."""
    name = re.escape(folder)
    slashed = rf"{name}/(?:(?![A-Za-z0-9_]|\.[A-Za-z0-9])|YYYY)"
    called = rf"{name}(?:`|[\"']?\s*(?:folder|directory|目录|文件夹))"
    return folder in request and bool(re.search(f"{_PATH_BEGINS}(?:{slashed}|{called})", request))
