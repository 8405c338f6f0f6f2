"""Delivery as a branch in the person's own repository."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from glassfirm.base.errors import Invalid, NotFound
from glassfirm.base.file_names import folders_of, native, parents, portable
from glassfirm.base.locks import locked
from glassfirm.delivery.changes import NO_FILES, Files, Sides, sides_of
from glassfirm.delivery.refusals import READ_IT, checks_in_the_way, listed, unsafe_links
from glassfirm.records.goals import Delivery, DeliveryCause
from glassfirm.workspace import confined, trees
from glassfirm.workspace.git import IDENTITY, Git, GitFailed, split
from glassfirm.workspace.merging import merge_file
from glassfirm.workspace.repository import Repository
from glassfirm.workspace.trees import LINK, Blob, Content

_GOAL, _COMMIT = "Glassfirm-Goal", "Glassfirm-Commit"
_ABOUT_TRAILERS = (
    f"{_COMMIT} below is a commit in Glassfirm's own repository, not in\n"
    "this one. A rework of the goal goes on from it."
)
_HEADS = "refs/heads/"

Describe = Callable[[str | None], str]
"""Gives a commit's message, from the goal's commit that the branch has already, if any."""


class _Refusal(Exception):
    def __init__(self, cause: DeliveryCause, why: str, paths: Iterable[str] = ()) -> None:
        self.cause, self.why, self.paths = cause, why, tuple(paths)


async def require_branch(folder: Path, branch: str | None) -> None:
    """Refuse, before any work, a branch that could never be made. None is the default name."""
    try:
        theirs, _ = await _repository_of(folder)
        if branch is not None:
            await _require_name(theirs, branch)
            if await theirs.ask("rev-parse", "--verify", _HEADS + branch):
                raise _Refusal("name", f"{branch} exists already. Choose another name.")
        await _require_free(theirs, branch or "glassfirm/GOAL_ID")
    except _Refusal as refusal:
        raise Invalid(f"No branch can be made: {refusal.why}") from None


async def uncommitted(folder: Path) -> list[str]:
    """The folder's files that differ from its repository's HEAD, untracked ones included."""
    theirs = Git.theirs(folder)
    prefix = await theirs.line("rev-parse", "--show-prefix")
    rows = await theirs.run("status", "--porcelain", "-z", "--no-renames", "-uall", "--", ".")
    return [row[3:].removeprefix(prefix) for row in split(rows)]


async def deliver_branch(
    repo: Repository,
    base: str,
    commit: str,
    folder: Path,
    branch: str,
    goal_id: str,
    describe: Describe,
    checks: Files = NO_FILES,
) -> Delivery:
    """Make one commit with just the goal's changes, on a new branch from the person's HEAD.

    Where the branch exists and ends with this goal's last delivery, the commit is added to it.
    The folder, the index and the current branch are never touched.
    """
    ours, folder = await repo.git(), folder.resolve()
    base, commit = await repo.resolve(base), await repo.resolve(commit)
    await _require_name(ours, branch)
    delivery = Delivery(commit=commit, folder=portable(folder), branch=branch)
    try:
        theirs, prefix = await _repository_of(folder)
        async with locked(repo.path / "locks" / "delivery"):
            tip = await theirs.ask("rev-parse", "--verify", _HEADS + branch)
            parent = tip or await theirs.ask("rev-parse", "--verify", "HEAD^{commit}")
            last, earlier = await _last_delivery(repo, theirs, parent, goal_id)
            if earlier == commit and not (tip or checks):
                earlier = None  # asked for anew, perhaps after the person reverted it
            sides = await sides_of(ours, earlier or base, commit)
            tree = await trees.tree_of(theirs, parent) if parent else {}
            if tip is None:
                await _require_free(theirs, branch)
            elif earlier is None:
                raise _Refusal("name", f"{branch} exists and holds other work.")
            edits = await _edits(ours, theirs, folder, prefix, tree, sides, checks)
            if tip:
                if earlier == commit and all(tree.get(p) == b for p, b in edits.items()):
                    return delivery
                if tip != last:
                    raise _Refusal("name", f"{branch} has had other commits since its delivery.")
                await _require_free(theirs, branch)
            trailers = f"{_GOAL}: {goal_id}\n{_COMMIT}: {commit}"
            message = f"{describe(earlier).strip()}\n\n{_ABOUT_TRAILERS}\n\n{trailers}"
            made = await _commit(theirs, parent, edits, message)
            moved = (_HEADS + branch, made, tip or "")
            await theirs.run("update-ref", "-m", "glassfirm: deliver", *moved)
    except GitFailed as error:
        return _refused(delivery, _Refusal("write", f"{error}."))
    except _Refusal as refusal:
        return _refused(delivery, refusal)
    return delivery.model_copy(update={"paths": (*sides, *checks)})


def _refused(delivery: Delivery, refusal: _Refusal) -> Delivery:
    problem = f"No commit was made: {refusal.why} {READ_IT}"
    update = {"problem": problem, "cause": refusal.cause, "conflicts": refusal.paths}
    return delivery.model_copy(update=update)


async def _repository_of(folder: Path) -> tuple[Git, str]:
    """Git at the top of the folder's repository, and the way from there to the folder."""
    if not folder.is_dir():
        raise _Refusal("folder", f"the folder {portable(folder)} is gone.")
    theirs = Git.theirs(folder)
    top = await theirs.ask("rev-parse", "--show-toplevel")
    if top is None:
        why = f"{portable(folder)} is not in a git repository that you own."
        raise _Refusal("repository", f"{why} Make one with `git init`, and commit your files.")
    return Git.theirs(Path(native(top))), await theirs.line("rev-parse", "--show-prefix")


