"""Deleting goals and companies: first from the database, then their files.

Only the data folder is touched, never a person's own folder.
"""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from glassfirm.base.errors import GlassfirmError
from glassfirm.base.file_names import portable
from glassfirm.base.ids import key
from glassfirm.base.locks import if_free, in_thread, locked
from glassfirm.engine.goal_workspace import repository_of
from glassfirm.engine.services import Services
from glassfirm.journal.deletions import Deletions, Held
from glassfirm.records.events import user_source
from glassfirm.state.company import company_stream, is_company_stream
from glassfirm.workspace import confined

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 5


def removal_lock(home: Path) -> Path:
    """Return the lock that is held to remove files, and by a backup, which needs them to stay."""
    return home / "locks" / "removal"


@dataclass(frozen=True)
class Deleting:
    services: Services

    async def goal(self, id: str, user: str) -> None:
        await self._delete(id, user)

    async def company(self, id: str, user: str) -> None:
        await self._delete(company_stream(id), user)

    async def sweep(self) -> None:
        """Remove the files that a crash or a backup has kept."""
        if await asyncio.to_thread(self._deletions.unswept):
            with if_free(removal_lock(self.services.settings.home)) as lock:
                if lock is not None:
                    await self._remove_files()

    @property
    def _deletions(self) -> Deletions:
        return Deletions(self.services.journal.database, self.services.worker)

    async def _delete(self, stream: str, user: str) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                gone = await asyncio.to_thread(self._deletions.delete, stream, user_source(user))
                break
            except Held:  # as it is for a moment after it has ended
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.05)
        log.info("%s deleted %s", user, stream)
        for each in gone:
            self.services.journal.moved(each)
        with suppress(TimeoutError):
            async with (
                asyncio.timeout(_PATIENCE_SECONDS) as patience,
                locked(removal_lock(self.services.settings.home)),
            ):
                patience.reschedule(None)
                await self._remove_files()

    async def _remove_files(self) -> None:
        for stream, company_id in await asyncio.to_thread(self._deletions.unswept):
            try:
                if is_company_stream(stream):
                    await in_thread(confined.remove, self.services.company_home(company_id))
                else:
                    await self._remove_goal(stream, company_id)
            except (GlassfirmError, OSError) as error:
                log.warning("Could not remove the files of %s yet: %s", stream, error)
            else:
                await asyncio.to_thread(self._deletions.mark_swept, stream)

    async def _remove_goal(self, id: str, company_id: str) -> None:
        home = self.services.company_home(company_id)
        repository = repository_of(self.services, company_id)
        await in_thread(confined.remove, home / "evidence" / id)
        if not repository.path.exists():
            return
        for copy in await asyncio.to_thread(list, (home / "work").glob(f"{id}-*")):
            await in_thread(confined.remove, home / "cache/copies" / key(portable(copy.resolve())))
            await repository.discard(copy)
        git = await repository.git()
        branches = (f"refs/heads/goals/{id}", f"refs/heads/tasks/{id}-*")
        async with locked(repository.path / "locks" / "branches") as lock:
            orders = await git.run("for-each-ref", "--format=delete %(refname)", *branches)
            await git.holding(lock).run("update-ref", "--stdin", stdin=orders)
