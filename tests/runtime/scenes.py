"""Goals caught in the middle of their work, and ways to look at what they leave."""

import os
import signal
import subprocess
import threading
import time
from pathlib import Path

from tests import processes
from tests.cast import ADD, CODER, DONE, turns, write


class Held:
    """A part whose answer waits until the test lets it go."""

    def __init__(self, *answer):
        self.answer, self.asked, self.go = list(answer), threading.Event(), threading.Event()

    def __call__(self, request):
        self.request = request
        self.asked.set()
        self.go.wait()
        return self.answer


def in_a_call(firm, company=None, before=()):
    """A goal whose builder is waiting for the reply that will finish it, and that reply."""
    held = Held(DONE)
    firm.play(org_coder=turns([write("add.py", ADD), *before], held))
    goal = firm.goal(company, graph=CODER, quick=True)
    assert held.asked.wait(120), goal.view()
    return goal, held


def finished(firm, company=None):
    firm.play()
    goal = firm.goal(company, graph=CODER, quick=True)
    goal.rests("completed")
    return goal


def eventually(look):
    """For what no event announces. The test's own timeout ends the wait."""
    while not (found := look()):
        time.sleep(0.05)
    return found


def at_rest(firm):
    eventually(lambda: not any(worker["goals"] for worker in firm.get("/workers")))


def driver_of(goal):
    """The worker process that has it."""
    [id] = [worker["id"] for worker in goal.firm.get("/workers") if goal.id in worker["goals"]]
    return next(worker for worker in goal.firm.workers if worker.id == id)


def drivers(goal):
    return [started["worker"] for started in goal.data("driver.started")]


def turns_asked(goal):
    return [call.turn for call in goal.firm.calls("org-coder") if call.goal == goal.id]


def assert_whole(goal):
    view = goal.rests("completed")
    assert [event["seq"] for event in goal.events()] == list(range(1, view["seq"] + 1))
    assert (goal.folder / "add.py").read_text() == ADD


def family(pid):
    """A process that the test started, and all its descendants."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for each in lists for child in each.read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


def freeze(pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)


def repository(goal):
    return goal.firm.home / "companies" / goal.company["id"] / "repository.git"


def git(goal, *arguments):
    command = ["git", "--git-dir", repository(goal), *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def contents(folder):
    """Every entry's bytes and time of change."""
    return {
        path: (path.is_file() and path.read_bytes(), path.lstat().st_mtime_ns)
        for path in (folder, *folder.rglob("*"))
    }


def glassfirm(env, *arguments, status=0):
    """Run a command, and return all that it printed."""
    ran = processes.run(env, *arguments)
    said = ran.stdout + ran.stderr
    assert ran.returncode == status and "Traceback" not in said, said
    return said
