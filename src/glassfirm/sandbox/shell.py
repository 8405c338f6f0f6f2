"""An attempt's commands, and what they leave running in the background."""

import asyncio
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass

from glassfirm.base.errors import Invalid
from glassfirm.base.output import clip
from glassfirm.base.secrets import Mask
from glassfirm.sandbox import Ran, Sandbox, SandboxAccess
from glassfirm.sandbox.limits import STOPPED
from glassfirm.sandbox.running import over_limit, timed_out
from glassfirm.sandbox.session import Process, SandboxSession

MAX_BACKGROUND = 16
RUNNING = "[Running in the background: "
"""How the report on each command that still runs begins."""

_NEWS = 6000
"""The characters of one background command's new output that a report holds."""
_FIRST_OUTPUT, _QUIET, _MOMENT = 3.0, 0.4, 0.1
_TOO_MANY = f"{MAX_BACKGROUND} commands already run in the background. Stop one first."


@dataclass(frozen=True)
class _Background:
    command: str
    process: Process
    network: bool

    @property
    def name(self) -> str:
        line = " ".join(self.command.split())
        return f"`{line}`" if len(line) <= 80 else f"`{line[:77]}...`"


class Shell:
    """Commands share one session. Those with the network share another, so that nothing which was
    started without the network ever gets it. Call `aclose` at the end."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._sessions: dict[bool, SandboxSession] = {}
        self._background: list[_Background] = []
        self._notes: list[str] = []

    async def run(self, command: str, access: SandboxAccess, timeout: float, secrets: Mask) -> Ran:
        """Wait for the command. What it leaves running goes on in the background."""
        session, started = await self._session(access), time.monotonic()
        process = await session.start(command, access, secrets)
        in_time = await _wait(process.exit, timeout)
        seconds = time.monotonic() - started
        if not in_time:
            await session.end(process)
        elif not await _wait(process.gone, _MOMENT):
            await self._keep_or_end(_Background(command, process, self._has_network(access)))
        why = await session.over_limit()
        output = session.noise.take() + process.output.take()
        if why:
            return over_limit(output, seconds, why)
        if not in_time:
            return timed_out(output, seconds, timeout, await session.undo())
        return Ran(process.exit.result(), output, seconds)

    async def start(self, command: str, access: SandboxAccess, secrets: Mask) -> Ran | str:
        """Wait only for the first output, and return it; or the result, if it ends that soon."""
        session, started = await self._session(access), time.monotonic()
        if self._is_full():
            raise Invalid(_TOO_MANY)
        process, seen = await session.start(command, access, secrets), 0
        while not await _wait(process.gone, _QUIET):
            if process.output.size == seen > 0 or time.monotonic() - started > _FIRST_OUTPUT:
                self._background.append(_Background(command, process, self._has_network(access)))
                return session.noise.take() + process.output.take()
            seen = process.output.size
        why, seconds = await session.over_limit(), time.monotonic() - started
        output = session.noise.take() + process.output.take()
        if why:
            return over_limit(output, seconds, why)
        return Ran(process.exit.result(), output, seconds)

    async def report(self) -> str:
        """What has happened in the background since the last report, and what still runs."""
        if running := [each.process.gone for each in self._background]:
            # The last command may just have stopped one, or made it print.
            await asyncio.wait(running, timeout=_MOMENT)
        ended = [each for each in self._background if each.process.gone.done()]
        for session in list(self._sessions.values()) if running else ():
            await self._note_limit(session)
        for each in ended:
            self._background.remove(each)
            ending = f"has ended with exit {each.process.exit.result()}"
            self._notes.append(_with_news(f"[The background command {each.name} {ending}", each))
        notes, self._notes = self._notes, []
        for each in self._background:
            stop = f"`kill {each.process.pid}` stops it"
            if each.network:
                stop = f"only commands with network: true reach it, and there {stop}"
            notes.append(_with_news(f"{RUNNING}{each.name}; {stop}", each))
        return "\n".join(notes)

    async def end_background(self, why: str) -> None:
        for network in list(self._sessions):
            await self._end_session(network, why)

    async def aclose(self) -> None:
        async with AsyncExitStack() as stack:
            while self._sessions:
                stack.push_async_callback(self._sessions.popitem()[1].close)

    async def _session(self, access: SandboxAccess) -> SandboxSession:
        network = self._has_network(access)
        if network in self._sessions and not self._sessions[network].serves(access):
            why = "the sandbox had to be made anew, as happens when the dependencies change"
            await self._end_session(network, why)
        if network not in self._sessions:
            self._sessions[network] = await SandboxSession.open(self._sandbox, access)
        return self._sessions[network]

    async def _end_session(self, network: bool, why: str) -> None:
        running = [
            e for e in self._background if e.network == network and not e.process.gone.done()
        ]
        session = self._sessions.pop(network)
        await session.close()
        await self._note_limit(session)
        for each in running:
            self._background.remove(each)
            said = f"[The background command {each.name} was ended: {why}. Start it again if needed"
            self._notes.append(_with_news(said, each))

    async def _note_limit(self, session: SandboxSession) -> None:
        if why := await session.over_limit():
            self._notes.append(f"{STOPPED}{why}]")

    async def _keep_or_end(self, left: _Background) -> None:
        if left.network:  # the person allowed one command, not one that stays
            way_on = "To keep a command that has the network, run it with background: true."
        elif self._is_full():
            way_on = _TOO_MANY
        else:
            self._background.append(left)
            return
        await self._sessions[left.network].end(left.process)
        self._notes.append(f"[What {left.name} left running was ended. {way_on}]")

    def _has_network(self, access: SandboxAccess) -> bool:
        """With no sandbox there is nothing to keep apart."""
        return access.network and self._sandbox.name is not None

    def _is_full(self) -> bool:
        return sum(not each.process.gone.done() for each in self._background) >= MAX_BACKGROUND


async def _wait(future: "asyncio.Future[int] | asyncio.Future[None]", seconds: float) -> bool:
    await asyncio.wait([future], timeout=seconds)
    return future.done()


def _with_news(said: str, background: _Background) -> str:
    if news := background.process.output.take().rstrip():
        return f"{said}. Its new output:]\n{clip(news, _NEWS)}"
    return f"{said}.]"
