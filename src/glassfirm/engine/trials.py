"""What is different for a job that works on a case of a benchmark."""

from dataclasses import replace

from glassfirm.engine.goal_workspace import Workshop, company_home
from glassfirm.engine.services import Services
from glassfirm.library.lookup import Agent, Library
from glassfirm.records.training import Case
from glassfirm.sandbox.project import Project
from glassfirm.sandbox.project_sandbox import Bench
from glassfirm.state.agenda import State
from glassfirm.state.goal import GoalState

NOBODY = "Nobody is here to answer. Decide for yourself."


def library_for(services: Services, state: State, task_id: str | None) -> Library:
    """In a trial, the role's id means the definition that is being tried."""
    if not isinstance(state, GoalState):
        return services.library(state.id)
    library, task = services.library(state.company_id), state.tasks.get(task_id or "")
    if state.training is None or task is None:
        return library
    return library.pinning(Agent.model_validate(state.training.trial_of(task).candidate.agent))


def workshop_for(
    services: Services, goal: GoalState, task_id: str | None, shop: Workshop
) -> Workshop:
    task = goal.tasks.get(task_id or "")
    if goal.training is None or task is None:
        return shop
    return case_workshop(services, goal.company_id, goal.training.case_of(task), shop)


def case_workshop(services: Services, company_id: str, case: Case, shop: Workshop) -> Workshop:
    """The folder's `glassfirm.toml` is for its own files, so a case has to ask for it."""
    if case.project or shop.bench.project == Project():
        return shop
    cache = company_home(services, company_id) / "cache"
    return replace(shop, bench=Bench(services.sandbox, Project(), shop.folder, cache))
