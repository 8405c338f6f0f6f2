"""Removing the objects of a repository that nothing names any more."""

from collections.abc import Iterable

from glassfirm.base.file_names import encode
from glassfirm.base.locks import in_thread
from glassfirm.workspace import confined
from glassfirm.workspace.repository import Repository

_KEPT = "refs/kept"


async def prune(repository: Repository, named: Iterable[str], lock: int) -> None:
    """Keep only what the branches and the `named` ids lead to. Unknown ids are passed over.

    The caller holds `lock`, so that nobody writes to the repository. Reading can go on, and so can
    anything else after a crash at any point.
    """
    git = (await repository.git()).holding(lock)
    # An index vouches for objects that may go now. It only saves time, and is made again.
    await repository.tidy()
    for stale in (*(repository.path / "indexes").glob("*"), repository.path / _KEPT):
        await in_thread(confined.remove, stale)
    asked = encode("".join(f"{id}\n" for id in named))
    found = await git.line("cat-file", "--batch-check=%(objectname)", stdin=asked)
    ids = (line for line in found.splitlines() if " " not in line)
    orders = encode("".join(f"update {_KEPT}/{id} {id}\n" for id in ids))
    try:
        await git.configured("core.fsync=none").run("update-ref", "--stdin", stdin=orders)
        await git.run("prune", "--expire=now")
        # Packs are written anew only if they hold something that is to go.
        counts = dict(
            row.split(": ") for row in (await git.line("count-objects", "-v")).split("\n")
        )
        reached = await git.run("rev-list", "--all", "--objects", "--no-object-names")
        if int(counts["count"]) + int(counts["in-pack"]) > reached.count(b"\n"):
            await git.run("repack", "-adnq", "--window=0", "--no-write-bitmap-index")
    finally:
        await in_thread(confined.remove, repository.path / _KEPT)
