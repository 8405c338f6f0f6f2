"""The client in a program of someone else's."""

import subprocess
import sys

from tests.cast import ADD, cast
from tests.firm import environment
from tests.model_server import ModelServer

PROGRAM = """
import asyncio, os, signal, sys
from glassfirm.client.api import connect

async def main():
    async with connect(work=True) as api:
        new = {"name": "Sums", "goal": "Add", "dir": os.getcwd(), "plan": False}
        company = await api.call("POST", "/companies", new)
        request = {"title": "Add", "quick": True, "checks": ["test -f add.py"]}
        goal = await api.call("POST", f"/companies/{company['id']}/goals", request)
        async for event in api.events(f"/goals/{goal['id']}", since=0):
            if event.type == "goal.delivered":
                break

def mine(*_):
    pass

for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, mine)
asyncio.run(main())
assert signal.getsignal(signal.SIGINT) is signal.getsignal(signal.SIGTERM) is mine
assert "glassfirm.cli" not in sys.modules
"""


def test_a_goal_runs_on_a_server_of_its_own_with_no_output_and_no_signal_taken(tmp_path):
    (tmp_path / "project").mkdir()
    with ModelServer(cast()) as model:
        ran = subprocess.run(
            [sys.executable, "-c", PROGRAM],
            env=environment(tmp_path / "home", model, token=""),
            cwd=tmp_path / "project",
            capture_output=True,
            text=True,
        )

    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")
    assert (tmp_path / "project/add.py").read_text() == ADD
