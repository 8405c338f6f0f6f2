"""A real PostgreSQL for tests and benchmarks: its own cluster, on a loopback port."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.needs import need

PASSWORD = "pg-p@ss/word"
_IN_A_URL = "pg-p%40ss%2Fword"
# It refuses to run as root.
_USER = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    def __init__(self):
        self.programs = Path(need("initdb")).resolve().parent
        self.folder = Path(tempfile.mkdtemp(prefix="glassfirm-pg-"))
        self.port, self.process, self._numbers = free_port(), None, itertools.count()

    def __enter__(self):
        (self.folder / "password").write_text(PASSWORD)
        if _USER:
            shutil.chown(self.folder, _USER["user"])
            shutil.chown(self.folder / "password", _USER["user"])
        options = "-D data -U firm -E UTF8 --locale C -A scram-sha-256 --pwfile password --no-sync"
        command = [self.programs / "initdb", *options.split()]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **_USER)
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = (
            f"-D data -h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c lc_messages=C"
        )
        options += " -c fsync=off"  # it is crashed, but the machine never is
        log = self.folder / "log"
        with log.open("w") as written:
            self.process = subprocess.Popen(
                [self.programs / "postgres", *options.split()],
                cwd=self.folder,
                stderr=written,
                **_USER,
            )
        while "ready to accept connections" not in log.read_text():
            try:
                self.process.wait(0.05)
            except subprocess.TimeoutExpired:
                continue
            raise AssertionError(log.read_text())

    def crash(self):
        """With no checkpoint, and no goodbye to its clients."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def url(self, name):
        return f"postgresql://firm:{_IN_A_URL}@127.0.0.1:{self.port}/{name}"

    def database(self, options=""):
        """The URL of a new, empty one."""
        name = f"firm{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)
