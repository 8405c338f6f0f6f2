"""Delivering and taking back below the journal: real git and real files, but no goal."""

import os
import stat
from pathlib import Path

from glassfirm.delivery import receipts
from glassfirm.delivery.branches import move_branches, propose_branch
from glassfirm.delivery.changes import Blobs
from glassfirm.delivery.folder import Work, merge_into_folder
from glassfirm.delivery.reversal import reversal_of
from glassfirm.delivery.writing import write_files
from tests.workspace.folders import changed


async def goal(repo, folder, files, modes=()):
    base = await repo.snapshot(folder)
    return repo, base, await changed(repo, base, files, modes), folder


async def merged(work, checks=(), received=None, **how):
    """What would be written, and the contents for it."""
    repo, base, commit, folder = work
    blobs, commits = Blobs(await repo.git()), Work(base, received or base, commit)
    return await merge_into_folder(blobs, commits, folder, dict(checks), **how), blobs


async def deliver(work, checks=(), **how):
    """Returns the receipt."""
    merge, blobs = await merged(work, checks, **how)
    receipt = await receipts.keep(work[0], "g1", None, merge.writes)
    write_files(work[3], merge.writes, blobs)
    return receipt


async def undo(work, *kept):
    """Takes these receipts back unless something conflicts, and returns what does."""
    repo, _, _, folder = work
    blobs, history = Blobs(await repo.git()), [await receipts.read(repo, each) for each in kept]
    reversal = await reversal_of(blobs, folder, history)
    if not reversal.conflicts:
        write_files(folder, reversal.writes, blobs)
    return reversal.conflicts


async def branch(work, name, checks=()):
    """Returns the proposal that was carried out, if one was needed."""
    proposal = await propose_branch(*work, name, "g1", dict(checks))
    if proposal:
        message = "Again" if proposal.earlier else "Title\n\n# Evidence"
        await move_branches(work[3], [await proposal.move(message)])
    return proposal


def exactly(folder):
    """Everything in a folder but `.git`, with its kind, permissions, owner and content."""
    found = {}
    for above, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(above, name) for name in folders + files):
            about = path.lstat()
            content = path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
            mode = stat.filemode(about.st_mode)
            found[str(path.relative_to(folder))] = mode, about.st_uid, about.st_gid, content
    return found
