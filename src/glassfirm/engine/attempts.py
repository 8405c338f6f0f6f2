"""One attempt of one agent: its folder, its tools, its brief, and the loop run to an end."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glassfirm.acceptance.checks import material_of
from glassfirm.agents import transcript
from glassfirm.agents.library import Agent
from glassfirm.agents.loop import Ending, Loop
from glassfirm.agents.tools.material import Material
from glassfirm.agents.tools.tool import Tool, Verdict
from glassfirm.engine import inputs
from glassfirm.engine.briefs import brief
from glassfirm.engine.context import Context
from glassfirm.engine.grants import Grants, grants_of
from glassfirm.engine.seat import Seat
from glassfirm.engine.toolbox import toolbox
from glassfirm.records.events import Draft
from glassfirm.records.transcript import AttemptFinished, AttemptStarted, GrantMissing, Prompted
from glassfirm.state.goal import GoalState


@dataclass(frozen=True)
class Outcome:
    seat: Seat
    ending: Ending

    @property
    def verdict(self) -> Verdict | None:
        return self.ending.verdict

    @property
    def summary(self) -> str:
        return self.ending.summary

    @property
    def complaint(self) -> str:
        return f"{self.seat.agent.id} gave no usable result. {self.summary}"

    def closing(self, *, failed: bool | None = None) -> list[Draft]:
        """The attempt's own last events."""
        if failed is None:
            failed = self.verdict is None or self.verdict.fail_reason is not None
        end = AttemptFinished(status="fail" if failed else "success", summary=self.summary)
        return [self.seat.draft(data) for data in (self.ending.last, end) if data]

    def drafts(self, *, failed: bool | None = None) -> list[Draft]:
        """Those, and the events of what it handed in."""
        return [*self.closing(failed=failed), *self.ending.drafts]


def seat_for(context: Context, agent: Agent | str) -> Seat:
    agent = context.library.agent(agent) if isinstance(agent, str) else agent
    return Seat(context, agent, context.state.attempts.id_for(context.job.key, agent.id))


async def attempt(
    seat: Seat, template: str, tools: Sequence[Tool[Any]], **facts: object
) -> Outcome:
    """Start the attempt, or go on with it. `tools` are the job's own; the agent's file picks."""
    context, agent, state = seat.context, seat.agent, seat.context.state
    await seat.load_model()
    begun = state.attempts.open.get(seat.id)
    writes = context.job.kind == "step" and context.job.builds
    commit = ""
    if isinstance(state, GoalState):
        commit = context.task.commit if context.job.task_id else state.commit
    async with AsyncExitStack() as stack:
        copies: list[Path] = []

        async def folder() -> Path:
            if not copies:
                repository = (await context.workshop()).repository
                copies.append(await stack.enter_async_context(repository.scratch(commit)))
            return copies[0]

        if writes:
            shop = await context.workshop()
            copies.append(shop.working_copy(context.task.id))
            if not (begun and copies[0].exists()):
                await shop.repository.checkout(commit, copies[0])
        grants = await stack.enter_async_context(grants_of(seat))
        own = toolbox(seat, folder, await _material(context, grants))
        offered = {tool.name: tool for tool in (*own, *tools)}
        given = [offered[name] for name in agent.tools if name in offered]
        if begun:
            events = await context.services.journal.read.events(
                context.stream, begun.first_seq, attempt_id=seat.id, types=transcript.TYPES
            )
            so_far = transcript.Transcript(event.data for event in events)
            given += grants.tools(so_far.prompt.tools if so_far.prompt else ())
        else:
            given += grants.tools(await grants.discover())
            prompt = Prompted(
                instructions=agent.instructions,
                brief=await brief(seat, grants, template, commit, facts),
                tools=tuple(tool.spec for tool in given),
            )
            start = AttemptStarted(
                agent=agent.id,
                job=context.job.key,
                step=context.job.step,
                writes=writes,
                version=agent.version,
            )
            context.checkpoint()
            missing = (GrantMissing(reason=problem) for problem in grants.problems)
            await seat.record(start, *map(seat.draft, (prompt, *missing)))
            so_far = transcript.Transcript([prompt])
        loop = Loop(
            seat, so_far, given, lambda name: inputs.picture(context.services, context.goal, name)
        )
        return Outcome(seat, await loop.run())


async def _material(context: Context, grants: Grants) -> Material:
    if not isinstance(context.state, GoalState):
        return Material(dict)
    shop = await context.workshop()
    await inputs.lay_out(context.services, context.goal, shop)
    skills = {"SKILLS": grants.skills_folder} if grants.skills_folder else {}
    return Material(lambda: material_of(shop.evidence) | skills)
