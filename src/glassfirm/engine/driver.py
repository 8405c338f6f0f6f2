"""The driver of one stream: it keeps exactly the due jobs running, until none can run."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from glassfirm.base.errors import GlassfirmError
from glassfirm.base.secrets import Secrets
from glassfirm.engine.context import CompanyContext, Parked
from glassfirm.engine.goal_context import GoalContext
from glassfirm.engine.goal_workspace import GoalWorkspace
from glassfirm.engine.services import Services
from glassfirm.journal.database import is_outage
from glassfirm.journal.feed import Channel
from glassfirm.journal.notices import Fenced
from glassfirm.journal.writer import Decide
from glassfirm.models import ModelUnavailable
from glassfirm.records.companies import PlanningFailed, RoleFilled
from glassfirm.records.events import Draft
from glassfirm.records.goals import (
    DriverHalted,
    DriverStarted,
    GoalBlocked,
    InstallStarted,
    Obstacle,
    Snapshotted,
)
from glassfirm.records.tasks import TaskBlocked
from glassfirm.state.agenda import Job, JobKind, State, agenda, needs_driver
from glassfirm.state.company import CompanyState
from glassfirm.state.goal import GoalState

log = logging.getLogger(__name__)

MAX_FRUITLESS_STARTS = 10
_RETRY_SECONDS = 1.0

S = TypeVar("S", bound=State)


@dataclass(frozen=True)
class Jobs:
    """The function for each kind of job.

    A job returns its last events instead of appending them. The driver commits them in one
    transaction, and only if the job is still due, so a result that a control has overtaken is lost.
    """

    of_goals: Mapping[JobKind, Callable[[GoalContext], Awaitable[list[Draft]]]]
    of_companies: Mapping[JobKind, Callable[[CompanyContext], Awaitable[list[Draft]]]]


async def drive(services: Services, stream: str, jobs: Jobs) -> None:
    """Advance a stream from its journal until it ends or parks."""
    journal = services.journal
    # A process that is very busy can take a workflow for lost, and be given the stream twice.
    async with journal.watch(stream) as channel, channel.driving:
        state = channel.head.state
        if not state or (services.draining and state.status != "stopping"):
            return
        # One that is still claimed has lost its driver before that could tidy up.
        due = needs_driver(state)
        if due or await journal.read.claimed(stream):
            epoch = await journal.claim(stream)
            kind = GoalDriver if isinstance(state, GoalState) else CompanyDriver
            driver = kind(services, channel, epoch, jobs)
            try:
                if due:
                    await driver.run()
                await driver.tidy()
            except Exception as error:
                if not (is_outage(error) or isinstance(error, Fenced)):
                    await journal.release(stream, epoch)  # or it could never be deleted
                raise
            await journal.release(stream, epoch)


async def halt_unattended(services: Services) -> None:
    """A stop needs no worker: where none is at work, nothing of the goal can be running."""
    for stream in await services.journal.read.stopping_unattended():
        await services.journal.append(stream, lambda state: _halt(state) if state else ())


class Driver(ABC, Generic[S]):
    def __init__(self, services: Services, channel: Channel, epoch: int, jobs: Jobs) -> None:
        self._services, self._channel, self._epoch, self._jobs = services, channel, epoch, jobs
        self._running: dict[Job, asyncio.Task[None]] = {}

    @property
    def _state(self) -> S:
        return cast(S, self._channel.head.state)

    async def run(self) -> None:
        try:
            while await self._reconcile():
                pass
        finally:
            await self._cancel(self._running)

    async def tidy(self) -> None:
        """Called when nothing runs any more."""
        await self._append(_halt)  # which also stops one that was fenced before it moves a branch

    @abstractmethod
    async def _do(self, job: Job) -> list[Draft]: ...

    @abstractmethod
    def _after_failure(self, job: Job, obstacle: Obstacle, reason: str) -> Draft:
        """A job that fails parks its work and says why. It is never left looking busy."""

    async def _reconcile(self) -> bool:
        """Make what runs agree with the agenda, then wait for a change. False once idle."""
        changed, due = self._channel.changed, self._channel.agenda
        for job, task in list(self._running.items()):
            if task.done():
                del self._running[job]
                task.result()
        aborted = {job for job, hold in due.items() if hold and hold.aborts}
        void = [job for job in self._running if job not in due or job in aborted]
        if void:
            await self._cancel(void)
            return True
        for job, hold in due.items():
            if hold is None and job not in self._running and not self._services.draining:
                self._running[job] = asyncio.create_task(self._work(job), name=job.key)
        if not self._running:
            return False
        waiting = asyncio.create_task(changed.wait())
        try:
            await asyncio.wait(
                [waiting, *self._running.values()], return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            waiting.cancel()
        return True

    async def _work(self, job: Job) -> None:
        try:
            await self._conclude(job, await self._do(job))
        except Parked:
            pass
        except Fenced:
            raise
        except Exception as error:
            if is_outage(error):
                # Only this job starts again: the others may have calls in flight.
                return await asyncio.sleep(_RETRY_SECONDS)
            obstacle, reason = _explained(error, job, self._state.id)
            await self._conclude(job, [self._after_failure(job, obstacle, reason)])

    async def _conclude(self, job: Job, drafts: Sequence[Draft]) -> None:
        await self._append(lambda state: drafts if job in agenda(state) else ())

    async def _cancel(self, jobs: Iterable[Job]) -> None:
        tasks = [self._running.pop(job) for job in list(jobs)]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _append(self, decide: Decide) -> None:
        await self._services.journal.append(self._channel.head.stream, decide, epoch=self._epoch)


class GoalDriver(Driver[GoalState]):
    _opened: tuple[Snapshotted, GoalWorkspace] | None = None

    async def run(self) -> None:
        await self._append(lambda goal: self._start(cast(GoalState, goal)))
        await super().run()

    async def tidy(self) -> None:
        await super().tidy()
        if self._state.snapshot:
            try:
                await (await self._workspace()).settle(self._state)
            except (GlassfirmError, OSError) as error:
                log.warning("Could not tidy the files of %s: %s", self._state.id, error)

    async def _do(self, job: Job) -> list[Draft]:
        context = GoalContext(self._services, self._channel, self._epoch, job, self._workspace)
        return await self._jobs.of_goals[job.kind](context)

    def _after_failure(self, job: Job, obstacle: Obstacle, reason: str) -> Draft:
        if obstacle == "setup" and job.task_id in self._state.tasks and job.kind != "close":
            return Draft(TaskBlocked(reason=reason), job.task_id)
        return Draft(GoalBlocked(obstacle=obstacle, reason=reason))

    async def _workspace(self) -> GoalWorkspace:
        """One for all the jobs, until a person corrects the project's settings."""
        goal = self._state
        assert goal.snapshot
        if self._opened is None or self._opened[0] != goal.snapshot:
            workspace = await GoalWorkspace.of(self._services, goal, self._record_install)
            if self._opened is None or self._opened[0] != goal.snapshot:
                self._opened = goal.snapshot, workspace
        return self._opened[1]

    async def _record_install(self, manifest: str, installer: str) -> None:
        started = Draft(InstallStarted(manifest=manifest, installer=installer))
        await self._append(lambda _: [started])

    def _start(self, goal: GoalState) -> Sequence[Draft]:
        if goal.ended:
            return []
        started = Draft(DriverStarted(worker=self._services.worker))
        if goal.fruitless_starts < MAX_FRUITLESS_STARTS:
            return [started]
        reason = f"It was started {MAX_FRUITLESS_STARTS} times, and its worker died each time."
        return [started, Draft(GoalBlocked(obstacle="error", reason=reason))]


