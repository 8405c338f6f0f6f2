"""Reading a person's answer without holding up the engine, which may share this event loop."""

import asyncio
import os
import termios
from collections.abc import Mapping
from contextlib import suppress

from glassfirm.base.text import text_of
from glassfirm.cli.display.terminal import Part, Screen, styled


async def line(screen: Screen, *prompt: Part) -> str:
    """Read one line. Raises EOFError on Ctrl-D, or if the terminal has closed."""
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    with suppress(termios.error):
        termios.tcflush(0, termios.TCIFLUSH)  # keys pressed before the question do not answer it
    screen.print(styled(*prompt), end=" ", soft_wrap=True)
    loop.add_reader(0, typed.set)
    data = b""
    try:
        await typed.wait()
        with suppress(OSError):
            data = os.read(0, 65536)
    finally:
        loop.remove_reader(0)
        if not data.endswith(b"\n"):
            screen.say()
    if not data:
        raise EOFError
    return text_of(data).strip()


async def choose(screen: Screen, choices: Mapping[str, str]) -> str:
    """Ask until the person gives one of the keys. There is no default for a stray Enter."""
    prompt: list[Part] = []
    for key, meaning in choices.items():
        prompt += [(f"[{key}]", "bold cyan"), f" {meaning}  "]
    while True:
        answer = (await line(screen, *prompt, (">", "bold"))).lower()
        for key, meaning in choices.items():
            if answer in (key, meaning, {"y": "yes", "n": "no"}.get(key)):
                return key
