"""The journal over HTTP: pages of events, SSE and WebSocket, for goals and for companies."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, WebSocket, WebSocketDisconnect
from fastapi.responses import Response
from sse_starlette import EventSourceResponse
from starlette.requests import HTTPConnection

from glassfirm.api.access import Caller, Me, SeenCompany, SeenGoal, identify
from glassfirm.api.paging import DEFAULT_LIMIT, MAX_SEQ, Limit, SinceSeq
from glassfirm.errors import GlassfirmError
from glassfirm.journal.writer import Stored
from glassfirm.records.events import Event
from glassfirm.state.company import company_stream

router = APIRouter(tags=["events"])

PROTOCOL = "glassfirm"
STALLED_SECONDS = 60
"""A client that takes nothing for this long is dropped. It can come back with its last `seq`."""
_ACCESS_SECONDS = 1
_POLICY_VIOLATION, _TRY_AGAIN = 1008, 1013


@dataclass(frozen=True)
class Source:
    stream: str
    authorize: Callable[[Caller], Awaitable[object]]


async def _of_goal(goal: SeenGoal) -> Source:
    return Source(goal.id, lambda caller: caller.goal(goal.id, "viewer"))


async def _of_company(company: SeenCompany) -> Source:
    return Source(company_stream(company.id), lambda caller: caller.company(company.id, "viewer"))


def _route(noun: str, prefix: str, find: Callable[..., Awaitable[Source]]) -> None:
    found = Depends(find)

    @router.get(f"{prefix}/events", name=f"{noun}_events", response_model=list[Event])
    async def events(
        me: Me,
        source: Annotated[Source, found],
        since: SinceSeq = 0,
        limit: Limit = DEFAULT_LIMIT,
        until: Annotated[int | None, Query(alias="untilSeq", ge=0, le=MAX_SEQ)] = None,
        attempt: Annotated[str | None, Query(alias="attemptId")] = None,
        types: Annotated[list[str] | None, Query(alias="type", max_length=100)] = None,
    ) -> Response:
        rows = await me.engine.journal.read.stored(
            source.stream, since, limit, until=until, attempt_id=attempt, types=types or ()
        )
        return Response(f"[{','.join(row.body for row in rows)}]", media_type="application/json")

    @router.get(f"{prefix}/stream", name=f"{noun}_stream", response_class=EventSourceResponse)
    async def stream(
        connection: HTTPConnection,
        source: Annotated[Source, found],
        since: SinceSeq = 0,
        last: Annotated[int | None, Header(alias="Last-Event-ID", ge=0, le=MAX_SEQ)] = None,
    ) -> EventSourceResponse:
        """Replay, then live. Each event's `id` is its `seq`. A goal's closes when it has ended."""

        async def frames() -> AsyncIterator[bytes]:
            with suppress(GlassfirmError):
                async with aclosing(_follow(connection, source, last or since)) as batches:
                    async for batch in batches:
                        yield "".join(f"id: {e.seq}\ndata: {e.body}\n\n" for e in batch).encode()

        return EventSourceResponse(frames(), sep="\n", send_timeout=STALLED_SECONDS)

    @router.websocket(f"{prefix}/ws")
    async def socket(
        websocket: WebSocket, source: Annotated[Source, found], since: SinceSeq = 0
    ) -> None:
        await websocket.accept(PROTOCOL if PROTOCOL in websocket.scope["subprotocols"] else None)
        sending = asyncio.create_task(_send(websocket, source, since))
        try:
            while (await websocket.receive())["type"] != "websocket.disconnect":
                pass
        finally:
            sending.cancel()
            await asyncio.gather(sending, return_exceptions=True)


_route("goal", "/goals/{goal}", _of_goal)
_route("company", "/companies/{company}", _of_company)


async def _send(websocket: WebSocket, source: Source, since: int) -> None:
    code = 1000
    try:
        async with aclosing(_follow(websocket, source, since)) as batches:
            async for batch in batches:
                async with asyncio.timeout(STALLED_SECONDS):
                    for event in batch:
                        await websocket.send_text(event.body)
    except WebSocketDisconnect:
        return
    except GlassfirmError:
        code = _POLICY_VIOLATION
    except Exception:
        code = _TRY_AGAIN
    await websocket.close(code)


async def _follow(
    connection: HTTPConnection, source: Source, since: int
) -> AsyncGenerator[list[Stored]]:
    """Ends with an error once the caller's token or membership is revoked."""
    checked = time.monotonic()
    async with aclosing(
        connection.app.state.engine.journal.follow(source.stream, since)
    ) as batches:
        async for batch in batches:
            if time.monotonic() - checked > _ACCESS_SECONDS:
                caller = await identify(connection)
                if not caller.admin:
                    await source.authorize(caller)
                checked = time.monotonic()
            yield batch
