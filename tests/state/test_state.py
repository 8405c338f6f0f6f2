"""The pure state, with a stand-in for the driver: more sequences than a server has time for."""

from contextlib import suppress
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from glassfirm.base.errors import GlassfirmError
from glassfirm.graph.routing import Failure
from glassfirm.graph.shape import OrgGraph, WorkGraph
from glassfirm.journal.heads import Head
from glassfirm.records import goals, items, tasks
from glassfirm.records.events import Draft, Event
from glassfirm.state import controls
from glassfirm.state.agenda import agenda
from glassfirm.state.status import narrate
from glassfirm.state.views import goal_view

BACK = {"condition": "fail", "edgeKind": "backward"}
ORG = OrgGraph(
    nodes=["org-a", "org-b", "org-c", "org-d"],
    edges=[
        *({"from": f"org-{a}", "to": f"org-{b}"} for a, b in ("ab", "ac", "bd", "cd")),
        {"from": "org-d", "to": "org-b"} | BACK,
    ],
)
WORK = WorkGraph(
    nodes=[{"step": "build"}, {"step": "check"}],
    edges=[
        {"from": "build", "to": "check"},
        {"from": "check", "to": "build", "failReason": "bug"} | BACK,
    ],
)
ITEMS = items.Acceptance(items=[items.Item(id="1", title="Works", command="false")])
NODES = ["org-a", "org-b", "org-d", "org-a-check", "org-b-build", "org-c-build", "org-d-check"]
REASONS = [None] * 8 + ["bug", "other", "infra_flake", "check_defect", "skill_defect"]


class Simulation:
    def __init__(self):
        self.head = Head("g1")
        request = goals.GoalRequest(title="A goal")
        self.append([Draft(goals.GoalCreated(company_id="c", request=request, graph=ORG))])

    goal = property(lambda self: self.head.state)
    free = property(lambda self: [job for job, hold in agenda(self.goal).items() if hold is None])

    def append(self, drafts):
        before = self.goal
        self.fold(drafts)
        self.fold(list(narrate(before, self.goal)))
        assert not list(narrate(self.goal, self.goal))

    def fold(self, drafts):
        for draft in drafts:
            stamp = {"seq": self.head.seq + 1, "at": datetime.now(UTC), "level": "info"}
            self.head = self.head.after(Event(**vars(draft), **stamp, type=draft.data.type))

    def run(self, job, reason):
        goal, commit = self.goal, f"commit-{self.head.seq}"
        failure = reason and Failure(reason=reason, fingerprint=commit)
        kinds = {"build": "builder", "check": "validator"}
        if job.kind == "plan-tasks":
            plans = [tasks.TaskPlan(seq=n, title="T", depends_on=[1] * (n == 3)) for n in (1, 2, 3)]
            added = [Draft(tasks.TaskAdded(plan=plan), goal.task_id(plan.seq)) for plan in plans]
            return self.append([*added, Draft(goals.TasksPlanned(analysis=""))])
        data = {
            "snapshot": goals.Snapshotted(base=commit, project={}, sandbox=None),
            "baseline": goals.BaselineRun(guards=[], failing=[]),
            "start": tasks.TaskStarted(base=goal.commit, graph=ORG),
            "plan-work": tasks.WorkGraphSet(graph=WORK, kinds=kinds, origin="pinned"),
            "items": items.ItemsSet(acceptance=ITEMS),
            "step": tasks.StepFinished(step=job.step or "", failure=failure),
            "gate": tasks.GateFailed(failure=failure)
            if failure
            else tasks.GatePassed(commit=commit),
            "review": goals.GoalAccepted(commit=goal.commit),
            "deliver": goals.Delivered(delivery=goals.Delivery(commit=goal.commit, folder="")),
        }[job.kind]
        return self.append([Draft(data, job.task_id, job.node)])

    def press(self, name, number, node):
        goal, task = self.goal, self.goal.tasks.get(f"g1-t{number}")
        with suppress(GlassfirmError):
            if task is None:
                self.append(controls.GOAL_CONTROLS.get(name, controls.resume)(goal))
            elif name == "skip":
                self.append(controls.skip(goal, task, node))
            elif name == "rework":
                self.append(controls.rework(goal, task, [node], "Again"))
            else:
                self.append(controls.TASK_CONTROLS[name](goal, task))
        if self.goal.status == "stopping":
            self.append([Draft(goals.DriverHalted())])

    def check(self):
        goal, free = self.goal, self.free
        assert goal.working == bool(free), (goal.status, free)
        assert sum(job.kind == "gate" for job in free) <= 1
        for task in goal.tasks.values():
            assert sum(job.builds and job.task_id == task.id for job in free) <= 1
        if goal.status == "completed":
            assert goal.delivery.commit == goal.commit
            assert all(task.completed for task in goal.tasks.values())
        assert goal.status not in ("blocked", "failed") or goal.status_reason


CONTROLS = st.tuples(
    st.sampled_from([*controls.TASK_CONTROLS, "resume", "retry", "skip", "rework"]),
    st.integers(0, 3),
    st.sampled_from(NODES),
)
WORKING = st.tuples(st.integers(0, 5), st.sampled_from(REASONS), st.integers(0, 40))


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(WORKING, CONTROLS), min_size=5, max_size=20))
def test_the_status_is_always_true_and_a_person_can_always_get_to_the_end(script):
    simulation = Simulation()
    for (choice, reason, count), control in script:
        for left in reversed(range(count)):
            if free := simulation.free:
                simulation.run(free[choice % len(free)], None if left else reason)
                simulation.check()
        simulation.press(*control)
        simulation.check()
        goal_view(simulation.goal, 0)
    for _ in range(2):
        for number in (0, 1, 2, 3):
            simulation.press("retry", number, None)
            simulation.press("resume", number, None)
        while free := simulation.free:
            simulation.run(free[0], None)
    assert simulation.goal.status == "completed", simulation.goal.status_reason
