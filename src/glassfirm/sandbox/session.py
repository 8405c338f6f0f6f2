"""One sandbox for many commands, which share its loopback, its processes and its /tmp."""

import asyncio
import marshal
import os
import shlex
import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from glassfirm.base.file_names import portable
from glassfirm.base.locks import in_thread, to_the_end
from glassfirm.base.output import Capture
from glassfirm.base.secrets import Mask
from glassfirm.sandbox.bulk import Bulk, Inventory
from glassfirm.sandbox.running import Sandbox, SandboxAccess, own_python
from glassfirm.sandbox.supervised import Supervised
from glassfirm.sandbox.supervisor import BUSY, IDLE, KILLED

_KEEPER = Path(__file__).with_name("keeper.py")
_PATIENCE = 5.0


class Output:
    """A pipe that is read all the time, so that no writer has to wait."""

    def __init__(
        self, mask: Mask | None = None, on_read: Callable[[int], None] = lambda size: None
    ) -> None:
        self._on_read = on_read
        self._reading, self.writing = os.pipe()
        os.set_blocking(self._reading, False)
        self._capture, self._open = Capture(mask), True
        self.size = 0
        """How many bytes have been written so far."""
        asyncio.get_running_loop().add_reader(self._reading, self._read)

    def take(self) -> str:
        """What has been written since the last call."""
        self._read()
        return self._capture.take(last=not self._open)

    def close(self) -> None:
        self._read()
        self._stop_reading()

    def _read(self) -> None:
        with suppress(BlockingIOError):
            if self._open and (chunk := os.read(self._reading, 1 << 20)):
                self.size += len(chunk)
                self._capture.add(chunk)
                self._on_read(self.size)
            else:
                self._stop_reading()

    def _stop_reading(self) -> None:
        if self._open:
            self._open = False
            asyncio.get_running_loop().remove_reader(self._reading)
            os.close(self._reading)


