"""A program in the sandbox that we talk to for as long as it runs, and that can call us back.

A sandbox without network has a loopback of its own. A socket that listens there is made inside and
handed out, so the program reaches whatever we serve on it, and nothing else.
"""

import asyncio
import shlex
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from glassfirm.base.file_names import portable
from glassfirm.base.locks import in_thread, to_the_end
from glassfirm.base.output import Capture
from glassfirm.base.secrets import Mask
from glassfirm.sandbox.bulk import Inventory
from glassfirm.sandbox.limits import STOPPED
from glassfirm.sandbox.running import Sandbox, SandboxAccess, own_python
from glassfirm.sandbox.supervised import Supervised

URL = "{url}"
"""Stands for the listening socket's address, in the program's arguments and variables."""
MAX_LINE = 16 * 2**20
_NOISE = 20_000

_LISTEN = f"""
import _signal, _socket as s, os, sys
listener, out = s.socket(), s.socket(fileno=os.dup(0))
listener.bind(("127.0.0.1", 0))
listener.listen(128)
out.sendmsg([b"."], [(s.SOL_SOCKET, s.SCM_RIGHTS, listener.fileno().to_bytes(4, sys.byteorder))])
def filled(text):
    return text.replace({URL!r}, "http://127.0.0.1:%d" % listener.getsockname()[1])
for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
    _signal.signal(number, _signal.SIG_DFL)
env = {{name: filled(value) for name, value in os.environ.items()}}
try:
    os.execve(sys.argv[1], [*map(filled, sys.argv[1:])], env)
except OSError as error:
    sys.exit("%s: %s" % (sys.argv[1], error.strerror))
"""


@dataclass(frozen=True)
class Peer:
    input: asyncio.StreamWriter
    output: asyncio.StreamReader
    listener: socket.socket | None
    """None if the sandbox did not get as far as making it; `noise` then says why."""
    noise: Capture
    """Its standard error, which ends with the cause if it has passed a limit."""
    exit: "asyncio.Task[int]"


@asynccontextmanager
async def peer(
    sandbox: Sandbox, argv: Sequence[str], access: SandboxAccess, mask: Mask
) -> AsyncIterator[Peer]:
    """When the context ends, or this process dies, nothing that the program started is left."""
    python, installation = own_python()
    access = replace(access, readable=[*access.readable, python, *installation])
    command = shlex.join(["exec", portable(python), "-I", "-S", "-c", _LISTEN, *argv])
    ours, theirs = socket.socketpair()
    with ours, theirs:
        before = await in_thread(Inventory.of, access.cwd)
        order = await in_thread(sandbox.order, command, access, theirs.fileno())
        supervised = await Supervised.start(
            order, [theirs.fileno()], stderr=asyncio.subprocess.PIPE, limit=MAX_LINE
        )
        theirs.close()
        output, noise = supervised.process.stdout, Capture(mask, _NOISE)
        assert output

        async def read_to_end() -> int:
            code = await sandbox.read(supervised, supervised.process.stderr, noise)
            if passed := supervised.passed:
                # The cause comes first, since taking back can outlast the reader's patience.
                cause = sandbox.limits.explain(passed)
                noise.add(f"\n{STOPPED}{cause}".encode())
                said = await sandbox.undo(passed, access, before)
                noise.add(f"{said.removeprefix(cause)}]".encode())
            return code

        async def end() -> None:
            # `wait` returns only once the pipes have been read to their end.
            while await output.read(1 << 20):
                pass
            await reading

        reading, listener, writer = asyncio.create_task(read_to_end()), None, None
        try:
            listener = await _received(ours)
            _, writer = await asyncio.open_unix_connection(sock=ours)
            yield Peer(writer, output, listener, noise, reading)
        finally:
            supervised.stop()
            if writer:
                writer.transport.abort()
            if listener:
                listener.close()
            await to_the_end(end())


async def _received(channel: socket.socket) -> socket.socket | None:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(channel, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(channel)
    _, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
    if not descriptors:
        return None
    listener = socket.socket(fileno=descriptors[0])
    listener.set_inheritable(False)
    return listener
