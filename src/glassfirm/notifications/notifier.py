"""Sending the notifications that goals owe: at least once, in order, from whichever worker."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import sqlalchemy as sa

from glassfirm.base.errors import Invalid, NotFound
from glassfirm.base.ids import key
from glassfirm.base.locks import locked
from glassfirm.base.output import clip
from glassfirm.engine.services import Services
from glassfirm.journal.database import is_outage
from glassfirm.journal.tables import views
from glassfirm.notifications.send import Message, Subject, Trouble, post
from glassfirm.notifications.webhooks import FILE, Webhooks
from glassfirm.records.events import Draft, Event
from glassfirm.records.notifications import NotificationFailed, NotificationSent
from glassfirm.records.payload import Payload
from glassfirm.state.agenda import State
from glassfirm.state.goal import GoalState
from glassfirm.state.notifications import Notification

log = logging.getLogger(__name__)

RETRY_SECONDS = (1, 5, 30, 120, 600, 1800, 7200, 18_000, 36_000, 36_000)
_LAST_CHANCE_SECONDS = 5
_OWING = sa.select(views.c.stream).where(views.c.body.contains('"notifying":true'))


class Notifier:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._couriers: dict[tuple[str, str], tuple[asyncio.Task[None], asyncio.Event]] = {}
        self._closing = False

    def observe(self, state: State, _: Sequence[Event] = ()) -> None:
        for owed in state.outbox.owed if isinstance(state, GoalState) else ():
            if (route := (state.id, owed.webhook)) not in self._couriers and not self._closing:
                stirred = asyncio.Event()
                self._couriers[route] = asyncio.create_task(self._carry(*route, stirred)), stirred
            if route in self._couriers:
                self._couriers[route][1].set()

    async def sweep(self) -> None:
        """Take up what a process that has ended still owed."""

        def owing() -> Sequence[str]:
            if not (self._services.settings.home / FILE).exists():
                return ()
            with self._services.journal.database.connect() as connection:
                return connection.scalars(_OWING).all()

        for id in await asyncio.to_thread(owing):
            with suppress(NotFound):
                self.observe(await self._services.journal.goal(id))

    async def close(self) -> None:
        """What is due still goes out, so that `glassfirm run` tells of its goal's end."""
        self._closing = True
        for _, stirred in self._couriers.values():
            stirred.set()
        if tasks := [task for task, _ in self._couriers.values()]:
            await asyncio.wait(tasks, timeout=_LAST_CHANCE_SECONDS)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _carry(self, goal_id: str, webhook: str, stirred: asyncio.Event) -> None:
        try:
            while stirred.is_set():
                stirred.clear()
                wait = await self._send_due(goal_id, webhook)
                if wait is not None and not self._closing:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(stirred.wait(), wait)
                    stirred.set()
        except Exception as error:
            if not (isinstance(error, NotFound) or is_outage(error)):
                log.exception("Could not notify %s of %s", webhook, goal_id)
        finally:
            del self._couriers[goal_id, webhook]

    async def _send_due(self, goal_id: str, webhook: str) -> float | None:
        """Returns the seconds until the next one is due, if any is owed."""
        journal, locks = self._services.journal, self._services.settings.home / "locks"
        # A fixed number of locks, where one for each goal would pile up.
        async with locked(locks / f"notify-{key(webhook)}-{key(goal_id)[:2]}"):
            while True:
                goal = await journal.goal(goal_id)
                owed = next((each for each in goal.outbox.owed if each.webhook == webhook), None)
                if owed is None:
                    return None
                if (wait := (owed.due - datetime.now(UTC)).total_seconds()) > 0:
                    return wait
                await self._record(goal_id, _result(owed, await self._send(goal, owed)))

    async def _send(self, goal: GoalState, owed: Notification) -> Trouble | None:
        home = self._services.settings.home
        try:
            known = await asyncio.to_thread(Webhooks.load, home)
        except Invalid as error:
            log.error("%s", error)
            return Trouble(f"{FILE} has a mistake in it.")
        if owed.webhook not in known.of(goal.company_id):
            return Trouble(f"It was taken out of {FILE}.", final=True)
        subject = Subject(
            goal_id=goal.id,
            company_id=goal.company_id,
            title=clip(goal.request.title, 300),
            reason=clip(owed.reason, 1000),
            request_id=owed.request_id,
            schedule=goal.origin.schedule if goal.origin else None,
            scripted=goal.scripted,
            link=f"{await asyncio.to_thread(known.address, home)}/goals/{goal.id}",
        )
        message = Message(
            id=f"{goal.id}-{owed.about}", type=f"goal.{owed.news}", timestamp=owed.at, data=subject
        )
        return await post(known.webhooks[owed.webhook], message)

    async def _record(self, goal_id: str, result: Payload) -> None:
        if isinstance(result, NotificationFailed):
            log.warning("Could not notify %s of %s. %s", result.webhook, goal_id, result.problem)
        await self._services.journal.append(goal_id, lambda state: [Draft(result)] if state else [])


def _result(owed: Notification, trouble: Trouble | None) -> Payload:
    if trouble is None:
        return NotificationSent(webhook=owed.webhook, about=owed.about)
    over = trouble.final or owed.tries >= len(RETRY_SECONDS)
    return NotificationFailed(
        webhook=owed.webhook,
        about=owed.about,
        problem=trouble.problem,
        retry_in=None if over else max(RETRY_SECONDS[owed.tries], trouble.wait),
    )
