"""One command's life: started under the supervisor, read, and ended with all its children."""

import asyncio
import marshal
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from glassfirm.base.errors import Invalid
from glassfirm.base.locks import in_thread, to_the_end
from glassfirm.base.output import Capture
from glassfirm.base.secrets import Mask
from glassfirm.sandbox.toolchains import Toolchains, search_path

MAX_COMMAND = 120_000
"""In bytes. Linux takes 128 KiB in one argument."""
TIMED_OUT = 124

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_BRIDGE = Path(__file__).with_name("bridge.py")


@dataclass(frozen=True)
class Ran:
    exit_code: int
    output: str
    seconds: float
    timed_out: bool = False


@dataclass(frozen=True)
class SandboxAccess:
    """What one command gets, beyond the toolchains."""

    cwd: Path
    home: Path
    writable: Sequence[Path] = ()
    """What it may write besides `cwd` and `home`."""
    readable: Sequence[Path] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    network: bool = False
    ports: Sequence[int] = ()
    """Ports of the host's loopback that it reaches without the network, if `Sandbox.bridges`."""


@dataclass(frozen=True)
class Reach:
    """A command's access together with the toolchains. Where paths nest, the innermost decides."""

    cwd: Path
    home: Path
    writable: Sequence[Path]
    readable: Sequence[Path]
    denied: Sequence[Path]
    network: bool


@dataclass(frozen=True)
class Launch:
    """How a back end has the supervisor start a command."""

    prefix: Sequence[str | Path] = ()
    temporary: str | None = None
    """The command's TMPDIR; without one, the supervisor makes and removes it."""
    confinement: Mapping[str, object] | None = None
    files: Mapping[int, bytes] = field(default_factory=dict)
    """What the prefix reads from descriptors."""
    env: Mapping[str, str] = field(default_factory=dict)


BackEnd = Callable[[Reach], Launch]


@dataclass(frozen=True, eq=False)
class Sandbox:
    name: str | None
    """The back end's name. If none works it is None, and commands run unconfined."""
    problems: tuple[str, ...]
    """Why each back end that was tried is out."""
    loopback: bool
    """Whether a command without network can still talk to a server that it starts."""
    hidden: tuple[Path, ...]
    toolchains: Toolchains
    back_end: BackEnd

    @property
    def bridges(self) -> bool:
        """Whether `SandboxAccess.ports` can be reached. With no sandbox, every port can."""
        return self.loopback

    async def run(
        self, command: str, access: SandboxAccess, timeout: float, secrets: Mask | None = None
    ) -> Ran:
        """Run a command. When this returns or is cancelled, nothing that it started is left."""
        order = await in_thread(self.order, command, access)
        capture = Capture(secrets)
        started = time.monotonic()
        supervisor = await supervise(stderr=asyncio.subprocess.STDOUT)
        lifeline, output = supervisor.stdin, supervisor.stdout
        assert lifeline and output

        async def read_to_end() -> int:
            while chunk := await output.read(1 << 16):
                capture.add(chunk)
            return await supervisor.wait()

        reading = asyncio.create_task(read_to_end())
        try:
            lifeline.write(order)
            ended, _ = await asyncio.wait([reading], timeout=timeout)
        finally:
            lifeline.close()
            code = await to_the_end(reading)
        seconds = time.monotonic() - started
        if ended:
            return Ran(code, capture.text(), seconds)
        return timed_out(capture.text(), seconds, timeout)

    def order(self, command: str, access: SandboxAccess, stdin: int | None = None) -> bytes:
        """What the supervisor is told. `stdin` is a descriptor that it has inherited."""
        argv = self.shell(command)
        readable = [*self.toolchains.readable, *access.readable]
        ports = []
        if access.ports and self.name and self.bridges and not access.network:
            ports = sorted(set(access.ports))
            python, installation = own_python()
            readable += [python, *installation, _BRIDGE]
            listed = ",".join(map(str, ports))
            argv = [bytes(python), b"-I", b"-S", bytes(_BRIDGE), listed.encode(), *argv]
        launch = self.back_end(
            Reach(
                access.cwd,
                access.home,
                writable=[access.cwd, access.home, *access.writable],
                readable=readable,
                denied=[*self.hidden, *self.toolchains.credentials],
                network=access.network,
            )
        )
        env = self.variables(replace(access, env={**launch.env, **access.env}))
        if launch.temporary:
            env[b"TMPDIR"] = os.fsencode(launch.temporary)
        return marshal.dumps(
            {
                "argv": [*map(os.fsencode, launch.prefix), *argv],
                "env": env,
                "cwd": os.fsencode(access.cwd),
                "temporary": None if launch.temporary else os.fsencode(tempfile.gettempdir()),
                "confinement": launch.confinement,
                "files": dict(launch.files),
                "ports": ports,
                "stdin": stdin,
            }
        )

    def shell(self, command: str) -> list[bytes]:
        """The arguments that run a command in bash."""
        script = command.encode(errors="replace")
        if b"\0" in script:
            raise Invalid("A command cannot hold a NUL character.")
        if len(script) > MAX_COMMAND:
            raise Invalid(f"A command has at most {MAX_COMMAND:,} bytes. Put it in a script file.")
        bash = shutil.which("bash", path=self._path)
        if not bash:
            raise Invalid("bash was not found, and commands run in it. Install bash.")
        return [os.fsencode(bash), b"--norc", b"-o", b"pipefail", b"-c", script]

    def variables(self, access: SandboxAccess) -> dict[bytes, bytes]:
        """A command's environment, apart from what the back end adds."""
        env = {"PATH": self._path, "TERM": "dumb", "CI": "1", "NO_COLOR": "1"}
        env |= {**self.toolchains.env, **access.env, "HOME": str(access.home)}
        return {os.fsencode(name): os.fsencode(value) for name, value in env.items()}

    @property
    def _path(self) -> str:
        return search_path(self.toolchains.path)


def timed_out(output: str, seconds: float, limit: float) -> Ran:
    note = f"\n[Stopped at the time limit of {limit:g} seconds.]\n"
    return Ran(TIMED_OUT, output + note, seconds, timed_out=True)


async def supervise(**options: Any) -> asyncio.subprocess.Process:
    """A supervisor that waits for its order. Closing its standard input ends all that it began."""
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-S", _SUPERVISOR),
        stdin=asyncio.subprocess.PIPE,
        env={},
        cwd="/",
        start_new_session=True,
        **{"stdout": asyncio.subprocess.PIPE, **options},
    )


def own_python() -> tuple[Path, list[Path]]:
    """This interpreter, and what else a command must be able to read to run it."""
    return Path(sys.executable).resolve(), [Path(sys.base_prefix, n) for n in ("lib", "lib64")]
