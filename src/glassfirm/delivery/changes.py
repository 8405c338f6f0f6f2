"""What a delivery brings: each path before and after, and the same for a person to read."""

from collections.abc import Mapping
from types import MappingProxyType

from glassfirm.records.goals import FileChange
from glassfirm.workspace import trees
from glassfirm.workspace.git import Git
from glassfirm.workspace.repository import Repository
from glassfirm.workspace.trees import Content

Sides = dict[str, tuple[Content | None, Content | None]]
"""Each path that changes, as it was and as it is to be. None is an absent file."""
Files = Mapping[str, Content]
NO_FILES: Files = MappingProxyType({})


async def sides_of(git: Git, base: str, commit: str) -> Sides:
    changes = await trees.differences(git, base, commit)
    contents = await trees.load(git, (blob for pair in changes.values() for blob in pair))
    return {path: (contents[old], contents[new]) for path, (old, new) in changes.items()}


async def file_changes(repo: Repository, base: str, commit: str) -> list[FileChange]:
    """What was added, changed and deleted, with sizes."""
    changes = await repo.changes(base, commit)
    entries = await repo.files(commit)
    if any(change.kind == "deleted" for change in changes):
        entries = await repo.files(base) + entries
    sizes = {entry.path: entry.size for entry in entries}
    return [
        FileChange(
            path=change.path,
            kind="changed" if change.kind == "modified" else change.kind,
            bytes=sizes[change.path],
        )
        for change in changes
    ]
