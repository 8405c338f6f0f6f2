"""`autoTrain`: a new role's accepted tasks become its cases, and with enough it is trained once."""

import asyncio
from contextlib import suppress

from glassfirm.base.errors import GlassfirmError, NotFound
from glassfirm.base.ids import key
from glassfirm.engine.context import CompanyContext
from glassfirm.records.events import ENGINE, Draft
from glassfirm.records.training import RoleChanged, RolesSurveyed, TrainingRequest
from glassfirm.state.company import CompanyState
from glassfirm.state.goal import GoalState
from glassfirm.training.case_service import CaseService
from glassfirm.training.cases import Cases
from glassfirm.training.decisions import scores_of
from glassfirm.training.service import TrainingService

ENOUGH_CASES = 4
_LAST_IN_LINE = TrainingRequest(priority=-1000)


async def survey(context: CompanyContext) -> list[Draft]:
    """Save cases for each new role, and train it if it has enough. Errors are only recorded."""
    company, goals = await context.company(), []
    for id in company.role_records.goals:
        with suppress(NotFound):
            goals.append(await context.services.journal.goal(id))
    saved, opened, problems = [], [], []
    for role in company.roster:
        try:
            if await _is_new(context, company, role):
                saved += await _save_cases(context, role, goals)
                if await _train(context, company, role):
                    opened.append(role)
        except (GlassfirmError, OSError) as error:
            problems.append(f"{role}: {error}")
    surveyed = RolesSurveyed(
        goals=company.role_records.goals, opened=tuple(opened), problems=tuple(problems)
    )
    return [*map(Draft, saved), Draft(surveyed)]


async def _is_new(context: CompanyContext, company: CompanyState, role: str) -> bool:
    if role in (*company.unfilled, *company.role_records.trained) or scores_of(company, role):
        return False
    agent = await asyncio.to_thread(context.library.find, role)
    return agent is not None and (agent.scope, agent.kind) == ("company", "builder")


async def _save_cases(
    context: CompanyContext, role: str, goals: list[GoalState]
) -> list[RoleChanged]:
    cases, saved = CaseService(context.services, context.company_id, role), []
    for goal in goals:
        for id in _built_by(goal, role):
            with suppress(GlassfirmError):  # not every task makes a case
                await cases.save_task(goal, id, id)
                saved.append(RoleChanged(agent=role, change="case_added", about=id))
    return saved


async def _train(context: CompanyContext, company: CompanyState, role: str) -> bool:
    """Whether its training has begun. The role has one id for it, so no crash trains it twice."""
    id = f"g{key(company.id, company.created_at.isoformat(), role)[:10]}"
    if (await context.services.journal.head(id)).state is None:
        if len(await asyncio.to_thread(Cases(context.library, role).folders)) < ENOUGH_CASES:
            return False
        await TrainingService(context.services).open(id, company.id, role, _LAST_IN_LINE, ENGINE)
    return True


def _built_by(goal: GoalState, role: str) -> list[str]:
    """The ids of the goal's tasks in which only this role wrote files."""
    writers = [(a.task_id, a.start.agent) for a in goal.attempts.ended.values() if a.start.writes]
    return [id for id in goal.tasks if {agent for task, agent in writers if task == id} == {role}]
