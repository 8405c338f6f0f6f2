"""Random control sequences on a real server keep the three promises."""

import threading

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from tests.cast import DONE, cast, item, items, tasks, write
from tests.firm import AT_REST
from tests.model_server import call

GRAPH = {
    "nodes": [
        {"roleName": "org-coder", "workGraph": "build"},
        {"roleName": "org-validator", "workGraph": "validator"},
    ],
    "edges": [
        {"from": "org-coder", "to": "org-validator", "condition": "success"},
        {"from": "org-validator", "to": "org-coder", "condition": "fail", "edgeKind": "backward"},
    ],
}
TASKS = st.sampled_from([1, 2])
NODES = st.sampled_from(["org-coder", "org-coder-build", "org-validator"])
BEGINNINGS = ("attempt.started", "tool.started", "model.replied", "check.ran")


class Person(RuleBasedStateMachine):
    """Presses buttons at random. The model answers one request for each `answer` step."""

    firm = None

    @initialize(honest=st.booleans())
    def start(self, honest):
        self.honest, self.turns, self.switch, self.pressed = honest, threading.Semaphore(3), None, 0
        play = cast(
            task_planning=tasks("A", "B"),
            goal_benchmark=lambda r: items(item("Right", f"grep -qx right {r.task[-1]}.txt")),
            org_coder=self.build,
        )
        self.firm.model.answer = lambda request: (self.turns.acquire(timeout=120), play(request))[1]
        self.goal = self.firm.goal(graph=GRAPH)
        self.goal.sees("goal.planned")

    def build(self, request):
        content = "right" if self.honest or request.task.endswith("1") else "wrong"
        steps = [
            call("run_command", command="true"),
            [write(f"{request.task[-1]}.txt", content), DONE],
        ]
        return steps[min(request.turn, 1)]

    def press(self, path, body=None):
        response = self.firm.http.post(path, json=body)
        assert response.status_code in (200, 400, 409), response.text
        self.pressed += 1
        return response.json() if response.is_success else None

    @rule(count=st.integers(1, 4))
    def answer(self, count):
        replies = len(self.goal.events("model.replied"))
        self.turns.release(count)
        self.goal.until(lambda v: v["status"] in AT_REST or v["usage"]["modelCalls"] > replies)

    @rule(control=st.sampled_from(["pause", "resume", "resume", "step", "stop"]))
    def control_the_goal(self, control):
        view = self.press(f"{self.goal.path}/{control}")
        if self.switch == "stop" and control != "resume":
            assert (view is not None) == (control == "stop")
            assert self.goal.view()["status"] in ("stopping", "stopped")
        if view and control != "step":
            self.switch = control
        if view and control == "stop":
            self.goal.rests("stopped")

    @rule(control=st.sampled_from(["pause", "resume", "step", "stop", "retry"]), task=TASKS)
    def control_a_task(self, control, task):
        self.press(f"/tasks/{self.goal.id}-t{task}/{control}")

    @rule(control=st.sampled_from(["skip", "rework", "steer"]), task=TASKS, node=NODES)
    def redirect(self, control, task, node):
        body = {"skip": {"node": node}, "rework": {"nodes": [node]}, "steer": {"message": node}}
        self.press(f"/tasks/{self.goal.id}-t{task}/{control}", body[control])

    def teardown(self):
        if not hasattr(self, "goal"):
            return
        self.turns.release(10_000)
        for task in (1, 2):
            self.press(f"/tasks/{self.goal.id}-t{task}/resume")
        self.press(f"{self.goal.path}/resume")
        view = self.goal.until(lambda view: view["status"] in AT_REST)
        events = self.goal.events()
        self.done_means_proven(view, events)
        self.nothing_is_hidden(view, events)
        self.nothing_is_lost_or_runs_away(view, events)

    def done_means_proven(self, view, events):
        delivered = {path.name: path.read_text() for path in self.goal.folder.iterdir()}
        assert delivered in ({}, {"1.txt": "right", "2.txt": "right"})
        assert delivered or view["status"] != "completed"
        for gate in (event for event in events if event["type"] == "gate.passed"):
            assert any(
                (e["type"], e["taskId"]) == ("check.ran", gate["taskId"])
                and (e["data"]["commit"], e["data"]["exitCode"]) == (gate["data"]["commit"], 0)
                for e in events[: gate["seq"]]
            )

    def nothing_is_hidden(self, view, events):
        assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
        prompts = [e["data"]["brief"] for e in events if e["type"] == "attempt.prompted"]
        assert all(request.brief.startswith(tuple(prompts)) for request in self.requests())
        replies = [event["data"] for event in events if event["type"] == "model.replied"]
        assert view["usage"]["inputTokens"] == sum(r["usage"]["inputTokens"] for r in replies)
        assert view["status"] == "completed" or view["statusReason"]

    def nothing_is_lost_or_runs_away(self, view, events):
        skipped = any(event["type"] == "control.skip" for event in events)
        assert view["status"] == "completed" or skipped or not self.honest, view["statusReason"]
        # Only a control can abort a request, and at most one for each task.
        assert len(self.requests()) <= view["usage"]["modelCalls"] + 2 * self.pressed
        calls = [
            (e["attemptId"], e["data"]["callId"]) for e in events if e["type"] == "tool.started"
        ]
        assert len(calls) == len(set(calls))
        status = None
        for event in events:
            status = event["data"]["status"] if event["type"] == "goal.status" else status
            assert not (status == "stopped" and event["type"] in BEGINNINGS)

    def requests(self):
        return [request for request in self.firm.calls() if request.goal == self.goal.id]


def test_random_controls_keep_the_three_promises(firm):
    Person.firm = firm
    quick = settings(
        max_examples=10,
        stateful_step_count=25,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Person, settings=quick)
