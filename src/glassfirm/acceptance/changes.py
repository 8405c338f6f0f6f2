"""A task's or a goal's changes, as a judge or a reviewer reads them."""

import re

from glassfirm.workspace.repository import Repository

_GENERATED = re.compile(r"(^|/)([^/]+\.lockb?|[^/]+-lock\.(json|yaml)|go\.sum|[^/]+\.min\.\w+)$")


async def changes_to_read(repository: Repository, since: str, commit: str) -> str:
    """The diff for a brief. Lock files and the like are only named, or they would crowd it."""
    patch = await repository.diff(since, commit)
    parts = re.split(r"^(?=diff --git )", patch, flags=re.MULTILINE)
    kept, generated = [], []
    for part in parts:
        path = part.partition("\n")[0].rpartition(" b/")[2]
        if _GENERATED.search(path):
            generated.append(path)
        else:
            kept.append(part)
    note = f"Also changed, and not shown: {', '.join(generated)}\n" if generated else ""
    return note + "".join(kept)
