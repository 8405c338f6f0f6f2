"""The two ways to a server: its standard input and output, and Streamable HTTP.

The SDK's own stdio transport adds variables of this process to the server's environment, takes
seconds to end a busy server, and leaves it running when this process is killed.
"""

import asyncio
import json
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio
import httpx2
from mcp import types
from mcp.client._transport import TransportStreams
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from glassfirm.base.errors import Invalid
from glassfirm.base.locks import to_the_end
from glassfirm.base.output import Capture
from glassfirm.tools.settings import McpServer, expand

MAX_MESSAGE = 16 * 2**20
_GRACE_SECONDS = 2


@asynccontextmanager
async def http(server: McpServer, noise: Capture) -> AsyncIterator[TransportStreams]:
    assert server.url

    async def note_refusal(response: httpx2.Response) -> None:
        if response.is_error and response.request.method == "POST":
            noise.add(f"HTTP {response.status_code}\n".encode())

    url = expand(server.url)
    async with (
        httpx2.AsyncClient(
            headers={name: expand(value) for name, value in server.headers.items()},
            timeout=None,
            trust_env=httpx2.URL(url).host not in ("localhost", "127.0.0.1", "::1"),
            event_hooks={"response": [note_refusal]},
        ) as client,
        streamable_http_client(url, http_client=client, max_sse_event_size=MAX_MESSAGE) as streams,
    ):
        yield streams


@asynccontextmanager
async def stdio(server: McpServer, cwd: Path, noise: Capture) -> AsyncIterator[TransportStreams]:
    """`noise` gets whatever the server prints that is no message."""
    async with _process(server, cwd) as process:
        stdin, stdout, stderr = process.stdin, process.stdout, process.stderr
        assert stdin and stdout and stderr
        heard, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, to_say = anyio.create_memory_object_stream[SessionMessage]()

        async def listen() -> None:
            with heard:
                try:
                    async for line in stdout:
                        if message := _message(line):
                            await heard.send(SessionMessage(message))
                        else:
                            noise.add(line)
                            await asyncio.sleep(0)  # a flood must not hold the event loop
                except ValueError:
                    noise.add(f"A message is over {MAX_MESSAGE // 2**20} MiB.\n".encode())
                await asyncio.wait([overhearing], timeout=0.5)  # its last words say why it ended

        async def overhear() -> None:
            while chunk := await stderr.read(1 << 16):
                noise.add(chunk)

        async def speak() -> None:
            async for each in to_say:
                text = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                with suppress(ConnectionError):
                    stdin.write(f"{text}\n".encode())
                    await stdin.drain()

        overhearing = asyncio.create_task(overhear())
        tasks = [overhearing, asyncio.create_task(listen()), asyncio.create_task(speak())]
        try:
            with incoming, outgoing, to_say:
                yield incoming, outgoing
            stdin.close()
            await asyncio.wait([overhearing], timeout=_GRACE_SECONDS)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


@asynccontextmanager
async def _process(server: McpServer, cwd: Path) -> AsyncIterator[asyncio.subprocess.Process]:
    assert server.command
    if server.cwd is None:
        cwd.mkdir(parents=True, exist_ok=True)
    command = os.path.expanduser(server.command)
    if not (program := shutil.which(cwd / command if "/" in command else command)):
        raise Invalid(f"its command {server.command} was not found")
    pipe = asyncio.subprocess.PIPE
    # It kills its group, with the server in it, when the pipe closes: also if this process dies.
    lifeline = await asyncio.create_subprocess_exec(
        "/bin/sh", "-c", "read line; kill -9 0", stdin=pipe, env={}, process_group=0
    )
    assert lifeline.stdin
    process = None

    async def end() -> None:
        await lifeline.wait()
        with suppress(TimeoutError):  # a child that has left the group may hold the pipes open
            if process:
                await asyncio.wait_for(process.communicate(), 0.5)

    try:
        process = await asyncio.create_subprocess_exec(
            *(program, *map(expand, server.args)),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=server.environment(),
            cwd=cwd,
            limit=MAX_MESSAGE,
            process_group=lifeline.pid,
        )
        yield process
    finally:
        lifeline.stdin.close()
        await to_the_end(end())


def _message(line: bytes) -> types.JSONRPCMessage | None:
    """A malformed answer fails its request now, and not only at the time limit."""
    with suppress(ValueError):
        return types.jsonrpc_message_adapter.validate_json(line, by_name=False)
    with suppress(ValueError, TypeError, LookupError, RecursionError):
        answer = json.loads(line)
        if "jsonrpc" in answer and "method" not in answer:
            error = types.ErrorData(code=types.PARSE_ERROR, message="its answer is not valid MCP")
            return types.JSONRPCError(jsonrpc="2.0", id=answer["id"], error=error)
    return None
