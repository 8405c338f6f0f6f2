"""This process among the workers: joining, hearing from the others, and taking over from the dead.

A worker has two things that the others take from it when it falls silent. Without its row in the
database it cannot write to the journal. Without its badge, a file in the data folder, it is killed.
"""

import asyncio
import fcntl
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from sqlalchemy.exc import SQLAlchemyError

from glassfirm.base.errors import Invalid
from glassfirm.journal import Journal
from glassfirm.journal.database import cause, is_shared
from glassfirm.journal.notices import WORK
from glassfirm.journal.workers import Workers
from glassfirm.settings import Settings

log = logging.getLogger(__name__)

BADGES = "workers"
EVICTED = os.EX_TEMPFAIL
"""The exit status of a worker that finds that it was taken for dead."""

_WATCHDOG = Path(__file__).with_name("watchdog.py")
_DYING_SECONDS = 1.0


@dataclass(frozen=True)
class WorkerMembership:
    settings: Settings
    workers: Workers
    steady: Callable[[], bool]

    def evict(self) -> bool:
        """Remove dead or frozen workers, which blocks. Returns whether there were any."""
        if not self.steady():
            return False
        evicted = self.workers.evict(self.settings.worker_timeout, self.steady, self._end)
        for worker in evicted:
            log.warning("The worker %s fell silent, and its goals go to the others", worker)
        return bool(evicted)

    def _end(self, worker: str) -> None:
        """Have its watchdog kill it, and wait for that, unless its whole machine stands still."""
        path = self.settings.home / BADGES / worker
        with suppress(FileNotFoundError), path.open("rb+") as badge:
            path.unlink()
            deadline = time.monotonic() + _DYING_SECONDS
            while time.monotonic() < deadline:
                with suppress(BlockingIOError):
                    fcntl.flock(badge, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    return
                time.sleep(0.02)


@asynccontextmanager
async def joined(
    settings: Settings, journal: Journal, wake: Callable[[], None], *, work: bool
) -> AsyncIterator[WorkerMembership]:
    database, id, loop = journal.database, journal.worker, asyncio.get_running_loop()
    workers = Workers(database)
    if not is_shared(database):
        await asyncio.to_thread(workers.join, id, working=work)
        yield WorkerMembership(settings, workers, steady=lambda: False)
        return
    from glassfirm.journal.presence import Presence  # SQLite has no need of its driver

    def heard(notice: str | None) -> None:
        sender, _, stream = (notice or "").partition(" ")
        if notice in (None, WORK):
            wake()
        if notice != WORK and sender != id:
            journal.moved(stream or None)

    def hear(notice: str | None) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(heard, notice)

    async def leave() -> None:
        try:
            await asyncio.to_thread(workers.leave, id)
        except SQLAlchemyError as error:
            log.warning("Could not tell the other workers that this one ends: %s", cause(error))

    await asyncio.to_thread(_require_same_folder, settings.home, workers)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(_badge(settings.home / BADGES / id))
        stack.push_async_callback(leave)
        presence = await asyncio.to_thread(
            Presence, database, id, settings.worker_timeout, hear, _exit
        )
        stack.callback(presence.close)
        await asyncio.to_thread(workers.join, id, working=work)
        presence.start()
        yield WorkerMembership(settings, workers, presence.steady)


@asynccontextmanager
async def _badge(path: Path) -> AsyncIterator[None]:
    def thawed(*_: object) -> None:
        """Exit if evicted while the watchdog was frozen too. This runs before any task goes on."""
        if not path.exists():
            _exit()

    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as badge:
        fcntl.flock(badge, fcntl.LOCK_EX)
        watchdog = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", _WATCHDOG, str(os.getpid()), path),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.DEVNULL,
            start_new_session=True,
        )
        main = threading.current_thread() is threading.main_thread()
        before = signal.signal(signal.SIGCONT, thawed) if main else None
        try:
            yield
        finally:
            if main:
                signal.signal(signal.SIGCONT, before)
            assert watchdog.stdin
            watchdog.stdin.close()
            await watchdog.wait()
            path.unlink(missing_ok=True)


def _require_same_folder(home: Path, workers: Workers) -> None:
    strangers = {id for id in workers.connected() if not (home / BADGES / id).exists()}
    # Asked again, since one that has left in the meantime took its badge along.
    if strangers and (still := strangers.intersection(workers.connected())):
        raise Invalid(
            f"GLASSFIRM_HOME: the worker {min(still)} uses this database with another data folder "
            f"than {home}. All that share a database must share their data folder."
        )


def _exit() -> NoReturn:
    """Exit at once. This worker's goals are another's now, so even tidying up would do harm."""
    log.error("This worker was taken for dead, and its goals have moved on. It exits.")
    os._exit(EVICTED)