class CompanyDriver(Driver[CompanyState]):
    async def tidy(self) -> None:
        await super().tidy()
        await self._services.tell_goals(self._state.id)

    async def _do(self, job: Job) -> list[Draft]:
        context = CompanyContext(self._services, self._channel, self._epoch, job)
        return await self._jobs.of_companies[job.kind](context)

    def _after_failure(self, job: Job, obstacle: Obstacle, reason: str) -> Draft:
        if job.kind == "fill-role" and job.node:
            return Draft(RoleFilled(role=job.node, problem=reason))
        return Draft(PlanningFailed(reason=reason))


def _halt(state: State) -> Sequence[Draft]:
    return [Draft(DriverHalted())] if state.status == "stopping" else []


def _explained(error: Exception, job: Job, owner: str) -> tuple[Obstacle, str]:
    """What kind of obstacle a job's error is, and the words for it. A bug of ours is logged."""
    obstacle: Obstacle = "model" if isinstance(error, ModelUnavailable) else "setup"
    reason = str(error)
    if not isinstance(error, GlassfirmError):
        log.error("The job %s of %s failed", job.key, owner, exc_info=error)
        obstacle, reason = "error", f"{job.kind} failed: {type(error).__name__}: {error}"
    return obstacle, Secrets()(reason)
