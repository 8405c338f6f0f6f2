"""Which of a person's untracked files stay out of a snapshot, because they hold credentials."""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from glassfirm.base.locks import in_thread
from glassfirm.base.secrets import is_private, is_secret_file, may_be_secret_file
from glassfirm.workspace import confined
from glassfirm.workspace.git import Git, join, split

_LARGEST_KEY_FILE = 100_000


async def withheld_among(ours: Git, untracked: Iterable[str]) -> set[str]:
    """`ours` is git on the company's repository, with the person's folder as its work tree."""
    names = await in_thread(lambda: {name for name in untracked if _is_private(ours.cwd, name)})
    if names:
        names -= await _asked_for(ours, names) | await _made_by_agents(ours, names)
    return names


def _is_private(folder: Path, name: str) -> bool:
    if not may_be_secret_file(name):
        return is_secret_file(name)
    try:
        return is_private(name, confined.read(folder, name, _LARGEST_KEY_FILE))
    except OSError:  # A link leads to a file that is judged by itself, or to none.
        return False


async def _asked_for(ours: Git, names: set[str]) -> set[str]:
    """Those that a `.gitignore` has a line `!NAME` for. A wildcard does not mean them."""
    asked = join(f"./{name}" for name in names)
    answer = await ours.run("check-ignore", "--no-index", "-vz", "--stdin", stdin=asked, ok=(0, 1))
    fields = split(answer)
    return {
        name.removeprefix("./")
        for source, pattern, name in zip(fields[::4], fields[2::4], fields[3::4], strict=True)
        if os.path.basename(source) == ".gitignore" and re.fullmatch(r"![^*?\[]+", pattern)
    }


async def _made_by_agents(ours: Git, names: set[str]) -> set[str]:
    """Those that are just as an earlier goal made them, such as a test's `fixture.env`."""
    git = ours.using(GIT_LITERAL_PATHSPECS="1").configured("log.showRoot=false")
    options = ("--branches=goals/*", "--full-history", "--format=", "--no-renames", "--no-abbrev")
    fields = split(await git.run("log", *options, "--raw", "-z", "--", *sorted(names)[:1000]))
    changes = [
        (name, *about.split()[3:]) for about, name in zip(fields[::2], fields[1::2], strict=True)
    ]
    found = set()
    for name in {name for name, _, kind in changes if kind == "A"}:
        about = confined.status(ours.cwd, name)
        if about and stat.S_ISREG(about.st_mode):
            content = await git.line("hash-object", "--no-filters", "--", name)
            if any((name, content) == (path, id) for path, id, _ in changes):
                found.add(name)
    return found
