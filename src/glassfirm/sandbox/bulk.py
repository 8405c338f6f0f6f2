"""Taking back what a runaway command wrote, and sparing the work that lies beside it.

Only bulk goes: large files, crowds of new files, and caches that have swollen. Other processes may
still be changing the copy, so no link is followed.
"""

import os
import shutil
import stat
import time
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from glassfirm.base.file_names import native
from glassfirm.base.output import some
from glassfirm.sandbox.limits import CommandLimits, size
from glassfirm.sandbox.watch import walk, weigh
from glassfirm.workspace import confined

_BYTES, _FILES = 10**7, 1000
_DEPTH = 200
_NAMED = 5
_CLOCK_TICK = 20_000_000
"""In nanoseconds. The times of files lag behind the clock by less than this."""

Entries = list[tuple[str, os.stat_result]]


@dataclass(frozen=True)
class Bulk:
    """From how many bytes or files on something is bulk."""

    bytes: int
    files: int
    caches: bool
    """Whether caches count."""

    @classmethod
    def over_a_limit(cls, limits: CommandLimits) -> "Bulk":
        return cls(min(_BYTES, limits.disk // 10), min(_FILES, limits.files // 10 + 1), True)

    @classmethod
    def out_of_time(cls, limits: CommandLimits) -> "Bulk":
        """On a slow disk the time runs out first. A slow build must be able to go on, though."""
        return cls(limits.disk // 10, limits.files // 10 + 1, False)


@dataclass(frozen=True)
class Inventory:
    """A copy before a command. With no `sizes`, whatever changes after `since` counts as new."""

    since: int = field(default_factory=time.time_ns)
    sizes: Mapping[str, int] = field(default_factory=dict)
    contents: Set[tuple[int, int]] = frozenset()
    """Each file's inode and time of writing, by which it is known after a move."""

    @classmethod
    def of(cls, copy: Path, earlier: "Inventory | None" = None, bulk: int = 0) -> "Inventory":
        """List a copy's files.

        While a command runs on from `earlier`, a file of `bulk` bytes or more may be its doing,
        and keeps the size that it had then.
        """
        sizes: dict[str, int] = {}
        contents: set[tuple[int, int]] = set()
        for name, about in _files(copy):
            if earlier and about.st_size >= bulk:
                sizes[name] = earlier.sizes.get(name, 0)
                contents |= earlier.contents & {_content(about)}
            else:
                sizes[name] = about.st_size
                contents.add(_content(about))
        return cls(earlier.since if earlier else time.time_ns() - _CLOCK_TICK, sizes, contents)

    def take_back(self, copy: Path, caches: Iterable[Path], bulk: Bulk) -> str:
        """Clear the copy and these folders of new bulk. Returns what was done, in words."""
        clearing = _Clearing(copy, self, bulk)
        clearing.sift("", _DEPTH)
        for folder in caches if bulk.caches else ():
            clearing.clear_cache(folder)
        said = []
        if clearing.removed:
            said.append(f"What it wrote in bulk was removed: {some(clearing.removed, _NAMED)}.")
        if clearing.cut:
            said.append(
                f"Cut back to the earlier size, so look at it: {some(clearing.cut, _NAMED)}."
            )
        return " ".join(said)


class _Clearing:
    def __init__(self, copy: Path, before: Inventory, bulk: Bulk) -> None:
        self._copy, self._before, self._bulk = copy, before, bulk
        self.removed: list[str] = []
        self.cut: list[str] = []

    def sift(self, folder: str, depth: int) -> Entries:
        """Take the bulk out of a folder. Returns what is new and left, each folder last."""
        own: Entries = []
        deeper: Entries = []
        with suppress(OSError):
            for name, about in confined.entries(self._copy, folder):
                with suppress(OSError):
                    if not stat.S_ISDIR(about.st_mode):
                        own += self._sift_file(name, about)
                    elif _is_cache(self._copy / native(name)):
                        self._sift_cache(name)
                    elif depth:
                        deeper += self.sift(name, depth - 1)
                        if about.st_ctime_ns >= self._before.since:
                            deeper.append((name, about))
        own = self._drop_if_crowd(folder, own)
        return self._drop_if_crowd(folder, deeper) + own

    def clear_cache(self, folder: Path) -> None:
        """Remove each swollen entry whole, since tools trust a cache that is partly there."""
        with suppress(OSError):
            entries = confined.entries(folder)
            loose = [entry for entry in entries if not stat.S_ISDIR(entry[1].st_mode)]
            crowded = self._is_bulk(about for _, about in loose)
            for name, about in entries:
                path = folder / native(name)
                if stat.S_ISDIR(about.st_mode):
                    if self._is_bulk(walk([bytes(path)])):
                        confined.remove(path)
                        self.removed.append(f"{folder.name}/{name}/")
                elif crowded and about.st_ctime_ns >= self._before.since:
                    path.unlink()
                    self.removed.append(f"{folder.name}/{name}")

    def _sift_file(self, name: str, about: os.stat_result) -> Entries:
        before = self._before
        if about.st_ctime_ns < before.since or _content(about) in before.contents:
            return []
        earlier = before.sizes.get(native(name))
        grown = weigh([about], 0)[0] - (earlier or 0)
        if grown < self._bulk.bytes:
            return [(name, about)] if earlier is None else []
        with confined.parent_of(self._copy, name) as (folder, last):
            if earlier:
                flags = os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                with open(os.open(last, flags, dir_fd=folder), "wb") as file:
                    file.truncate(min(earlier, about.st_size))
                self.cut.append(name)
            else:
                os.unlink(last, dir_fd=folder)
                self.removed.append(f"{name} ({size(grown)})")
        return []

    def _sift_cache(self, name: str) -> None:
        if self._bulk.caches and self._is_bulk(walk([bytes(self._copy / native(name))])):
            with confined.parent_of(self._copy, name) as (folder, last):
                shutil.rmtree(last, dir_fd=folder, ignore_errors=True)
            self.removed.append(f"{name}/")

    def _drop_if_crowd(self, folder: str, entries: Entries) -> Entries:
        if not self._is_bulk(about for _, about in entries):
            return entries
        count = 0
        for name, about in entries:
            with suppress(OSError), confined.parent_of(self._copy, name) as (above, last):
                (os.rmdir if stat.S_ISDIR(about.st_mode) else os.unlink)(last, dir_fd=above)
                count += 1
        if count:
            self.removed.append(f"{count:,} new files in {folder or '.'}/")
        return []

    def _is_bulk(self, entries: Iterable[os.stat_result]) -> bool:
        written, count = weigh(entries, self._before.since)
        return written >= self._bulk.bytes or count >= self._bulk.files


def _files(copy: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Like `confined.walk`, with native names, and quick enough to come before every command."""
    pending, start = [str(copy)], len(str(copy)) + 1
    while pending:
        with suppress(OSError):
            folder = pending.pop()
            entries = list(os.scandir(folder))
            if folder != str(copy) and any(each.name in confined.CACHE_MARKS for each in entries):
                continue
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    try:
                        yield entry.path[start:], entry.stat(follow_symlinks=False)
                    except OSError:
                        continue
                elif entry.name not in confined.CACHES:
                    pending.append(entry.path)


def _is_cache(folder: Path) -> bool:
    return folder.name in confined.CACHES or confined.is_cache(folder)


def _content(about: os.stat_result) -> tuple[int, int]:
    return about.st_ino, about.st_mtime_ns