async def _require_name(git: Git, branch: str) -> None:
    if "\0" in branch or await git.ask("check-ref-format", "--branch", branch) != branch:
        raise Invalid(f"{branch!r} cannot be the name of a git branch.")


async def _require_free(theirs: Git, branch: str) -> None:
    """Refuse a branch that clashes with another's name, or that is checked out.

    Moving a branch that is checked out would leave its folder behind it, looking edited.
    """
    if await theirs.ask("symbolic-ref", "HEAD") == _HEADS + branch:
        raise _Refusal("checked_out", f"{branch} is your current branch, which is never moved.")
    listing = await theirs.line("for-each-ref", "--format=%(refname) %(worktreepath)", _HEADS)
    for row in listing.split("\n"):
        name, _, worktree = row.removeprefix(_HEADS).partition(" ")
        if name == branch and worktree:
            raise _Refusal("checked_out", f"{branch} is checked out in {worktree}.")
        if name in parents(branch) or branch in parents(name):
            why = f"git cannot have {branch} beside your branch {name}. Choose another name."
            raise _Refusal("name", why)


async def _last_delivery(
    repo: Repository, theirs: Git, tip: str | None, goal_id: str
) -> tuple[str | None, str | None]:
    """The person's commit that last delivered this goal, and the goal's commit that it holds."""
    if tip is None:
        return None, None
    wanted = ("--basic-regexp", f"--grep=^{_GOAL}: {goal_id}$")
    found = await theirs.line("rev-list", "-1", *wanted, tip, "--")
    text = await theirs.line("cat-file", "commit", found) if found else ""
    if held := re.findall(rf"^{_COMMIT}: ([0-9a-f]+)$", text, re.MULTILINE):
        with suppress(NotFound):
            return found, await repo.resolve(held[-1])
    return None, None


async def _edits(
    ours: Git, theirs: Git, folder: Path, prefix: str, tree: trees.Tree, sides: Sides, checks: Files
) -> dict[str, Blob | None]:
    """What the commit changes in the person's tree."""
    goal = {path: new for path, (_, new) in sides.items()}
    if unsafe := unsafe_links(goal, lambda path: confined.link_target(folder, path)):
        raise _Refusal("link", f"{listed(unsafe)} would link outside the folder.", unsafe)
    wanted = sides | {path: (None, content) for path, content in checks.items()}
    edits, conflicts = await _onto(ours, theirs, tree, {prefix + p: wanted[p] for p in wanted})
    conflicts = [path.removeprefix(prefix) for path in conflicts]
    # Switching to the branch would replace a file of that name which git ignores.
    untracked = [p for p in checks if prefix + p not in tree and confined.status(folder, p)]
    replaced = [p for p in checks if tree.get(prefix + p) not in (None, edits.get(prefix + p))]
    if taken := sorted({*untracked, *replaced, *checks.keys() & {*conflicts, *sides}}):
        raise _Refusal("checks", checks_in_the_way(taken), taken)
    if conflicts:
        why = f"the goal's changes to {listed(conflicts)}"
        if set(conflicts) <= set(await uncommitted(folder)):
            raise _Refusal("uncommitted", f"{why} build on work that is not committed.", conflicts)
        raise _Refusal("conflict", f"{why} conflict with what your HEAD has there.", conflicts)
    return edits


async def _commit(
    theirs: Git, parent: str | None, edits: dict[str, Blob | None], message: str
) -> str:
    if not await theirs.configured("user.useConfigOnly=true").ask("var", "GIT_AUTHOR_IDENT"):
        theirs = theirs.using(**IDENTITY)
    tree = await trees.edited(theirs, parent, edits)
    return await trees.record(theirs, tree, [parent] if parent else [], message)


async def _onto(
    ours: Git,
    theirs: Git,
    tree: trees.Tree,
    changes: Sides,
) -> tuple[dict[str, Blob | None], list[str]]:
    """The edits that apply the changes to the person's tree, and the paths where none does."""

    async def as_committed(path: str, content: Content | None) -> Blob | None:
        """Store a file as `git add` would, through their line-end conversion and filters."""
        if content is None:
            return None
        if content.mode == LINK:
            return await trees.store(theirs, content)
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
