"""Delivery as a branch in the person's own repository."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from glassfirm.errors import Invalid
from glassfirm.records.goals import Delivery
from glassfirm.workspace import confined, trees
from glassfirm.workspace.git import IDENTITY, Git, GitFailed
from glassfirm.workspace.locks import locked
from glassfirm.workspace.merging import merge_file
from glassfirm.workspace.names import folders_of, native, parents, portable
from glassfirm.workspace.refusals import READ_IT, listed, unsafe_links
from glassfirm.workspace.repository import Repository
from glassfirm.workspace.trees import LINK, Blob, Content


async def deliver_branch(
    repo: Repository, base: str, commit: str, folder: Path, branch: str, message: str
) -> Delivery:
    """One commit on the person's HEAD with just the goal's changes, as a new branch."""
    ours, folder = await repo.git(), folder.resolve()
    base, commit = await repo.resolve(base), await repo.resolve(commit)
    theirs, ref = Git.theirs(folder), f"refs/heads/{branch}"
    if "\0" in branch or await ours.ask("check-ref-format", "--branch", branch) != branch:
        raise Invalid(f"{branch!r} cannot be the name of a git branch.")
    changes = await trees.differences(ours, base, commit)
    delivery = Delivery(commit=commit, folder=portable(folder), branch=branch, paths=tuple(changes))

    def refused(why: str, conflicts: Iterable[str] = ()) -> Delivery:
        problem = f"No branch was made: {why} {READ_IT}"
        update = {"paths": (), "conflicts": tuple(conflicts), "problem": problem}
        return delivery.model_copy(update=update)

    prefix = await theirs.ask("rev-parse", "--show-prefix") if folder.is_dir() else None
    if prefix is None:
        return refused(f"{portable(folder)} is not in a git repository that you own.")
    theirs = Git.theirs(Path(native(await theirs.line("rev-parse", "--show-toplevel"))))
    trailer = f"Glassfirm-Commit: {commit}"
    async with locked(repo.path / "locks" / "delivery"):
        if await theirs.ask("rev-parse", "--verify", ref):
            if await theirs.ask("rev-list", "-1", "-F", f"--grep={trailer}", ref, "--"):
                return delivery
            return refused(f"{branch} exists and holds other work. Choose another name.")
        if await theirs.ask("symbolic-ref", "HEAD") == ref:
            return refused(f"{branch} is your current branch. Choose another name.")
        try:
            head = await theirs.ask("rev-parse", "--verify", "HEAD^{commit}")
            tree = await trees.tree_of(theirs, head) if head else {}
            contents = await trees.load(ours, (blob for pair in changes.values() for blob in pair))
            goal = {path: contents[new] for path, (_, new) in changes.items()}
            if unsafe := unsafe_links(goal, lambda path: confined.link_target(folder, path)):
                return refused(f"{listed(unsafe)} would link outside the folder.", unsafe)
            sides = {prefix + path: (contents[changes[path][0]], goal[path]) for path in goal}
            edits, conflicts = await _onto(ours, theirs, tree, sides)
            if conflicts := [path.removeprefix(prefix) for path in conflicts]:
                return refused(
                    f"the goal's changes to {listed(conflicts)} do not apply to your HEAD. If they "
                    "build on work that you have not committed, commit it and deliver again.",
                    conflicts,
                )
            if not await theirs.configured("user.useConfigOnly=true").ask(
                "var", "GIT_AUTHOR_IDENT"
            ):
                theirs = theirs.using(**IDENTITY)
            made = await trees.record(
                theirs,
                await trees.edited(theirs, head, edits),
                [head] if head else [],
                f"{message.strip()}\n\n{trailer}",
            )
            await theirs.run("update-ref", "-m", "glassfirm: deliver", ref, made, "")
        except GitFailed as error:
            return refused(f"{error}.")
    return delivery


async def _onto(
    ours: Git,
    theirs: Git,
    tree: trees.Tree,
    changes: Mapping[str, tuple[Content | None, Content | None]],
) -> tuple[dict[str, Blob | None], list[str]]:
    """The edits that apply the changes to the person's tree, and the paths where none does."""

    async def as_committed(path: str, content: Content | None) -> Blob | None:
        """Through their line-end conversion and filters, as `git add` would store it."""
        if not content or content.mode == LINK:
            return await trees.store(theirs, content) if content else None
        stored = await theirs.line(
            "hash-object", "-w", "--stdin", f"--path={path}", stdin=content.data
        )
        return Blob(content.mode, stored)

    edits: dict[str, Blob | None] = {}
    conflicts = set()
    for path, (old, new) in changes.items():
        sides = await as_committed(path, old), tree.get(path), await as_committed(path, new)
        if sides[0] == sides[1]:
            edits[path] = sides[2]
            continue
        contents = await trees.load(theirs, sides)
        result, clean = await merge_file(ours, *(contents[side] for side in sides))
        if clean:
            edits[path] = await trees.store(theirs, result) if result else None
        else:
            conflicts.add(path)
    present = {path for path, blob in {**tree, **edits}.items() if blob}
    clashes = present & folders_of(present)
    conflicts |= {path for path in edits if not clashes.isdisjoint([path, *parents(path)])}
    return edits, sorted(conflicts)
