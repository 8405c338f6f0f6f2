"""The engine's side of the agent loop: the model, the budgets and the journal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from glassfirm.agents.compaction import DEFAULT_WINDOW
from glassfirm.base.errors import Invalid
from glassfirm.engine.context import JobContext, Parked
from glassfirm.library.lookup import Agent
from glassfirm.models import Conversation, ModelUnavailable
from glassfirm.records.events import Draft
from glassfirm.records.goals import GoalBlocked
from glassfirm.records.payload import Payload
from glassfirm.records.transcript import ModelFailed, ModelReplied
from glassfirm.records.usage import GOAL_BUDGET
from glassfirm.state.agenda import State
from glassfirm.state.controls import budget_spent
from glassfirm.state.goal import GoalState


@dataclass(frozen=True)
class AttemptContext:
    context: JobContext
    agent: Agent
    id: str
    """The attempt's."""

    @property
    def model(self) -> str:
        state, models = self.context.state, self.context.services.models
        if isinstance(state, GoalState):
            return models.choose(self.agent.id, state.request.model, state.request.agent_models)
        return models.choose(self.agent.id)

    async def load_model(self) -> None:
        try:
            await self.context.services.models.load(self.model)
        except Invalid as error:
            raise ModelUnavailable(str(error)) from None

    @property
    def window(self) -> int:
        return self.context.services.models.context_window(self.model) or DEFAULT_WINDOW

    @property
    def steering(self) -> Sequence[str]:
        return self.context.task.steering if self.context.job.task_id else ()

    def checkpoint(self) -> None:
        self.context.checkpoint()

    def draft(self, data: Payload) -> Draft:
        return replace(self.context.draft(data), attempt_id=self.id, source=self.agent.id)

    async def record(self, data: Payload, *also: Draft) -> None:
        await self.context.append([self.draft(data), *also])

    def emit(self, data: Payload) -> None:
        """Record it without waiting."""
        context = self.context
        context.services.journal.post(context.stream, [self.draft(data)], epoch=context.epoch)

    @property
    def headers(self) -> dict[str, str]:
        state, job = self.context.state, self.context.job
        labels = {
            "Agent": self.agent.id,
            "Goal": state.id if isinstance(state, GoalState) else None,
            "Task": job.task_id,
            "Node": job.node,
        }
        return {f"X-Glassfirm-{name}": value for name, value in labels.items() if value}

    async def reply(self, conversation: Conversation) -> ModelReplied:
        state = self.context.state
        try:
            return await self.context.services.models.reply(
                self.model,
                replace(conversation, headers=self.headers),
                self.emit,
                priority=state.request.priority if isinstance(state, GoalState) else 0,
                admit=self._admit,
            )
        except ModelUnavailable as error:
            await self.record(ModelFailed(model=self.model, error=str(error), usage=error.usage))
            raise

    async def _admit(self) -> None:
        """Before every request, once its turn has come: much can change in a queue."""
        context = self.context
        monthly = await context.services.journal.monthly_budget_spent(context.company_id)
        monthly = monthly and f"The company's monthly budget is spent: {monthly}."
        self.checkpoint()
        state = context.state
        if not isinstance(state, GoalState):
            own = GOAL_BUDGET.spent_by(state.attempts.open[self.id].usage)
            if reason := monthly or (own and f"The planning budget is spent: {own}."):
                raise ModelUnavailable(reason)
        elif spent := budget_spent(state):
            blocked = GoalBlocked(obstacle="budget", reason=f"The budget is spent: {spent}.")
            await context.append([Draft(blocked)], _still_spent)
            raise Parked
        elif monthly:
            await context.append([Draft(GoalBlocked(obstacle="company", reason=monthly))])
            raise Parked


def _still_spent(state: State) -> bool:
    return isinstance(state, GoalState) and not state.blocked and bool(budget_spent(state))
