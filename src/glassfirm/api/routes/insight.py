"""Questions about a long journal, answered here so that no client has to download all of it."""

import asyncio
import json
from collections import defaultdict
from typing import Annotated, Any, get_args

import sqlalchemy as sa
from fastapi import APIRouter, Query
from fastapi.responses import Response
from pydantic import Field

from glassfirm.api.access import Caller, Me, SeenGoal
from glassfirm.api.paging import MAX_SEQ, SinceSeq
from glassfirm.base.frozen import Record
from glassfirm.journal.packing import unpacked
from glassfirm.journal.tables import events
from glassfirm.records.events import KINDS, Event
from glassfirm.records.payload import Level

router = APIRouter(prefix="/goals/{goal}", tags=["events"])

Seq = Annotated[int, Field(ge=0, le=MAX_SEQ)]
UntilSeq = Annotated[int, Query(alias="untilSeq", ge=0, le=MAX_SEQ)]
Phrase = Annotated[str, Query(max_length=1000)]

_LEVELS: tuple[Level, ...] = get_args(Level)
_BODY = unpacked(events.c.body)
_ENVELOPE = sa.func.substr(_BODY, 1, 400, type_=sa.Text)
"""An event's source comes before its data."""


class ToolCount(Record):
    attempt_id: str
    name: str
    calls: int
    errors: int
    seconds: float


@router.get("/events/search")
def search_events(
    goal: SeenGoal,
    me: Me,
    since: SinceSeq = 0,
    until: UntilSeq = MAX_SEQ,
    level: Level = "debug",
    source: Phrase = "",
    text: Phrase = "",
) -> list[int]:
    """The `seq` of each event of this level or a graver one that has this text, in any case.

    A `source` of `user:` stands for every person.
    """
    query = _between(events.c.seq, goal.id, since, until)
    # A level belongs to a type, which can be read without unpacking the event.
    lower = _LEVELS[: _LEVELS.index(level)]
    if types := [kind.model_fields["type"].default for kind in KINDS if kind.level in lower]:
        query = query.where(events.c.type.not_in(types))
    if source:
        end = "" if source == "user:" else '"'
        query = query.where(
            _ENVELOPE.contains(f'"source":"{_stored(source)}{end}', autoescape=True)
        )
    if text:
        query = query.where(_BODY.icontains(_stored(text), autoescape=True))
    return _column(me, query)


@router.get("/events/pick", response_model=list[Event])
async def pick_events(
    goal: SeenGoal, me: Me, seq: Annotated[list[Seq], Query(max_length=500)]
) -> Response:
    """The events with these numbers, in order."""
    query = sa.select(events.c.body).where(events.c.stream == goal.id, events.c.seq.in_(seq))
    bodies = await asyncio.to_thread(_column, me, query.order_by(events.c.seq))
    return Response(f"[{','.join(bodies)}]", media_type="application/json")


@router.get("/tool-counts")
def count_tools(
    goal: SeenGoal, me: Me, since: SinceSeq = 0, until: UntilSeq = MAX_SEQ
) -> list[ToolCount]:
    """The finished calls of each tool in each attempt."""
    query = _between(events.c.body, goal.id, since, until).where(events.c.type == "tool.finished")
    calls: defaultdict[tuple[str, str], list[tuple[bool, float]]] = defaultdict(list)
    with me.engine.journal.database.connect() as connection:
        for event in map(json.loads, connection.scalars(query)):
            data = event["data"]
            calls[event["attemptId"], data["name"]].append((data["error"], data["seconds"]))
    return [
        ToolCount(
            attempt_id=attempt,
            name=name,
            calls=len(made),
            errors=sum(error for error, _ in made),
            seconds=sum(seconds for _, seconds in made),
        )
        for (attempt, name), made in calls.items()
    ]


def _between(column: sa.Column[Any], stream: str, since: int, until: int) -> sa.Select[Any]:
    within = (events.c.stream == stream, events.c.seq > since, events.c.seq <= until)
    return sa.select(column).where(*within).order_by(events.c.seq)


def _column(me: Caller, query: sa.Select[Any]) -> list[Any]:
    with me.engine.journal.database.connect() as connection:
        return list(connection.scalars(query))


def _stored(text: str) -> str:
    """As it is spelt inside a JSON string."""
    return json.dumps(text, ensure_ascii=False)[1:-1]
