"""Running a program in our place, and reading what it prints."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator
from typing import NoReturn

_PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class Program:
    def __init__(self, argv: list[str], *, with_errors: bool = False) -> None:
        errors = subprocess.STDOUT if with_errors else None
        self._process = subprocess.Popen(
            argv, stdout=subprocess.PIPE, stderr=errors, close_fds=False
        )
        for number in _PASSED_ON:
            signal.signal(number, lambda number, _: self._process.send_signal(number))
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)

    def lines(self) -> Iterator[str]:
        """Until the program ends, even if something that it started keeps the pipe open."""
        assert self._process.stdout
        pipe, held = self._process.stdout.fileno(), b""
        while True:
            ended = self._process.poll() is not None
            if not select.select([pipe], [], [], 0 if ended else 0.2)[0]:
                if ended:
                    break
                continue
            chunk = os.read(pipe, 1 << 16)
            if not chunk:
                break
            *whole, held = (held + chunk).split(b"\n")
            for line in whole:
                yield line.decode(errors="surrogateescape") + "\n"
        if held:
            yield held.decode(errors="surrogateescape")

    def wait(self) -> int:
        code = self._process.wait()
        return code if code >= 0 else 128 - code


def show(text: str, *, error: bool = False) -> None:
    stream = sys.stderr if error else sys.stdout
    stream.buffer.write(text.encode(errors="surrogateescape"))
    stream.buffer.flush()


def become(argv: list[str]) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
    os.execv(argv[0], argv)
