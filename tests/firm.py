"""A real `glassfirm serve` process for tests, and a client for it.

On PostgreSQL the server only serves, and a `glassfirm worker` process runs the goals.
"""

import json
import os
import re
import ssl
import tempfile
from pathlib import Path

import httpx

from tests import processes
from tests.cast import DEV, cast
from tests.needs import need_time

TOKEN = "the-test-admin-token"
SECRET = "hunter2-in-the-servers-environment"
AT_REST = ("completed", "failed", "blocked", "paused", "stopped")
_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
"""It trusts nobody, and so loads no certificates."""


def environment(home, model, **settings):
    """For any `glassfirm` process: nothing of the developer's own settings or keys."""
    need_time()
    inherited = {k: v for k, v in os.environ.items() if not re.search("^GLASSFIRM_|_API_KEY$", k)}
    defaults = {"home": home, "token": TOKEN, "model_retries": 0}
    # Repeats and seeded faults would double the suite's time. Tests about them give them time.
    defaults |= {"steady_seconds": 0, "fault_seconds": 0}
    defaults |= {"model": "test-model", "base_url": model.url} if model else {}
    own = {f"GLASSFIRM_{name.upper()}": str(value) for name, value in (defaults | settings).items()}
    return inherited | own | {"SOME_SECRET": SECRET}


def launch(env, log, *arguments, fresh=False):
    heard, said = processes.pipe()
    with open(os.devnull) as nothing, said, log.open("a") as written:
        process = processes.start(env, arguments, (nothing, said, written), fresh=fresh)
    process.stdout = heard
    return process


def announced(process, pattern, log):
    found = next((m for line in process.stdout if (m := re.search(pattern, line))), None)
    assert found, log.read_text()
    return found[0]


class Firm:
    """Its processes are forks, unless `fresh`: see `tests.processes`."""

    def __init__(self, root, model, *, workers=1, fresh=False, **settings):
        self.workers, self._headcount = [], workers if "database_url" in settings else 0
        """The worker processes, each with its `id`."""
        settings = ({"work": False} if "database_url" in settings else {}) | settings
        self.root, self.home, self.model = Path(root), Path(root) / "home", model
        self.env = environment(self.home, model, **settings)
        self.log = self.root / "server.log"
        self.process, self._fresh = None, fresh

    def start(self):
        self.process = launch(self.env, self.log, "serve", "--port", "0", fresh=self._fresh)
        try:
            self.add_workers(self._headcount)
            self.url = announced(self.process, r"http://[\d.:]+", self.log)
        except BaseException:
            self._end_processes()
            raise
        self.http = self.client(TOKEN)
        return self

    def add_workers(self, count=1):
        new = [launch(self.env, self.log, "worker", fresh=self._fresh) for _ in range(count)]
        self.workers += new
        for worker in new:
            worker.id = announced(worker, r"(?<=^Worker )\S+", self.log)
        return new

    def client(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(
            base_url=f"{self.url}/api", headers=headers, timeout=90, trust_env=False, verify=_NO_TLS
        )

    def kill(self):
        self.http.close()
        self._end_processes()

    def _end_processes(self):
        started, self.workers = [*self.workers, self.process], []
        for process in started:
            process.kill()
        for process in started:
            process.wait()
            process.stdout.close()

    def restart(self):
        self.kill()
        self.start()

    def play(self, **parts):
        self.model.answer = cast(**parts)

    def calls(self, agent=None):
        return [request for request in self.model.requests if agent in (None, request.agent)]

    def ask(self, method, path, body=None, **params):
        response = self.http.request(method, path, json=body, params=params)
        assert response.is_success, f"{response.status_code} {response.text}"
        return (
            response.json()
            if "json" in response.headers.get("content-type", "") and response.content
            else response.text
        )

    def get(self, path, **params):
        return self.ask("GET", path, **params)

    def post(self, path, body=None):
        return self.ask("POST", path, body)

    def company(self, graph=DEV, files=None, **fields):
        """A company with a folder of its own, which is its `dir`."""
        folder = Path(tempfile.mkdtemp(dir=self.root))
        for name, content in (files or {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content, encoding="utf-8")
        company = self.post(
            "/companies", {"name": "Test", "dir": str(folder), "plan": False} | fields
        )
        if graph:
            self.post(f"/companies/{company['id']}/org-graph", graph)
        return company

    def goal(self, company=None, *, graph=DEV, files=None, **fields):
        company = company or self.company(graph, files)
        created = self.post(f"/companies/{company['id']}/goals", {"title": "Add numbers"} | fields)
        return Goal(self, created["id"], company)

    def follow(self, path, since=0):
        """The events of a goal or a company, over SSE."""
        with self.http.stream("GET", f"{path}/stream", params={"sinceSeq": since}) as response:
            response.raise_for_status()
            rest = b""
            for chunk in response.iter_bytes():
                *lines, rest = (rest + chunk).split(b"\n")
                yield from (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))

    def until(self, path, holds, after=""):
        """The goal or company as soon as this holds for it. A goal must not end first.

        It looks again after each event, or only `after` those of one type, which costs far less.
        """
        view = self.get(path)
        if holds(view):
            return view
        for event in self.follow(path, view["seq"]):
            if event["seq"] <= view["seq"] or after not in ("", event["type"]):
                continue
            if holds(view := self.get(path)):
                return view
        raise AssertionError(f"It ended as {view['status']}: {view['statusReason']}")


class Goal:
    def __init__(self, firm, id, company):
        self.firm, self.id, self.company, self.path = firm, id, company, f"/goals/{id}"
        self.folder = Path(company["dir"]) if company["dir"] else None

    def view(self):
        return self.firm.get(self.path)

    def until(self, holds):
        return self.firm.until(self.path, holds)

    def at_rest(self):
        return self.firm.until(self.path, lambda view: view["status"] in AT_REST, "goal.status")

    def rests(self, status):
        """Wait until it has ended or parked, which must be as `status`."""
        view = self.at_rest()
        assert view["status"] == status, f"{view['status']}: {view['statusReason']}"
        return view

    def sees(self, type, **data):
        """Wait for an event."""
        for event in self.firm.follow(self.path):
            if event["type"] == type and data.items() <= event["data"].items():
                return event
        raise AssertionError(f"It ended without a {type} event like {data}")

    def events(self, *types):
        return self.firm.get(f"{self.path}/events", type=list(types), limit=100_000)

    def data(self, type):
        return [event["data"] for event in self.events(type)]

    def do(self, control, body=None, task=None):
        """A control on the goal, or on the task with this number."""
        path = f"/tasks/{self.id}-t{task}" if task else self.path
        return self.firm.post(f"{path}/{control}", body)

    def answer(self, approve=True, **more):
        """Wait for a request, and settle it."""
        request = self.until(lambda view: view["requests"])["requests"][0]
        return self.firm.post(f"/approvals/{request['id']}", {"approve": approve} | more)


def evidence(view, task=1):
    """How each item of a task was proven; its status where it was not."""
    [found] = [t for t in view["tasks"] if t["seq"] == task and t["parentTaskId"] is None]
    return [item["evidence"] or item["status"] for item in found["items"]]
