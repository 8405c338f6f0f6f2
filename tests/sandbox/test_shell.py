import asyncio
import os
import re
from contextlib import aclosing
from dataclasses import replace

import pytest

from glassfirm.base.errors import Invalid
from glassfirm.base.secrets import Mask
from glassfirm.sandbox import SandboxAccess, find_sandbox
from glassfirm.sandbox import shell as shells
from glassfirm.sandbox.shell import RUNNING, Shell
from tests.needs import need, need_time

pytestmark = pytest.mark.anyio

SERVE = """exec python3 -u -c '
import socket
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1])
while True:
    with server.accept()[0] as line:
        print("asked for hunter2")
        line.send(b"hello")
'"""


@pytest.fixture(params=["bubblewrap", "nono", "none"])
async def shell(request, data):
    need_time()
    if request.param == "bubblewrap":
        need("bwrap")
    sandbox = await find_sandbox(request.param, [data])
    async with aclosing(Shell(sandbox)) as shell:
        shell.sandbox = sandbox
        yield shell


async def test_a_background_command_is_reached_heard_and_stopped(shell, copy):
    access = SandboxAccess(copy, copy, network=not shell.sandbox.loopback)
    port = await shell.start(SERVE, access, Mask(["hunter2"]))
    ask = f"cat < /dev/tcp/127.0.0.1/{port}"
    assert (await shell.run(ask, access, 60, Mask())).output == "hello"
    report = await shell.report()
    assert report.startswith(RUNNING) and report.endswith("asked for ***")
    if shell.sandbox.name and not access.network:
        assert (await shell.sandbox.run(ask, access, 60)).exit_code, "a check has reached it"

    slow = await shell.run("echo begun; sleep 600", access, 0.2, Mask())
    assert slow.timed_out and RUNNING in await shell.report()

    pid = re.search(r"`kill (\d+)`", report)[1]
    await shell.run(f"kill {pid}; while kill -0 {pid}; do sleep 0.01; done", access, 60, Mask())
    assert "has ended with exit 137" in await shell.report()
    assert await shell.report() == ""
    assert (await shell.run(ask, access, 60, Mask())).exit_code


async def test_nothing_outlives_the_shell(shell, copy):
    os.mkfifo(copy / "alive")
    daemon = "(setsid sh -c 'exec 3>alive; echo >&3; exec sleep 600' &); exit 3"
    assert (await shell.run(daemon, SandboxAccess(copy, copy), 60, Mask())).exit_code == 3
    with await asyncio.to_thread(open, copy / "alive", "rb", 0) as alive:
        assert await asyncio.to_thread(alive.read, 1) == b"\n"
        await shell.aclose()
        os.set_blocking(alive.fileno(), False)
        assert alive.read(1) == b""


@pytest.mark.parametrize("shell", ["bubblewrap"], indirect=True)
async def test_whatever_ends_a_background_command_is_told(shell, copy, data, monkeypatch):
    monkeypatch.setattr(shells, "MAX_BACKGROUND", 1)
    access = SandboxAccess(copy, copy)
    await shell.run("sleep 600 &", replace(access, network=True), 60, Mask())
    assert "run it with background: true" in await shell.report()

    await shell.run("sleep 601 &", access, 60, Mask())
    await shell.run("sleep 602 &", access, 60, Mask())
    assert "`sleep 602 &` left running was ended. " in await shell.report()
    with pytest.raises(Invalid, match="Stop one first"):
        await shell.start("sleep 603", access, Mask())

    (data / "lent").write_text("new")
    more = replace(access, readable=[data / "lent"])
    assert (await shell.run(f"cat {data}/lent", more, 60, Mask())).output == "new"
    assert "`sleep 601 &` was ended: the sandbox had to be made anew" in await shell.report()
    assert (await shell.start("exit 4", more, Mask())).exit_code == 4
