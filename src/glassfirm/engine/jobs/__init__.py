"""One function for each kind of job.

A job returns its last events instead of appending them. The driver commits them in one
transaction, and only if the job is still due, so a result that a control has overtaken is dropped.
"""

from collections.abc import Awaitable, Callable, Mapping

from glassfirm.engine.context import Context
from glassfirm.engine.jobs import (
    applying,
    baseline,
    building,
    ending,
    gate,
    items,
    opening,
    planning,
    staffing,
    steps,
    surveying,
    training,
)
from glassfirm.records.events import Draft
from glassfirm.state.agenda import JobKind

JOBS: Mapping[JobKind, Callable[[Context], Awaitable[list[Draft]]]] = {
    "snapshot": opening.snapshot,
    "project": opening.read_project,
    "baseline": baseline.baseline,
    "staff": staffing.staff,
    "plan-org": staffing.plan_org,
    "fill-role": staffing.fill_role,
    "plan-tasks": planning.plan_tasks,
    "ask-failures": baseline.ask_about_failures,
    "ask-plan": planning.ask_plan,
    "start": planning.start_task,
    "plan-work": planning.plan_work,
    "items": items.supply,
    "vet": items.vet,
    "step": steps.run_step,
    "gate": gate.gate,
    "close": building.close_attempt,
    "guards": ending.run_guards,
    "review": ending.review,
    "apply": applying.apply_fix,
    "deliver": ending.deliver_goal,
    "open-cases": training.open_cases,
    "vet-cases": training.vet_cases,
    "score": training.score,
    "revise": training.revise,
    "survey": surveying.survey,
}
