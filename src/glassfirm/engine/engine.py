"""Starting and ending the engine in a process."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from glassfirm.agents.models import Models
from glassfirm.engine.companies import Companies
from glassfirm.engine.dispatch import Dispatcher
from glassfirm.engine.driver import drive
from glassfirm.engine.goals import Goals
from glassfirm.engine.results import Results
from glassfirm.engine.services import Services
from glassfirm.journal import Journal
from glassfirm.journal.database import connect, writing
from glassfirm.settings import Settings
from glassfirm.workspace.sandbox import find_sandbox

_LOCAL_WORKER = "local"


class Engine:
    """Everything that the API can ask for. A process has at most one."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self.journal = services.journal
        self.companies = Companies(services)
        self.goals = Goals(services)
        self.results = Results(services)
        self.grace = 30.0
        """Seconds that calls in flight get to finish when the engine ends."""

    @classmethod
    @asynccontextmanager
    async def running(cls, settings: Settings, *, work: bool = True) -> AsyncIterator["Engine"]:
        """The caller makes sure that no other process runs an engine on the same SQLite file.

        Without `work` it answers questions and records controls, but starts nothing.
        """
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        sandbox = await find_sandbox(settings.sandbox, [settings.home])
        database = connect(settings.home)
        journal = Journal(database)
        dispatcher = Dispatcher(database, _LOCAL_WORKER, lambda stream: drive(services, stream))
        services = Services(settings, journal, Models(settings), sandbox, dispatcher, _LOCAL_WORKER)
        services.draining = not work
        engine = cls(services)
        try:
            await dispatcher.start()
            await engine._pick_up()
            yield engine
        finally:
            await engine.drain()
            await dispatcher.close()
            await services.models.aclose()
            await journal.close()
            database.dispose()

    async def drain(self) -> None:
        """Start nothing more, and end what runs once it has had its `grace`."""
        self.services.draining = True
        await self.services.dispatch.drain(self.grace)

    def reconfigure(self, settings: Settings) -> None:
        """Take up other models. Calls in flight finish with those that they began with."""
        self.services.settings = settings
        self.services.models.configure(settings)

    async def _pick_up(self) -> None:
        """Dispatch whatever the last process left with something to do."""
        services = self.services

        def enqueue(streams: list[str]) -> None:
            with writing(self.journal.database) as connection:
                for stream in streams:
                    services.dispatch.enqueue(connection, stream)

        await asyncio.to_thread(enqueue, await self.journal.read.due())
        await services.tell_goals(None)
        services.dispatch.wake()
