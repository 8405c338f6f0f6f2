"""A connection to one server. It opens on first use, and again after a failure.

Whatever the server says has its secrets masked here, and whatever goes wrong becomes `Invalid`.
"""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from jsonschema import Draft7Validator, SchemaError
from mcp import Client, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from pydantic import ValidationError

from glassfirm.base.errors import Invalid
from glassfirm.base.output import OUTPUT_LIMIT, Capture, clip
from glassfirm.base.secrets import Mask
from glassfirm.records.transcript import ToolSpec
from glassfirm.tools.mcp import transports
from glassfirm.tools.mcp.names import tool_name
from glassfirm.tools.settings import McpServer
from glassfirm.tools.tool import Result

T = TypeVar("T")

MAX_TOOLS = 1000
MAX_SCHEMA = 30_000
START_SECONDS = 60
_CLOSE_SECONDS = 3

# They log addresses and whole messages, which may hold secrets. Failures are told from here.
for _logger in ("mcp", "client", "httpx2"):
    logging.getLogger(_logger).setLevel(logging.CRITICAL)


class Connection:
    def __init__(self, name: str, server: McpServer, home: Path) -> None:
        self.name, self.server = name, server
        # Not the data folder itself: many servers offer whatever their working folder holds.
        self._folder = home / (server.cwd or Path("mcp", name)).expanduser()
        self._mask = Mask(server.secrets())
        self._noise = Capture()
        self._tools: dict[str, types.Tool] = {}
        self._client: Client | None = None
        self._holder: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()

    async def specs(self) -> dict[str, ToolSpec | None]:
        """Each tool's spec by the server's name for it, or None if no model would take it."""
        await self._connect()
        return {tool.name: self._spec(name, tool) for name, tool in self._tools.items()}

    async def call(self, name: str, arguments: dict[str, Any]) -> Result:
        client = await self._connect()
        tool = self._tools.get(name)
        if not tool:
            raise Invalid(f"The MCP server {self.name} no longer has the tool {name}.")
        unknown = " The call may or may not have taken effect."
        result = await self._within(
            lambda: client.call_tool(tool.name, arguments), self.server.timeout, unknown
        )
        text = self._mask("\n".join(_texts(result))) or "[The tool gave no output.]"
        return Result(clip(text, OUTPUT_LIMIT), error=bool(result.is_error))

    async def close(self, *, at_once: bool) -> None:
        holder, self._holder, self._client = self._holder, None, None
        if holder is None:
            return
        try:
            if not at_once:
                self._closing.set()
                await asyncio.wait([holder], timeout=_CLOSE_SECONDS)
        finally:
            holder.cancel()
            holder.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.wait([holder], timeout=1)

    async def _connect(self) -> Client:
        if self._client is None or (self._holder and self._holder.done()):
            await self.close(at_once=True)
            ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
            self._noise = Capture(self._mask, limit=600)
            self._closing = asyncio.Event()
            self._holder = asyncio.create_task(self._hold(ready))
            # A program may have to be downloaded or compiled before it says a word.
            seconds = max(self.server.timeout, START_SECONDS if self.server.command else 0)
            self._client = await self._within(lambda: ready, seconds)
        return self._client

    async def _hold(self, ready: asyncio.Future[Client]) -> None:
        """Keep the client open, in its own task: a failing transport cancels whoever opened it."""
        if self.server.url:
            transport = transports.http(self.server, self._noise)
        else:
            transport = transports.stdio(self.server, self._folder, self._noise)
        closing = self._closing
        async with Client(transport, cache=None) as client:
            tools, cursor = [], None
            while True:
                page = await client.list_tools(cursor=cursor)
                tools += page.tools
                if len(tools) > MAX_TOOLS:
                    raise Invalid(f"it lists more than {MAX_TOOLS:,} tools")
                cursor = page.next_cursor
                if not cursor:
                    break
            self._tools = {tool_name(self.name, tool.name): tool for tool in tools}
            ready.set_result(client)
            await closing.wait()

    async def _within(self, work: Callable[[], Awaitable[T]], seconds: float, then: str = "") -> T:
        holder, working = self._holder, asyncio.ensure_future(work())
        assert holder
        both: list[asyncio.Future[Any]] = [working, holder]
        try:
            done, _ = await asyncio.wait(both, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            working.cancel()
        errors = list(filter(None, (each.exception() for each in done if not each.cancelled())))
        if working in done and not working.cancelled() and not working.exception():
            return working.result()
        cause = _cause(errors[0]) if errors else f"it gave no answer within {seconds:g} seconds"
        refusal = (
            errors and isinstance(errors[0], MCPError) and errors[0].code == types.INVALID_PARAMS
        )
        if refusal and self._client:
            raise Invalid(self._mask(f"The MCP server {self.name} refused the call: {cause}"))
        await self.close(at_once=True)
        said = " ".join(self._noise.text().split())
        cause = " ".join(self._mask(cause).split())[:500].rstrip(".")
        failure = f"The MCP server {self.name} failed: {cause}.{then}"
        raise Invalid(f"{failure} It said: {said}" if said else failure)

    def _spec(self, name: str, tool: types.Tool) -> ToolSpec | None:
        schema = {"properties": {}} | self._mask.in_json(tool.input_schema) | {"type": "object"}
        try:
            Draft7Validator.check_schema(schema)
        except (SchemaError, RecursionError):
            return None
        if len(json.dumps(schema)) > MAX_SCHEMA:
            return None
        description = self._mask(tool.description or tool.name)[:2000]
        return ToolSpec(name=name, description=description, parameters=schema)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ValidationError):
        return "its answer is not valid MCP"
    if isinstance(error, ConnectionClosedError):
        return _cause(error.__cause__) if error.__cause__ else "it closed the connection"
    return str(error) or type(error).__name__


def _texts(result: types.CallToolResult) -> Iterator[str]:
    for block in result.content:
        match block:
            case types.TextContent():
                yield block.text
            case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
                yield f"{resource.uri}\n{resource.text}"
            case types.ResourceLink():
                yield f"{block.name}: {block.uri}"
            case _:
                yield f"[The result has a part of the type {block.type}, which is not passed on.]"
    if not result.content and result.structured_content is not None:
        yield json.dumps(result.structured_content, ensure_ascii=False)
