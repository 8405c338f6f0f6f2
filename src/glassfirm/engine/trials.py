"""What is different for a job that works on a case of a benchmark."""

from dataclasses import replace

from glassfirm.engine.goal_workspace import GoalWorkspace, company_home
from glassfirm.engine.services import Services
from glassfirm.library.lookup import Agent, Library
from glassfirm.records.training import Case
from glassfirm.sandbox.project import Project
from glassfirm.sandbox.project_sandbox import ProjectSandbox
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


def workspace_for(
    services: Services, goal: GoalState, task_id: str | None, workspace: GoalWorkspace
) -> GoalWorkspace:
    task = goal.tasks.get(task_id or "")
    if goal.training is None or task is None:
        return workspace
    return case_workspace(services, goal.company_id, goal.training.case_of(task), workspace)


def case_workspace(
    services: Services, company_id: str, case: Case, workspace: GoalWorkspace
) -> GoalWorkspace:
    """The folder's `glassfirm.toml` is for its own files, so a case has to ask for it."""
    if case.project or workspace.project_sandbox.project == Project():
        return workspace
    cache = company_home(services, company_id) / "cache"
    return replace(
        workspace,
        project_sandbox=ProjectSandbox(services.sandbox, Project(), workspace.folder, cache),
    )
