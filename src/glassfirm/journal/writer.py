"""The one thread that writes. It commits everyone's appends in groups."""

import queue
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from glassfirm.journal.database import writing
from glassfirm.journal.heads import Head, Heads
from glassfirm.journal.projection import UPDATE_STREAM, save_views, stream_row, view_row
from glassfirm.journal.tables import events, streams
from glassfirm.records.events import Draft, Event
from glassfirm.records.transcript import ModelReplied, ModelRetried
from glassfirm.state.agenda import State
from glassfirm.state.goal import GoalState
from glassfirm.state.status import narrate

_LARGEST_GROUP = 500

Decide = Callable[[Any], Sequence[Draft]]
"""From the stream's state (None for a new one) to the events to append. It may refuse."""
Also = Callable[[sa.Connection, State], None]
"""Runs in the same transaction, with the new state, if anything is appended."""


class Fenced(Exception):
    """Another driver has claimed the stream, so this one must stop."""


class Stored(NamedTuple):
    seq: int
    type: str
    body: str


@dataclass(frozen=True)
class Append:
    stream: str
    decide: Decide
    done: Callable[["Head | Exception"], None]
    epoch: int | None = None
    also: Also | None = None


@dataclass
class Change:
    """What one transaction does to one stream."""

    head: Head
    epoch: int = 0
    new: bool = False
    stored: list[Stored] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)
    view: dict[str, Any] | None = None

    def add(self, append: Append) -> bool:
        """All of the append, or none of it and an error. False if it had nothing to say."""
        if append.epoch is not None and append.epoch != self.epoch:
            raise Fenced(append.stream)
        drafts, before, at = append.decide(self.head.state), self.head.state, datetime.now(UTC)
        head, made = _after(self.head, drafts, at)
        view = self.view
        if any(_moves(draft) for draft in drafts):
            if isinstance(head.state, GoalState):
                told = narrate(before if isinstance(before, GoalState) else None, head.state)
                head, narration = _after(head, list(told), at)
                made += narration
            view = view_row(head)
        stored = [Stored(event.seq, event.type, event.model_dump_json()) for event in made]
        self.head, self.view = head, view
        self.stored += stored
        self.rows += [
            {"stream": head.stream, "attempt_id": event.attempt_id, **row._asdict()}
            for event, row in zip(made, stored, strict=True)
        ]
        return bool(made)


Outcomes = list[tuple[Append, Head | Exception]]


class Writer:
    def __init__(
        self, database: sa.Engine, heads: Heads, report: Callable[[list[Change], Outcomes], None]
    ) -> None:
        self._database, self._heads, self._report = database, heads, report
        self._queue: queue.SimpleQueue[Append | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)
        self._thread.start()

    def submit(self, append: Append) -> None:
        self._queue.put(append)

    def close(self) -> None:
        """Commit what is waiting, then end."""
        self._queue.put(None)
        self._thread.join()

    def _run(self) -> None:
        while True:
            group = [self._queue.get()]
            while not self._queue.empty() and len(group) < _LARGEST_GROUP:
                group.append(self._queue.get())
            if appends := [append for append in group if append]:
                self._write(appends)
            if None in group:
                return

    def _write(self, appends: list[Append]) -> None:
        try:
            with writing(self._database) as connection:
                changes, outcomes = self._transact(connection, appends)
        except Exception as error:
            names = dict.fromkeys(append.stream for append in appends)
            if len(names) == 1:
                self._report([], [(append, error) for append in appends])
                return
            # One stream's trouble must not fail the others.
            for name in names:
                self._write([append for append in appends if append.stream == name])
            return
        for change in changes:
            self._heads.put(change.head)
        self._report(changes, outcomes)

    def _transact(
        self, connection: sa.Connection, appends: list[Append]
    ) -> tuple[list[Change], Outcomes]:
        changes = {append.stream: Change(Head(append.stream), new=True) for append in appends}
        locked = (
            sa.select(streams.c.id, streams.c.last_seq, streams.c.epoch)
            .where(streams.c.id.in_(changes))
            .order_by(streams.c.id)
            .with_for_update()
        )
        for stream, seq, epoch in connection.execute(locked).all():
            changes[stream] = Change(self._heads.get(stream).advanced(connection, seq), epoch)
        outcomes: Outcomes = []
        for append in appends:
            change = changes[append.stream]
            try:
                appended = change.add(append)
            except Exception as refusal:
                outcomes.append((append, refusal))
                continue
            if appended and append.also and change.head.state:
                append.also(connection, change.head.state)
            outcomes.append((append, change.head))
        _save(connection, [change for change in changes.values() if change.rows])
        return [change for change in changes.values() if change.head.state], outcomes


def _save(connection: sa.Connection, changes: list[Change]) -> None:
    if new := [{"id": c.head.stream} | stream_row(c.head) for c in changes if c.new]:
        connection.execute(streams.insert(), new)
    if old := [{"stream": c.head.stream} | stream_row(c.head) for c in changes if not c.new]:
        connection.execute(UPDATE_STREAM, old)
    if rows := [row for change in changes for row in change.rows]:
        connection.execute(events.insert(), rows)
    if views := [change.view for change in changes if change.view]:
        save_views(connection, views)


def _after(head: Head, drafts: Sequence[Draft], at: datetime) -> tuple[Head, list[Event]]:
    made = []
    for draft in drafts:
        event = Event.model_validate(
            vars(draft)
            | {"seq": head.seq + 1, "at": at, "type": vars(draft.data)["type"]}
            | {"level": draft.data.level}
        )
        head = head.after(event)
        made.append(event)
    return head, made


def _moves(draft: Draft) -> bool:
    """Whether it can change more than the usage."""
    return draft.data.folded and not isinstance(draft.data, ModelReplied | ModelRetried)
