import itertools
import threading
from dataclasses import dataclass

import httpx
import pytest

from tests.cast import resolve

_numbers = itertools.count()


@dataclass(frozen=True)
class User:
    name: str
    token: str
    http: httpx.Client


@pytest.fixture
def user(firm):
    """Adds a user; with a company, as its member."""
    users = []

    def add(company=None, role=None, *, on=firm):
        added = on.post("/users", {"name": f"用户{next(_numbers)}"})
        users.append(User(added["name"], added["token"], on.client(added["token"])))
        if company:
            on.ask("PUT", f"/companies/{company['id']}/members/{added['name']}", {"role": role})
        return users[-1]

    yield add
    for each in users:
        each.http.close()


class Gate(threading.Event):
    def before(self, part):
        """A part that answers only once the gate is set."""
        return lambda request: self.wait() and resolve(part, request)


@pytest.fixture
def gate():
    gate = Gate()
    yield gate
    gate.set()
