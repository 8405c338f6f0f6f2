"""What counts toward a goal's time budget."""

import pytest

from glassfirm.records import controls, goals
from glassfirm.records.events import Draft
from glassfirm.records.usage import Budget
from tests.state.world import GOAL, PERSON, World

STARTED = Draft(goals.DriverStarted(worker="one"))
WORKED = Draft(goals.Snapshotted(base="base", project={}, sandbox=None))
MEANWHILE = {
    "nothing": [],
    "a pause": [(controls.Paused(), PERSON), (controls.Resumed(), PERSON)],
    "a stop": [(controls.Stopped(), PERSON), (goals.DriverHalted(), None)],
    "a schedule's stop": [(controls.Stopped(), None)],
    "a new budget": [(controls.BudgetSet(budget=Budget(tokens=5)), PERSON)],
    "a new priority": [(controls.Prioritised(priority=1), PERSON)] * 2,
    "a change of its company": [(goals.CompanyChanged(), None)],
}


@pytest.fixture
def world():
    """With a goal that has run for a minute."""
    world, request = World(), goals.GoalRequest(title="A goal")
    world.append(GOAL, [Draft(goals.GoalCreated(company_id="c", request=request)), STARTED])
    world.wait(minutes=1)
    world.append(GOAL, [WORKED])
    return world


@pytest.mark.parametrize("what", MEANWHILE)
def test_downtime_is_free_whatever_is_recorded_first(world, what):
    for data, by in MEANWHILE[what]:
        world.wait(hours=8)
        world.append(GOAL, [Draft(data)], by)
        assert world.goal.seconds == 60
    world.wait(hours=8)
    world.append(GOAL, [Draft(controls.Resumed())], PERSON)
    world.append(GOAL, [STARTED])
    world.wait(seconds=5)
    world.append(GOAL, [WORKED])
    assert world.goal.seconds == 65


def test_a_control_in_the_middle_of_a_call_takes_no_time_off(world):
    for data in (controls.Prioritised(priority=1), controls.Paused(), controls.Resumed()):
        world.wait(minutes=1)
        world.append(GOAL, [Draft(data)], PERSON)
    world.wait(minutes=1)
    world.append(GOAL, [WORKED])
    assert world.goal.seconds == 4 * 60  # all but the minute of the pause
