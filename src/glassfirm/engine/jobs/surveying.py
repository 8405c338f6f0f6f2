"""`autoTrain`: a new role's accepted tasks become its cases, and with enough it is trained once."""

import asyncio
from contextlib import suppress

from glassfirm.agents.cases import Cases
from glassfirm.company.training import scores_of
from glassfirm.engine.casebook import Casebook
from glassfirm.engine.context import Context
from glassfirm.engine.roles import Roles
from glassfirm.errors import GlassfirmError, NotFound
from glassfirm.records.events import ENGINE, Draft
from glassfirm.records.training import RolesSurveyed, TrainingRequest
from glassfirm.state.company import CompanyState
from glassfirm.state.goal import GoalState
from glassfirm.workspace.locks import key

ENOUGH_CASES = 4
_LAST_IN_LINE = TrainingRequest(priority=-1000)


async def survey(context: Context) -> list[Draft]:
    """What goes wrong with a role is on record, and is no trouble for the company."""
    company, goals = await context.company(), []
    for id in company.schooling.goals:
        with suppress(NotFound):
            goals.append(await context.services.journal.goal(id))
    opened, problems = [], []
    for role in company.roster:
        if role not in (*company.unfilled, *company.schooling.trained):
            try:
                opened += [role] * await _train_if_ready(context, company, role, goals)
            except (GlassfirmError, OSError) as error:
                problems.append(f"{role}: {error}")
    surveyed = RolesSurveyed(
        goals=company.schooling.goals, opened=tuple(opened), problems=tuple(problems)
    )
    return [Draft(surveyed)]


async def _train_if_ready(
    context: Context, company: CompanyState, role: str, goals: list[GoalState]
) -> bool:
    services, library = context.services, context.library
    agent = await asyncio.to_thread(library.find, role)
    if not agent or (agent.scope, agent.kind) != ("company", "builder"):
        return False
    # One id for the role, so that no crash can train it twice.
    goal_id = f"g{key(company.id, company.created_at.isoformat(), role)[:10]}"
    if (await services.journal.head(goal_id)).state:
        return True
    if scores_of(company, role):
        return False  # a person has taken it in hand
    for goal in goals:
        for task_id in _built_by(goal, role):
            with suppress(GlassfirmError):  # not every task makes a case
                await Casebook(services, company.id, role).save_task(goal, task_id, task_id)
    if len(await asyncio.to_thread(Cases(library, role).folders)) < ENOUGH_CASES:
        return False
    await Roles(services).open(goal_id, company.id, role, _LAST_IN_LINE, ENGINE)
    return True


def _built_by(goal: GoalState, role: str) -> list[str]:
    """The tasks that it built alone."""
    writers = [(a.task_id, a.start.agent) for a in goal.attempts.ended.values() if a.start.writes]
    return [id for id in goal.tasks if {agent for task, agent in writers if task == id} == {role}]
