"""One function for each kind of job.

A job returns its last events instead of appending them. The driver commits them in one
transaction, and only if the job is still due, so a result that a control has overtaken is dropped.
"""

from collections.abc import Awaitable, Callable, Mapping

from glassfirm.engine.context import JobContext
from glassfirm.engine.jobs import baseline, build, gate, items, plan, review, snapshot, staff, step
from glassfirm.records.events import Draft
from glassfirm.schedules import apply
from glassfirm.state.agenda import JobKind
from glassfirm.training import jobs, survey

JOBS: Mapping[JobKind, Callable[[JobContext], Awaitable[list[Draft]]]] = {
    "snapshot": snapshot.snapshot,
    "project": snapshot.read_project,
    "baseline": baseline.baseline,
    "staff": staff.staff,
    "plan-org": staff.plan_org,
    "fill-role": staff.fill_role,
    "plan-tasks": plan.plan_tasks,
    "ask-failures": baseline.ask_about_failures,
    "ask-plan": plan.ask_plan,
    "start": plan.start_task,
    "plan-work": plan.plan_work,
    "items": items.supply,
    "vet": items.vet,
    "step": step.run_step,
    "gate": gate.gate,
    "close": build.close_attempt,
    "guards": review.run_guards,
    "review": review.review,
    "apply": apply.apply_fix,
    "deliver": review.deliver_goal,
    "open-cases": jobs.open_cases,
    "vet-cases": jobs.vet_cases,
    "score": jobs.score,
    "revise": jobs.revise,
    "survey": survey.survey,
}
