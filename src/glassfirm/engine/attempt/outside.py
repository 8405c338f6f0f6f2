"""The engine's side of an outside agent: its program, its place in the sandbox, and its attempt."""

import asyncio
import importlib
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from glassfirm.agents.loop import Ending
from glassfirm.agents.outside.history import TYPES, History
from glassfirm.agents.outside.program import OutsideProgram, find_program, model_behind
from glassfirm.agents.outside.types import OutsidePlace, PermissionRequest
from glassfirm.base.errors import Invalid
from glassfirm.base.output import clip
from glassfirm.engine.attempt.context import GoalAttempt
from glassfirm.engine.attempt.terminal import with_history
from glassfirm.engine.context import Parked
from glassfirm.engine.services import Services
from glassfirm.models import ModelUnavailable
from glassfirm.models.types import Conversation
from glassfirm.records.controls import Answered, Asked
from glassfirm.sandbox import Ran, SandboxAccess
from glassfirm.tools.material import Material
from glassfirm.tools.reporting import FINISH_TRIES
from glassfirm.tools.tool import Result, Verdict

_LOOK_SECONDS = 0.1


@dataclass(frozen=True)
class OutsideAttemptContext(GoalAttempt):
    name: str
    """The outside agent's name in the settings."""

    @property
    def model(self) -> str:
        return model_behind(self.name, self.context.services.settings)

    @property
    def labels(self) -> dict[str, str]:
        return Conversation("", "", headers=self.headers).labels

    def slot(self) -> AbstractAsyncContextManager[None]:
        return self.context.services.models.slot(self.model, self.priority)

    async def admit(self) -> None:
        await self.context.append([])  # what was emitted is committed first, and so is counted
        await self.context.admit(self.id)

    async def ask(self, question: PermissionRequest, patience: float) -> Answered:
        """Ask the person. With no answer in `patience` seconds, the attempt is parked."""
        context, about = self.context, (self.id, question.about)

        async def asking() -> Answered:
            title, detail, subject = question.title, question.detail, question.subject
            return await context.ask(
                "tool", about, title, detail, subject=subject, attempt_id=self.id
            )

        with suppress(Parked):
            return await asking()
        id, until = context.goal.request_id("tool", about), time.monotonic() + patience
        while not (context.goal.requests[id].answer or context.services.draining):
            if time.monotonic() > until:
                break
            await asyncio.sleep(_LOOK_SECONDS)
        self.checkpoint()
        return await asking()

    def answer_to(self, asked: Asked) -> Answered | None:
        return self.context.goal.requests[asked.id].answer

    async def hired(self) -> OutsideProgram:
        try:
            return await hired(self.context.services, self.name)
        except Invalid as error:
            raise ModelUnavailable(str(error)) from None

    async def work(
        self, copy: Path, material: Material, succeed: Callable[[Verdict], Awaitable[Result]]
    ) -> Ending:
        """Go on with the attempt, which is open."""
        context, services = self.context, self.context.services
        agent, workspace = await self.hired(), await context.workspace()
        from glassfirm.agents.outside.loop import OutsideLoop

        async def place() -> OutsidePlace:
            acceptance = context.task.acceptance
            files = acceptance.files if acceptance else ()
            checks = await asyncio.to_thread(workspace.evidence.check_files, files)
            denied = (await context.company()).standing_answer("network") is False
            readable = {**material.folders(), **({"CHECKS": checks} if checks else {})}
            network = agent.table.network and not denied
            access = await workspace.project_sandbox.access(
                copy, network, readable, {}, context.consent
            )
            if isinstance(access, Ran):
                raise Invalid(
                    f"The project's dependencies did not install.\n{clip(access.output, 4000)}"
                )
            shown = await with_history(access, context, context.task.commit)
            masks = workspace.project_sandbox.secrets, workspace.project_sandbox.mask
            return OutsidePlace(agent, services.settings, services.sandbox, shown, *masks)

        first = context.state.attempts.open[self.id].first_seq
        events = await services.journal.read.events(
            context.stream, first, attempt_id=self.id, types=TYPES
        )
        history = History(event.data for event in events)
        return await OutsideLoop(self.name, place, self, history, succeed, FINISH_TRIES).run()


async def hired(services: Services, name: str) -> OutsideProgram:
    """The outside agent's program. This also loads the protocol's library, which is slow."""
    agent = await asyncio.to_thread(find_program, name, services.settings, services.sandbox)
    await asyncio.to_thread(importlib.import_module, "glassfirm.agents.outside.loop")
    return agent


async def try_out(services: Services, name: str) -> str:
    """Start it in an empty folder, with no task and no model. Raises `Invalid` if it fails."""
    agent = await hired(services, name)
    from glassfirm.agents.outside import trial

    with TemporaryDirectory(dir=services.settings.home, ignore_cleanup_errors=True) as root:
        work, home = (Path(root, folder).resolve() for folder in ("work", "home"))
        work.mkdir()
        home.mkdir()
        access = SandboxAccess(work, home, network=agent.table.network)
        return await trial.try_out(OutsidePlace(agent, services.settings, services.sandbox, access))
