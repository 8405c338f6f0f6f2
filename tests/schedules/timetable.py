"""A schedule, as tests use one."""

from tests import processes
from tests.firm import Goal

NEVER = "0 0 29 2 *"
"""As good as never: these tests run their schedules by hand."""


class Timetable:
    def __init__(self, firm, company=None, name="weekly", *, add=True, **fields):
        self.firm, self.name = firm, name
        self.company = company or firm.company(graph=None)
        self.stream = f"/companies/{self.company['id']}"
        self.path = f"{self.stream}/schedules/{name}"
        if add:
            firm.post(f"{self.stream}/schedules", {"name": name, "cron": NEVER} | fields)

    def view(self):
        views = self.firm.get(f"{self.stream}/schedules")
        return next(view for view in views if view["schedule"]["name"] == self.name)

    def edit(self, **fields):
        return self.firm.ask("PUT", self.path, self.view()["schedule"] | fields)

    def run(self, outcome):
        run = self.firm.post(f"{self.path}/run")
        assert run["outcome"] == outcome, run
        return run

    def start(self):
        return self.goal(self.run("started"))

    def goal(self, run):
        return Goal(self.firm, run["goalId"], self.company)

    def ticks(self):
        """The runs that the clock makes, as they come."""
        for event in self.firm.follow(self.stream):
            if event["type"] == "schedule.ran" and not event["data"]["run"]["byHand"]:
                yield event["data"]


def glassfirm(env, *arguments, cwd=None, status=0):
    ran = processes.run(env, *arguments, cwd=cwd)
    assert ran.returncode == status, ran.stdout + ran.stderr
    return ran.stdout
