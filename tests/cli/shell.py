"""`glassfirm`, called as a script would and as a person at a terminal would.

`started` and `terminal` run the executable. A plain call is a fork: see `tests.processes`.
"""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pexpect

from tests import processes

GLASSFIRM = str(Path(sys.executable).with_name("glassfirm"))
CHECK = 'test "$(python3 add.py 2 3)" = 5'
QUICK = ("run", "Add numbers", "--quick", "--check", CHECK)
SUITE = """import os, unittest
class T(unittest.TestCase):
    def test_fine(self): pass
    def test_old(self): self.assertTrue(os.path.exists("fixed"))
"""


@dataclass(frozen=True)
class Shell:
    env: dict
    folder: Path

    def __call__(self, *arguments, status=0, stdin=""):
        ran = processes.run(self.env, *arguments, cwd=self.folder, stdin=stdin)
        said = ran.stdout + ran.stderr
        assert ran.returncode == status, said
        assert "Traceback" not in said and "\x1b" not in said, said
        return ran

    def says(self, *arguments, **more):
        return self(*arguments, **more).stdout

    def json(self, *arguments, **more):
        return json.loads(self.says(*arguments, "--json", **more))

    def refuses(self, *arguments, **more):
        """The one message that it gives."""
        ran = self(*arguments, status=2, **more)
        assert not ran.stdout and ran.stderr.count("Error: ") == 1, ran
        return ran.stderr

    def setting(self, **variables):
        """None unsets one."""
        env = {name: str(value) for name, value in (self.env | variables).items() if value}
        return replace(self, env=env)

    def inside(self, folder):
        folder.mkdir(exist_ok=True)
        return replace(self, folder=folder)

    @contextmanager
    def started(self, *arguments):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(
            [GLASSFIRM, *arguments], env=self.env, cwd=self.folder, encoding="utf-8", **pipes
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    @contextmanager
    def terminal(self, *arguments):
        terminal = Terminal(self, arguments)
        try:
            yield terminal
        finally:
            terminal.child.close(force=True)


class Terminal:
    def __init__(self, shell, arguments):
        self.child = pexpect.spawn(
            GLASSFIRM,
            list(arguments),
            env=shell.env | {"TERM": "xterm-256color"},
            cwd=shell.folder,
            encoding="utf-8",
            timeout=150,
            dimensions=(40, 120),
        )
        self.raw = ""

    @property
    def text(self):
        """All that was drawn so far, without colours and movements."""
        return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|\r", "", self.raw)

    def sees(self, words):
        self.child.expect_exact(words)
        self.raw += self.child.before + words

    def answers(self, prompt, answer):
        self.sees(prompt)
        self.child.sendline(answer)

    def ends(self, status):
        self.raw += self.child.read()
        assert self.child.wait() == status and "Traceback" not in self.raw, self.text
        return self.text
