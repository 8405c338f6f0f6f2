"""The command line: a client of the API."""

import asyncio
import logging
import signal

import typer

app = typer.Typer(pretty_exceptions_enable=False)


@app.callback()
def glassfirm() -> None:
    """A company of AI agents that proves its work."""


@app.command()
def serve(host: str = "127.0.0.1", port: int = 7400) -> None:
    """Serve the API until interrupted."""
    from glassfirm.api.server import serving
    from glassfirm.settings import load_settings

    async def run() -> None:
        ended = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, ended.set)
        async with serving(load_settings(), host, port) as server:
            print(f"Glassfirm is at {server.url}", flush=True)
            await ended.wait()

    logging.basicConfig()
    asyncio.run(run())


def main() -> None:
    app()
