"""Running the engine and the API together in this process."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

import uvicorn

from glassfirm.api.app import create_app
from glassfirm.api.owner import admin_token, announce, owning, withdraw
from glassfirm.engine import Engine
from glassfirm.errors import Invalid
from glassfirm.settings import Settings

_ANY = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Server:
    url: str
    token: str
    engine: Engine


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the command's business."""
        yield


@asynccontextmanager
async def serving(
    settings: Settings, host: str = "127.0.0.1", port: int = 0, *, work: bool = True
) -> AsyncIterator[Server]:
    """On leaving, calls in flight get `engine.grace` seconds to finish. Raises `owner.Taken`."""
    with owning(settings.home), _listen(host, port) as listener:
        token = admin_token(settings)
        address = _ANY.get(host, host)
        url = f"http://{f'[{address}]' if ':' in address else address}:{listener.getsockname()[1]}"
        hosts = [*settings.allowed_hosts]
        if host not in ("127.0.0.1", "::1", "localhost"):
            hosts += [socket.gethostname()] if host in _ANY else [host]
        async with Engine.running(settings, work=work) as engine:
            server = _Uvicorn(
                uvicorn.Config(
                    create_app(engine, token, hosts),
                    lifespan="off",
                    log_config=None,
                    access_log=False,
                    server_header=False,
                    ws_max_size=4096,
                    ws_per_message_deflate=False,
                    timeout_keep_alive=75,
                    timeout_graceful_shutdown=1,
                )
            )
            running = asyncio.create_task(server.serve([listener]))
            announce(settings.home, url)
            try:
                yield Server(url, token, engine)
            finally:
                # The API goes last, so that a person can still stop what is being drained.
                await engine.drain()
                withdraw(settings.home)
                server.should_exit = True
                # Streams never end by themselves. Their clients come back with their last `seq`.
                for connection in list(server.server_state.connections):
                    connection.transport.close()
                await running


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise Invalid(f"Cannot listen on {host}:{port}: {error}. Try another --port.") from None
    # Inherited by each connection. asyncio sets it only on sockets that it has made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
