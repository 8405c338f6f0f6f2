"""What a job works with: the state as last committed, and the means to add to it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from glassfirm.acceptance.checks import Checker
from glassfirm.base.errors import Invalid
from glassfirm.engine import inputs, trials
from glassfirm.engine.goal_workspace import GoalWorkspace
from glassfirm.engine.services import Services
from glassfirm.journal.feed import Channel
from glassfirm.library.lookup import Library
from glassfirm.records.controls import POLICY, Answered, Asked, RequestKind
from glassfirm.records.events import Draft
from glassfirm.records.items import Check
from glassfirm.records.payload import Payload
from glassfirm.sandbox.consent import Need
from glassfirm.state.agenda import Job, State
from glassfirm.state.cases import as_seen_by
from glassfirm.state.company import CompanyState
from glassfirm.state.goal import GoalState
from glassfirm.state.task import TaskState


class Parked(Exception):
    """The job cannot go on for now. It starts again from the journal once nothing holds it."""


@dataclass(frozen=True)
class JobContext:
    services: Services
    channel: Channel
    epoch: int
    job: Job
    goal_workspace: Callable[[], Awaitable[GoalWorkspace]]

    @property
    def stream(self) -> str:
        return self.channel.head.stream

    @property
    def state(self) -> State:
        assert self.channel.head.state
        return self.channel.head.state

    @property
    def goal(self) -> GoalState:
        state = self.state
        assert isinstance(state, GoalState)
        return as_seen_by(state, self.job.task_id)

    @property
    def task(self) -> TaskState:
        if task := self.goal.tasks.get(self.job.task_id or ""):
            return task
        raise Parked  # a person has removed it from the plan

    @property
    def company_id(self) -> str:
        state = self.state
        return state.company_id if isinstance(state, GoalState) else state.id

    @property
    def library(self) -> Library:
        return trials.library_for(self.services, self.state, self.job.task_id)

    async def workspace(self) -> GoalWorkspace:
        workspace = await self.goal_workspace()
        return trials.workspace_for(self.services, self.goal, self.job.task_id, workspace)

    async def company(self) -> CompanyState:
        return await self.services.journal.company(self.company_id)

    def draft(self, data: Payload) -> Draft:
        return Draft(data, self.job.task_id, self.job.node)

    async def record(self, *data: Payload) -> None:
        await self.append([self.draft(each) for each in data])

    async def append(
        self, drafts: Sequence[Draft], only_if: Callable[[State], bool] = lambda _: True
    ) -> None:
        await self.services.journal.append(
            self.stream, lambda state: drafts if only_if(state) else (), epoch=self.epoch
        )

    async def tell_company(self, *data: Payload) -> None:
        await self.services.change_company(self.company_id, lambda _: [Draft(d) for d in data])

    def checkpoint(self) -> None:
        """Called before anything new starts."""
        due = self.channel.agenda
        if self.services.draining or self.job not in due or due[self.job]:
            raise Parked

    async def ask(
        self,
        kind: RequestKind,
        about: object,
        title: str,
        detail: str = "",
        *,
        subject: str = "",
        attempt_id: str | None = None,
    ) -> Answered:
        """A person's answer, or a standing one. Until there is one, the job is parked."""
        goal = self.goal
        id = goal.request_id(kind, about)
        request = goal.requests.get(id)
        if request and request.answer:
            return request.answer
        if goal.training and kind == "question":
            return Answered(id=id, approve=True, message=trials.NOBODY)
        if standing := goal.standing_answer(kind, subject):
            return standing
        if (approve := (await self.company()).standing_answer(kind, subject)) is not None:
            return Answered(id=id, approve=approve, message=POLICY)
        asked = Asked(
            id=id, kind=kind, job=self.job.key, title=title, detail=detail, subject=subject
        )

        def is_open(state: State) -> bool:
            assert isinstance(state, GoalState)
            return id not in state.requests or state.requests[id].answer is None

        await self.append([Draft(asked, self.job.task_id, self.job.node, attempt_id)], is_open)
        raise Parked

    async def require(
        self,
        kind: RequestKind,
        about: object,
        title: str,
        detail: str = "",
        *,
        subject: str = "",
        attempt_id: str | None = None,
    ) -> None:
        answer = await self.ask(kind, about, title, detail, subject=subject, attempt_id=attempt_id)
        if not answer.approve:
            raise Invalid(f"Not allowed: {title}. {answer.message or 'Go on without that.'}")

    async def consent(self, need: Need) -> bool:
        """Whether an install may do this. An approval holds for the company."""
        kind: RequestKind = "project" if need.unconfined else "packages"
        if (await self.company()).standing_answer(kind, need.subject):
            return True  # also where it was refused earlier in this goal
        answer = await self.ask(
            kind, self.goal.again(need.subject), need.title, need.detail, subject=need.subject
        )
        return answer.approve

    async def checker(self) -> Checker:
        async def permit(check: Check) -> None:
            self.checkpoint()
            if self.services.sandbox.name is None:
                files = (f"\n$CHECKS/{file.path}:\n{file.content}" for file in check.files)
                detail = "\n".join([*check.setup, check.command, *files])
                await self.require("command", detail, "Run a check without a sandbox", detail)

        workspace = await self.workspace()
        await inputs.lay_out(self.services, self.goal, workspace)
        return Checker(
            workspace.repository,
            workspace.project_sandbox,
            workspace.evidence,
            self.record,
            permit,
            self.consent,
        )
