"""Agents' definitions, cases, benchmarks, training and promotion."""

from fastapi import APIRouter

from glassfirm.api.access import Admin, Caller, Me, OwnCompany, RunCompany, SeenCompany
from glassfirm.api.paging import Paged
from glassfirm.api.routes.goals import _may_choose
from glassfirm.records.events import user_source
from glassfirm.records.training import (
    BenchmarkRequest,
    Case,
    CaseRequest,
    TaskCaseRequest,
    TrainingRequest,
)
from glassfirm.records.views import GoalView
from glassfirm.state.goal import new_goal_id
from glassfirm.training.case_service import CaseService
from glassfirm.training.editing import Editing
from glassfirm.training.profiles import Edit, Profile, Promotion, Source, Standing
from glassfirm.training.service import TrainingService

router = APIRouter(tags=["training"])

_ONE = "/companies/{company}/agents/{agent}"


@router.get("/agents/{agent}/source")
async def get_agent_source(agent: str, me: Me) -> Source:
    """A public agent's file and versions."""
    return await TrainingService(me.engine.services).source(agent)


@router.put("/agents/{agent}/source")
async def edit_public_agent(me: Admin, agent: str, edit: Edit) -> Source:
    """For every company that has no agent of its own with this id."""
    await Editing(me.engine.services).edit(None, agent, edit, me.name, admin=True)
    return await get_agent_source(agent, me)


@router.get("/companies/{company}/agents")
async def list_company_agents(company: SeenCompany, me: Me, page: Paged) -> list[Standing]:
    """Every agent that the company can use, with its score and its record of real work."""
    return page.of(await TrainingService(me.engine.services).standings(company.id))


@router.get(_ONE)
async def get_company_agent(company: SeenCompany, agent: str, me: Me) -> Profile:
    return await TrainingService(me.engine.services).profile(company.id, agent)


@router.put(f"{_ONE}/source")
async def edit_company_agent(company: OwnCompany, agent: str, edit: Edit, me: Me) -> Profile:
    """Save the company's own definition: a new role, or its copy of a public agent."""
    await Editing(me.engine.services).edit(company.id, agent, edit, me.name, admin=me.admin)
    return await get_company_agent(company, agent, me)


@router.get(f"{_ONE}/cases")
async def list_cases(company: SeenCompany, agent: str, me: Me, page: Paged) -> list[Case]:
    return page.of(await CaseService(me.engine.services, company.id, agent).all())


@router.post(f"{_ONE}/cases", status_code=201)
async def add_case(company: RunCompany, agent: str, case: CaseRequest, me: Me) -> Case:
    """Its checks are tried on its starting files first."""
    return await CaseService(me.engine.services, company.id, agent).add(case, user_source(me.name))


@router.post(f"{_ONE}/cases/from-task", status_code=201)
async def save_task_as_case(company: RunCompany, agent: str, body: TaskCaseRequest, me: Me) -> Case:
    task = await me.task(body.task_id, "viewer")
    goal = await me.engine.journal.goal(task.goal_id)
    cases = CaseService(me.engine.services, company.id, agent)
    return await cases.add_task(goal, task.id, body.id, user_source(me.name))


@router.delete(_ONE + "/cases/{case}", status_code=204)
async def remove_case(company: RunCompany, agent: str, case: str, me: Me) -> None:
    await CaseService(me.engine.services, company.id, agent).remove(case, user_source(me.name))


@router.post(f"{_ONE}/benchmark", status_code=202)
async def benchmark_agent(
    company: RunCompany, agent: str, me: Me, request: BenchmarkRequest | None = None
) -> GoalView:
    """Opens a goal with one task for each case. Its `training` has the score."""
    return await _opened(me, company.id, agent, request or BenchmarkRequest())


@router.post(f"{_ONE}/train", status_code=202)
async def train_agent(
    company: RunCompany, agent: str, me: Me, request: TrainingRequest | None = None
) -> GoalView:
    """A benchmark that goes on with innovator's revisions."""
    return await _opened(me, company.id, agent, request or TrainingRequest())


@router.post(f"{_ONE}/promote")
async def promote_agent(
    company: OwnCompany, agent: str, me: Me, body: Promotion | None = None
) -> Profile:
    me.require_admin("make a role public, because every company sees it")
    replace = bool(body and body.replace)
    await Editing(me.engine.services).promote(company.id, agent, me.name, replace=replace)
    return await get_company_agent(company, agent, me)


async def _opened(me: Caller, company_id: str, agent: str, request: BenchmarkRequest) -> GoalView:
    _may_choose(me, request.model, request.agent_models)
    id = new_goal_id()
    await TrainingService(me.engine.services).open(
        id, company_id, agent, request, user_source(me.name)
    )
    return await me.goal(id, "viewer")
