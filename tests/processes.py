"""`glassfirm` commands in processes of their own.

Python's imports cost each command one to four seconds, so it is forked from `tests.preload`, which
has done them. It has the arguments, variables, folder and streams that it would have had anyway.
The shared server, the commands at a terminal and the installed wheel start from nothing.
"""

import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from multiprocessing import Pipe
from pathlib import Path

_ROOT = Path(__file__).parent.parent
_BEFORE_ANY_TEST = dict(os.environ)
_READ_AT_START = re.compile("PYTHON|LC_|LANG|TZ$|SSL_")
"""A fork would not heed these variables."""


def start(env, arguments, streams, *, cwd=None, fresh=False):
    """`streams` are open files for its input, output and errors. `fresh` starts a new Python."""
    arguments = [*map(str, arguments)]
    if not fresh and _read_at_start(env) == _read_at_start(_BEFORE_ANY_TEST):
        return Fork(env, arguments, streams, cwd=cwd)
    stdin, stdout, stderr = streams
    command = [sys.executable, "-m", "glassfirm", *arguments]
    return subprocess.Popen(command, env=env, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr)


def run(env, *arguments, cwd=None, stdin=""):
    """Like `subprocess.run`, with pipes for all three streams."""
    (read, typed), (out, printed), (err, complained) = pipe(), pipe(), pipe()
    with read, printed, complained:
        process = start(env, arguments, (read, printed, complained), cwd=cwd)
    with out, err, ThreadPoolExecutor() as threads:
        try:
            threads.submit(_type, typed, stdin)
            stderr = threads.submit(err.read)
            stdout = out.read()
            return subprocess.CompletedProcess(arguments, process.wait(), stdout, stderr.result())
        finally:
            process.kill()


def pipe():
    reading, writing = os.pipe()
    return os.fdopen(reading, encoding="utf-8"), os.fdopen(writing, "w", encoding="utf-8")


class Fork:
    """What tests use of a `Popen`. `prepare` is called in the new process, before the command."""

    def __init__(self, env, arguments, streams, *, cwd=None, prepare=None):
        self._channel, theirs = Pipe()
        with theirs:
            descriptors = [each.fileno() for each in (theirs, *streams)]
            socket.send_fds(_preloaded()[1], [b"."], descriptors)
        self._channel.send((arguments, env, cwd or os.getcwd(), prepare))
        self.pid, self.returncode = self._channel.recv(), None

    def wait(self):
        if self.returncode is None:
            self.returncode = self._channel.recv()
            self._channel.close()
        return self.returncode

    def poll(self):
        if self.returncode is None and self._channel.poll():
            self.wait()
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _preloaded():
    """The process, and the socket to it. It ends when this process does, and the socket closes."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-m", "tests.preload"]
        return subprocess.Popen(command, env=_BEFORE_ANY_TEST, cwd=_ROOT, stdin=theirs), ours


def _read_at_start(env):
    return {name: value for name, value in env.items() if value and _READ_AT_START.match(name)}


def _type(file, text):
    with suppress(BrokenPipeError), file:
        file.write(text)
