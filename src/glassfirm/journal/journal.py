"""Appending to streams, and following them."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager

import sqlalchemy as sa

from glassfirm.errors import NotFound
from glassfirm.journal.database import migrate, writing
from glassfirm.journal.feed import Channel, Feed
from glassfirm.journal.heads import Head, Heads
from glassfirm.journal.projection import rebuild
from glassfirm.journal.queries import Queries
from glassfirm.journal.tables import streams
from glassfirm.journal.writer import Also, Append, Change, Decide, Fenced, Outcomes, Stored, Writer
from glassfirm.records.events import Draft
from glassfirm.state.company import CompanyState, company_stream
from glassfirm.state.goal import GoalState

log = logging.getLogger(__name__)

_PAGE = 1000


class Journal:
    """Lives on one event loop."""

    def __init__(self, database: sa.Engine) -> None:
        with writing(database) as connection:
            if migrate(connection):
                rebuild(connection)
        self.database = database
        self.read = Queries(database)
        self._loop = asyncio.get_running_loop()
        self._feed = Feed()
        self._heads = Heads(pinned=self._feed.channels)
        self._writer = Writer(database, self._heads, self._report)

    async def close(self) -> None:
        await asyncio.to_thread(self._writer.close)

    async def append(
        self,
        stream: str,
        decide: Decide,
        *,
        epoch: int | None = None,
        also: Also | None = None,
    ) -> Head:
        """Append what `decide` makes of the state, with nothing in between. Durable on return."""
        if not self._heads.get(stream).seq:
            await self.head(stream)  # a long fold must not hold up the writer
        future: asyncio.Future[Head] = self._loop.create_future()

        def done(outcome: Head | Exception) -> None:
            if future.cancelled():
                return
            if isinstance(outcome, Exception):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)

        self._writer.submit(Append(stream, decide, done, epoch, also))
        return await future

    def post(self, stream: str, drafts: Sequence[Draft], *, epoch: int) -> None:
        """Append in order, without waiting. For what nothing depends on, such as streamed text."""

        def done(outcome: Head | Exception) -> None:
            if isinstance(outcome, Exception) and not isinstance(outcome, Fenced):
                log.error("Could not append to %s: %s", stream, outcome)

        self._writer.submit(Append(stream, lambda _: drafts, done, epoch))

    async def claim(self, stream: str) -> int:
        """Become the stream's driver. Appends with an earlier epoch are refused from now on."""

        def raise_epoch() -> int:
            query = streams.update().where(streams.c.id == stream).values(epoch=streams.c.epoch + 1)
            with writing(self.database) as connection:
                return int(connection.execute(query.returning(streams.c.epoch)).scalar_one())

        return await asyncio.to_thread(raise_epoch)

    async def head(self, stream: str, at: int | None = None) -> Head:
        """The state now, or as it was after event number `at`."""

        def fold() -> Head:
            known = self._heads.get(stream)
            with self.database.connect() as connection:
                last = connection.scalar(sa.select(streams.c.last_seq).filter_by(id=stream)) or 0
                if at is not None and at < last:
                    return Head(stream).advanced(connection, max(at, 1))
                head = known.advanced(connection, last)
            if head.state:
                self._heads.put(head)
            return head

        return await asyncio.to_thread(fold)

    async def goal(self, id: str, at: int | None = None) -> GoalState:
        state = (await self.head(id, at)).state
        if not isinstance(state, GoalState):
            raise NotFound(f"There is no goal {id}.")
        return state

    async def company(self, id: str) -> CompanyState:
        state = (await self.head(company_stream(id))).state
        if not isinstance(state, CompanyState):
            raise NotFound(f"There is no company {id}.")
        return state

    @asynccontextmanager
    async def watch(self, stream: str) -> AsyncIterator[Channel]:
        """A channel whose head is always the latest that was committed."""
        with self._feed.listen(stream) as channel:
            channel.publish(await self.head(stream), (), changed=True)
            yield channel

    async def follow(self, stream: str, since: int = 0) -> AsyncGenerator[list[Stored]]:
        """Every event after `since`, in batches: replay, then live, until a goal has ended."""
        async with self.watch(stream) as channel:
            while True:
                head, moved = channel.head, channel.moved
                if since < head.seq:
                    batch = channel.since(since) or await self.read.stored(stream, since, _PAGE)
                    since = batch[-1].seq
                    yield batch
                elif isinstance(head.state, GoalState) and head.state.ended:
                    return
                else:
                    await moved.wait()

    def _report(self, changes: list[Change], outcomes: Outcomes) -> None:
        def publish() -> None:
            for change in changes:
                if channel := self._feed.channels.get(change.head.stream):
                    channel.publish(change.head, change.stored, changed=change.view is not None)
            for append, outcome in outcomes:
                append.done(outcome)

        self._loop.call_soon_threadsafe(publish)
