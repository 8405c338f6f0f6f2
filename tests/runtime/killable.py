"""A `glassfirm serve` that is killed again and again, and is cheap to start.

Each life is forked from a process that has done the imports, and runs the real command.
"""

import multiprocessing
import os
import sys
import time
from contextlib import suppress

import httpx

from glassfirm.journal.database import connect
from glassfirm.journal.tables import streams
from glassfirm.settings import Settings
from tests.firm import TOKEN, Firm
from tests.postgres import free_port

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.runtime.preload"])


def _live(env, log, port, prepare):
    os.environ.clear()
    os.environ.update(env)
    with log.open("a") as written:
        os.dup2(written.fileno(), sys.stdout.fileno())
        os.dup2(written.fileno(), sys.stderr.fileno())
    if prepare:
        prepare()
    from glassfirm.cli import main

    sys.argv = ["glassfirm", "serve", "--port", str(port)]
    main()


class KillableServer(Firm):
    """`prepare` runs in each new server before anything else. The address never changes."""

    def __init__(self, root, model, **settings):
        super().__init__(root, model, workers=0, work=True, **settings)
        self.port, self.prepare = free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = self.client(TOKEN)

    def start(self):
        return self.launch().ready()

    def launch(self):
        self.process = _FORKS.Process(
            target=_live, args=(self.env, self.log, self.port, self.prepare)
        )
        self.process.start()
        return self

    def ready(self):
        """Wait until it answers, or has died."""
        while self.process.is_alive():
            with suppress(httpx.TransportError):
                self.http.get("/health")
                break
            time.sleep(0.02)
        return self

    def settled(self):
        """Wait until every driver has tidied up, also one that was killed while it did."""
        url = self.env.get("GLASSFIRM_DATABASE_URL")
        database = connect(Settings(home=self.home, database_url=url))
        claimed = streams.select().where(streams.c.worker.is_not(None))
        try:
            while self.get("/health"):
                with database.connect() as connection:
                    if not connection.execute(claimed).first():
                        return
                time.sleep(0.05)
        finally:
            database.dispose()

    def kill(self):
        self.process.kill()
        self.process.join()