class Process:
    """A command in a session, together with all that it starts."""

    def __init__(
        self, output: Output, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self.output, self._writer = output, writer
        self.pid: int | None = None
        """Sending SIGTERM to it, in the session, ends all of the command."""
        self.exit: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        """Done when the shell has ended. What it started may still run."""
        self.gone = asyncio.create_task(self._follow(reader))
        """Done when nothing of it runs any more."""

    async def _follow(self, reader: asyncio.StreamReader) -> None:
        try:
            with suppress(ValueError, OSError):  # a keeper that is ended says no more
                self.pid = int(await reader.readline())
                self.exit.set_result(int(await reader.readline()))
                await reader.read(1)
        finally:
            self._writer.transport.abort()
            self.output.close()
            if not self.exit.done():
                self.exit.set_result(KILLED)

    def ask_to_end(self) -> None:
        with suppress(OSError):
            if not self.gone.done():
                self._writer.write_eof()


class SandboxSession:
    """When it is closed, or this process dies, nothing that its commands started is left.

    Its commands count together toward the limits, and one that is passed ends the session.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        access: SandboxAccess,
        supervised: Supervised,
        control: socket.socket,
        noise: Output,
    ) -> None:
        self._sandbox, self._supervised, self._control = sandbox, supervised, control
        self._access, self._before, self._told = access, Inventory(), False
        self._ending = asyncio.create_task(self._undo_at_the_end())
        self.noise = noise
        """What the sandbox itself says, such as why it does not start."""
        self._processes: list[Process] = []
        self._reach = _reach(access)
        self._held = ExitStack()
        # While these are open, no folder that is made in their place can get the same inode.
        for path in (*access.writable, *access.readable):
            with suppress(OSError):
                self._held.callback(os.close, os.open(path, os.O_RDONLY | os.O_NONBLOCK))

    @classmethod
    async def open(cls, sandbox: Sandbox, access: SandboxAccess) -> "SandboxSession":
        python, installation = own_python()
        own = [python, *installation, _KEEPER.parent]
        first = replace(access, readable=[*access.readable, *own], env={})
        command = shlex.join(["exec", portable(python), "-I", "-S", "-B", portable(_KEEPER)])
        with ExitStack() as always, ExitStack() as on_failure:
            ours, theirs = socket.socketpair()
            noise = Output()
            always.enter_context(theirs)
            always.callback(os.close, noise.writing)
            on_failure.enter_context(ours)
            order = await in_thread(sandbox.order, command, first, theirs.fileno())
            supervised = await Supervised.start(
                order, [theirs.fileno()], stdout=noise.writing, stderr=noise.writing
            )
            on_failure.pop_all()
        return cls(sandbox, access, supervised, ours, noise)

    def serves(self, access: SandboxAccess) -> bool:
        """Whether it still runs, and reaches exactly what `access` allows."""
        running = self._supervised.process.returncode is None and not self._supervised.passed
        return running and self._reach == _reach(access)

    async def start(
        self, command: str, access: SandboxAccess, secrets: Mask | None = None
    ) -> Process:
        """Start a command with the variables of `access`. `open` settled what it can reach."""
        sandbox = self._sandbox
        order = (sandbox.shell(command), sandbox.variables(access), bytes(access.cwd))
        earlier, bulk = self._before if self._busy else None, Bulk.over_a_limit(sandbox.limits)
        self._before = await in_thread(Inventory.of, access.cwd, earlier, bulk.bytes)
        self._supervised.tell(BUSY)
        ours, theirs = socket.socketpair()
        output = Output(secrets, self._limit_output)
        # If the session has died, the channel is closed unread, and the process counts as killed.
        with theirs, suppress(OSError):
            socket.send_fds(self._control, [b"."], [theirs.fileno(), output.writing])
        os.close(output.writing)
        reader, writer = await asyncio.open_unix_connection(sock=ours)
        writer.write(marshal.dumps(order))
        process = Process(output, reader, writer)
        self._processes = [*(each for each in self._processes if not each.gone.done()), process]
        process.gone.add_done_callback(self._rest)
        return process

    async def over_limit(self) -> str | None:
        """Check the limits. If one has ended the session, say why, but only once."""
        await self._supervised.look()
        if self._told or not self._supervised.passed:
            return None
        self._told = True
        return await to_the_end(self._ending)

    async def undo(self) -> str:
        """Take back the bulk of a command that ran out of time, and say what went."""
        return await self._sandbox.undo(None, self._access, self._before)

    async def _undo_at_the_end(self) -> str | None:
        await self._supervised.exit
        if not (passed := self._supervised.passed):
            return None
        said = await self._sandbox.undo(passed, self._access, self._before)
        return f"{said} Your commands count together, so all have ended, and $TMPDIR is empty."

    @property
    def _busy(self) -> bool:
        return any(not each.gone.done() for each in self._processes)

    def _rest(self, _: object) -> None:
        if not self._busy:
            self._supervised.tell(IDLE)

    def _limit_output(self, size: int) -> None:
        if size > self._sandbox.limits.output:
            self._supervised.stop("output")

    async def end(self, process: Process) -> None:
        """A keeper that does not obey, because a command has stopped it, costs the session."""
        process.ask_to_end()
        await asyncio.wait([process.gone], timeout=_PATIENCE)
        if not process.gone.done():
            await self.close()

    async def close(self) -> None:
        await to_the_end(self._close())

    async def _close(self) -> None:
        for process in self._processes:
            process.ask_to_end()
        self._supervised.stop()
        await self._ending
        self._control.close()
        self._held.close()
        self.noise.close()
        if self._processes:
            await asyncio.wait([process.gone for process in self._processes], timeout=_PATIENCE)


def _reach(access: SandboxAccess) -> object:
    """Folders count by inode too: a sandbox goes on showing one that has been replaced."""

    def identify(paths: Sequence[Path]) -> dict[Path, int | None]:
        return {path: path.stat().st_ino if os.path.exists(path) else None for path in paths}

    writable = identify([access.cwd, access.home, *access.writable])
    return writable, identify(access.readable), access.network, set(access.ports)
