"""Copying a goal's files from the server into a folder here."""

import os
from pathlib import Path
from urllib.parse import quote

from glassfirm.base.errors import Invalid, Refused
from glassfirm.base.file_names import in_git
from glassfirm.client.api import Api, resolved
from glassfirm.records.goals import Delivery, FileChange
from glassfirm.records.views import FileView, GoalView
from glassfirm.workspace import confined


async def download(api: Api, goal: GoalView, folder: Path) -> Delivery:
    """Copy an accepted goal's files. No file is replaced and no link followed, whatever is sent."""
    if goal.status != "completed":
        raise Refused(
            f"The goal is {goal.status}, not accepted. `goal diff --unproven` has its work."
        )
    folder, root = resolved(folder), f"/goals/{goal.id}/files"
    files = await api.every(FileView, root, atSeq=goal.seq)
    paths = [file.path for file in files if file.change != "deleted"]
    for path in paths:
        if in_git(path) or "\0" in path or {"", ".", ".."} & set(path.split("/")):
            raise Invalid(f"Nothing was written: the server sent the unsafe name {path!r}.")
    contents = {path: await api.content(f"{root}/{quote(path)}", atSeq=goal.seq) for path in paths}
    delivery = Delivery(commit=goal.commit or "", folder=str(folder))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if conflicts := tuple(p for p in paths if _in_the_way(folder, p, contents[p])):
            problem = (
                f"{folder} has other content at {', '.join(conflicts[:10])}. Choose another folder."
            )
            return delivery.model_copy(
                update={"conflicts": conflicts, "problem": problem, "cause": "conflict"}
            )
        for path, content in contents.items():
            if not os.path.lexists(folder / path):
                confined.write(folder, path, content, new=0o777 if content[:2] == b"#!" else 0o666)
    except OSError as error:
        raise Invalid(f"Cannot write into {folder}: {error.strerror}.") from None
    changes = tuple(
        FileChange(
            path=file.path,
            kind="changed" if file.change == "modified" else file.change,
            bytes=file.size,
        )
        for file in files
        if file.change
    )
    return delivery.model_copy(update={"paths": tuple(paths), "changes": changes})


def _in_the_way(folder: Path, path: str, content: bytes) -> bool:
    target = folder / path
    above = [folder / parent for parent in Path(path).parents]
    if any(p.is_symlink() or (p.exists() and not p.is_dir()) for p in above) or target.is_symlink():
        return True
    return target.exists() and not (target.is_file() and target.read_bytes() == content)
