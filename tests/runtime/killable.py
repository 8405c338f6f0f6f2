"""A `glassfirm serve` that is killed again and again."""

import os
import time
from contextlib import suppress

import httpx

from glassfirm.journal.database import connect
from glassfirm.journal.tables import streams
from glassfirm.settings import Settings
from tests.firm import TOKEN, Firm
from tests.postgres import free_port
from tests.processes import Fork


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
        arguments = ["serve", "--port", str(self.port)]
        with open(os.devnull) as nothing, self.log.open("a") as log:
            self.process = Fork(self.env, arguments, (nothing, log, log), prepare=self.prepare)
        return self

    def ready(self):
        """Wait until it answers, or has died."""
        while self.process.poll() is None:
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
        self.process.wait()
