"""One command's life: started under the supervisor, heard out, and ended with all its children."""

import asyncio
import marshal
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from glassfirm.errors import Invalid
from glassfirm.workspace.locks import in_thread, to_the_end
from glassfirm.workspace.output import Capture
from glassfirm.workspace.sandbox.toolchains import Toolchains

MAX_COMMAND = 120_000
"""In bytes. Linux takes 128 KiB in one argument."""
TIMED_OUT = 124

_SUPERVISOR = Path(__file__).with_name("supervisor.py")


@dataclass(frozen=True)
class Ran:
    exit_code: int
    output: str
    seconds: float
    timed_out: bool = False


@dataclass(frozen=True)
class Grant:
    """What one command gets, beyond the toolchains."""

    cwd: Path
    home: Path
    writable: Sequence[Path] = ()
    """Besides `cwd` and `home`."""
    readable: Sequence[Path] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    network: bool = False


@dataclass(frozen=True)
class Reach:
    """A grant and the toolchains together. Where paths nest, the innermost decides."""

    cwd: Path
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


BackEnd = Callable[[Reach], Launch]


@dataclass(frozen=True, eq=False)
class Sandbox:
    name: str | None
    """None where no back end works: commands then run bare, with a clean environment."""
    problems: tuple[str, ...]
    """Why each back end that was tried is out."""
    loopback: bool
    """Whether a command without network can still talk to a server that it starts."""
    hidden: tuple[Path, ...]
    toolchains: Toolchains
    back_end: BackEnd

    async def run(
        self, command: str, grant: Grant, timeout: float, secrets: Iterable[str] = ()
    ) -> Ran:
        """When this returns or is cancelled, nothing that the command started is left."""
        order = await in_thread(self.order, command, grant)
        capture = Capture(map(os.fsencode, secrets))
        started = time.monotonic()
        supervisor = await supervise(stderr=asyncio.subprocess.STDOUT)
        lifeline, output = supervisor.stdin, supervisor.stdout
        assert lifeline and output

        async def hear_out() -> int:
            while chunk := await output.read(1 << 16):
                capture.add(chunk)
            return await supervisor.wait()

        hearing = asyncio.create_task(hear_out())
        try:
            lifeline.write(order)
            ended, _ = await asyncio.wait([hearing], timeout=timeout)
        finally:
            lifeline.close()
            code = await to_the_end(hearing)
        seconds = time.monotonic() - started
        if ended:
            return Ran(code, capture.text(), seconds)
        note = f"\n[Stopped at the time limit of {timeout:g} seconds.]\n"
        return Ran(TIMED_OUT, capture.text() + note, seconds, timed_out=True)

    def order(self, command: str, grant: Grant, stdin: int | None = None) -> bytes:
        """What the supervisor is told. `stdin` is a descriptor that it has inherited."""
        script = command.encode(errors="replace")
        if b"\0" in script:
            raise Invalid("A command cannot hold a NUL character.")
        if len(script) > MAX_COMMAND:
            raise Invalid(f"A command has at most {MAX_COMMAND:,} bytes. Put it in a script file.")
        tools = self.toolchains
        path = os.pathsep.join(map(str, tools.path))
        bash = shutil.which("bash", path=path)
        if not bash:
            raise Invalid("bash was not found, and commands run in it. Install bash.")
        launch = self.back_end(
            Reach(
                grant.cwd,
                writable=[grant.cwd, grant.home, *grant.writable],
                readable=[*tools.readable, *grant.readable],
                denied=[*self.hidden, *tools.credentials],
                network=grant.network,
            )
        )
        env = {"PATH": path, "TERM": "dumb", "CI": "1", "NO_COLOR": "1", **tools.env, **grant.env}
        env["HOME"] = str(grant.home)
        if launch.temporary:
            env["TMPDIR"] = launch.temporary
        shell = (bash, "--norc", "-o", "pipefail", "-c", script)
        return marshal.dumps(
            {
                "argv": [os.fsencode(word) for word in (*launch.prefix, *shell)],
                "env": {os.fsencode(name): os.fsencode(value) for name, value in env.items()},
                "cwd": os.fsencode(grant.cwd),
                "temporary": None if launch.temporary else os.fsencode(tempfile.gettempdir()),
                "confinement": launch.confinement,
                "stdin": stdin,
            }
        )


async def supervise(**options: Any) -> asyncio.subprocess.Process:
    """A supervisor that waits for its order. Closing its standard input ends all that it began."""
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-S", _SUPERVISOR),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env={},
        cwd="/",
        start_new_session=True,
        **options,
    )


def own_python() -> tuple[Path, list[Path]]:
    """This interpreter, and what else a command must be able to read to run it."""
    return Path(sys.executable).resolve(), [Path(sys.base_prefix, n) for n in ("lib", "lib64")]
