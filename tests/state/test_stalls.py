"""The cases of stalled work that chance seldom finds."""

from glassfirm.acceptance.verdicts import finished_checks
from glassfirm.records.events import Draft
from glassfirm.records.items import Acceptance, Item, ItemsSet
from glassfirm.records.tasks import TaskAdded, TaskPlan
from glassfirm.state import controls
from glassfirm.state.agenda import Job
from glassfirm.state.stalls import MAX_RUNS, Runs, after_failure
from glassfirm.training.decisions import case_from
from tests.state.simulation import Simulation, all_goes_well
from tests.state.world import GOAL


def test_two_jobs_that_keep_making_each_other_due_are_stopped():
    runs, jobs = Runs(), [Job("seed", "g1-t1"), Job("survivors", "g1-t1")]
    for job in jobs * MAX_RUNS:
        runs.heed({job: None})
        assert runs.start(job) is None
    runs.heed({jobs[0]: None})
    assert "t1.seed ran 100 times" in runs.start(jobs[0])


def test_a_task_that_fails_before_it_has_started_can_be_retried():
    world, start = Simulation("quick", 0), Job("start", "g1-t1")
    while (GOAL, start) not in world.free():
        world.work(all_goes_well, 1)
    world.append(GOAL, [after_failure(world.goal, start, "setup", "It broke.")])
    assert world.goal.status == "blocked"
    world.act(controls.retry, world.goal.tasks["g1-t1"])
    assert world.free(GOAL) == [(GOAL, start)]


def finished_with(*items, title="T"):
    world = Simulation("quick", 0)
    world.finish()
    changes = (
        TaskAdded(plan=TaskPlan(seq=1, title=title)),
        ItemsSet(acceptance=Acceptance(items=items)),
    )
    world.append(GOAL, [Draft(data, "g1-t1") for data in changes])
    return world.goal


def test_a_task_with_blank_titles_makes_a_case():
    goal = finished_with(Item(id="adds", title=" ", command="true"), title=" ")
    case = case_from(goal, goal.tasks["g1-t1"])
    assert (case.title, case.checks[0].title) == ("A goal", "adds")


def test_checks_whose_ids_differ_only_at_the_end_stay_apart():
    goal = finished_with(*(Item(id="x" * 59 + end, title="T", command=end) for end in "ab"))
    checks = {check.id: check.command for check in finished_checks(goal.tasks.values())}
    assert sorted(checks.values()) == ["a", "b"] and max(map(len, checks)) == 60
