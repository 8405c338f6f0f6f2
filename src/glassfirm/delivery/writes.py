"""A change to a person's folder and branches, as data: enough to make it, and to take it back."""

from typing import NamedTuple

from pydantic import Field

from glassfirm.base.frozen import Record
from glassfirm.delivery.changes import Blobs
from glassfirm.records.deliveries import FileChange
from glassfirm.workspace.trees import EXECUTABLE, LINK, Blob


class Access(NamedTuple):
    permissions: int | None
    """None for a link, and for a file that takes a link's place."""
    owner: int
    group: int

    @property
    def read_only(self) -> bool:
        return self.permissions is not None and not self.permissions & 0o222

    def carried(self, old_mode: str, new_mode: str) -> "Access":
        """The same for the file's next version, which may be executable, or no longer."""
        if old_mode == new_mode or self.permissions is None:
            return self
        if new_mode == LINK:
            return self._replace(permissions=None)
        runners = (self.permissions & 0o444) >> 2 if new_mode == EXECUTABLE else 0
        return self._replace(permissions=self.permissions & ~0o111 | runners)


class Step(NamedTuple):
    """One path, before and after. A new file has no access of its own: it gets the usual one."""

    path: str
    old: Blob | None
    new: Blob | None
    old_access: Access | None = None
    new_access: Access | None = None

    def described(self, blobs: Blobs) -> FileChange:
        blob = self.new or self.old
        assert blob
        size = len(blobs.data(blob))
        if self.old and self.new:
            return FileChange(path=self.path, kind="changed", bytes=size)
        return FileChange(path=self.path, kind="added" if self.new else "deleted", bytes=size)


class Move(NamedTuple):
    """A branch of the person's repository, before and after."""

    branch: str
    old: str | None
    new: str | None


class Writes(Record):
    """It is stored in receipts, so a new field needs a default. Paths start at the folder."""

    steps: tuple[Step, ...] = ()
    made: dict[str, Access | None] = Field(default_factory=dict)
    """The folders to make."""
    removed: dict[str, Access] = Field(default_factory=dict)
    """The folders that are left empty, or that a file replaces."""
    moves: tuple[Move, ...] = ()
    undoes: bool = False

    @property
    def blobs(self) -> set[Blob]:
        return {blob for step in self.steps for blob in (step.old, step.new) if blob}
