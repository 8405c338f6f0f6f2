"""The receipts of deliveries and undos, which are all that taking one back needs.

A receipt is a commit in the company's repository. Its message is the `Writes` as JSON, and its tree
holds every content that was written or replaced. A goal's receipts form the branch
`deliveries/GOAL_ID`. Whatever frees space must keep that branch for as long as the goal exists.
"""

import json

from glassfirm.base.file_names import encode
from glassfirm.delivery.writes import Writes
from glassfirm.workspace import trees
from glassfirm.workspace.git import split
from glassfirm.workspace.repository import Repository


def branch_of(goal_id: str) -> str:
    return f"deliveries/{goal_id}"


async def keep(repo: Repository, goal_id: str, earlier: str | None, writes: Writes) -> str:
    """Store a receipt after the goal's earlier one, and return its id."""
    git, ids = await repo.git(), {blob.id for blob in writes.blobs}
    listing = "".join(f"{trees.FILE} blob {id}\t{id}\n" for id in ids)
    tree = await git.line("mktree", stdin=encode(listing))
    text = json.dumps(writes.model_dump(mode="json"))  # in ASCII, which git never recodes
    receipt = await trees.record(git, tree, [earlier] if earlier else [], text)
    await repo.set_branch(branch_of(goal_id), receipt)
    return receipt


async def read(repo: Repository, receipt: str) -> Writes:
    commit = await (await repo.git()).run("cat-file", "commit", receipt)
    return Writes.model_validate_json(commit.partition(b"\n\n")[2])


async def all_delivered(repo: Repository) -> list[Writes]:
    """What the company's goals have delivered, whether or not it was undone."""
    log = await (await repo.git()).run("log", "-z", "--format=%B", f"--branches={branch_of('*')}")
    return [writes for writes in map(Writes.model_validate_json, split(log)) if not writes.undoes]
