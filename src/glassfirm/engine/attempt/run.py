"""One attempt of one agent: its folder, its tools, its brief, and the loop run to an end."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from glassfirm.acceptance.checks import material_of, reading_of
from glassfirm.agents import transcript
from glassfirm.agents.loop import Ending, Loop
from glassfirm.agents.outside.hiring import only_builders
from glassfirm.engine import inputs
from glassfirm.engine.attempt import pages
from glassfirm.engine.attempt.briefs import brief
from glassfirm.engine.attempt.commands import command_tool, ending_background
from glassfirm.engine.attempt.context import Seat
from glassfirm.engine.attempt.extensions import Grants, grants_of
from glassfirm.engine.attempt.outside import OutsideSeat
from glassfirm.engine.attempt.terminal import Terminal
from glassfirm.engine.attempt.toolbox import toolbox
from glassfirm.engine.context import Context
from glassfirm.library.lookup import Agent
from glassfirm.models import ModelUnavailable
from glassfirm.models.types import Picture
from glassfirm.records.events import Draft
from glassfirm.records.transcript import AttemptFinished, AttemptStarted, GrantMissing, Prompted
from glassfirm.sandbox.browser import browser_problem
from glassfirm.state.goal import GoalState
from glassfirm.tools.material import Material
from glassfirm.tools.tool import Result, Tool, Verdict

_OUTSIDE = files("glassfirm") / "library/briefs/outside.md"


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


def attempt_id(context: Context, agent_id: str, about: str | None = None) -> str:
    """`about` tells apart the attempts of an agent that does several things in one job."""
    job = f"{context.job.key}.{about}" if about else context.job.key
    return context.state.attempts.id_for(job, agent_id)


def seat_for(context: Context, agent: Agent | str, about: str | None = None) -> Seat:
    agent = context.library.agent(agent) if isinstance(agent, str) else agent
    seat = Seat(context, agent, attempt_id(context, agent.id, about))
    outside = context.services.settings.outside
    if not (outside and seat.model in outside):
        return seat
    if not (context.job.kind == "step" and context.job.builds):
        raise ModelUnavailable(only_builders(seat.model, agent.id))
    return OutsideSeat(context, agent, seat.id, seat.model)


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
    # The copy is given back last, when no command runs in it any more.
    async with AsyncExitStack() as borrowed, AsyncExitStack() as stack:
        copies: list[Path] = []

        async def folder() -> Path:
            if not copies:
                repository = (await context.workshop()).repository
                copies.append(await borrowed.enter_async_context(repository.scratch(commit)))
            return copies[0]

        if writes:
            copies.append(await _working_copy(seat))
        grants = await stack.enter_async_context(grants_of(seat))
        material = await _material(context, grants)
        own = toolbox(seat, folder, material)
        terminal = await stack.enter_async_context(
            Terminal(seat, folder, material, commit).opened()
        )
        if isinstance(state, GoalState):
            own.append(command_tool(terminal))
            if pages.NAME in agent.tools and not await browser_problem(context.services.sandbox):
                own.append(pages.page_tool(terminal))
        offered = {tool.name: tool for tool in (*own, *tools)}
        if writes and "finish" in offered:
            offered["finish"] = ending_background(offered["finish"], terminal)
        given = [offered[name] for name in agent.tools if name in offered]
        if begun:
            events = await context.services.journal.read.events(
                context.stream, begun.first_seq, attempt_id=seat.id, types=transcript.TYPES
            )
            so_far = transcript.Transcript(event.data for event in events)
            terminal.resume(so_far)
            given += grants.tools(so_far.prompt.tools if so_far.prompt else ())
        else:
            given += grants.tools(await grants.discover())
            prompt = Prompted(
                instructions=agent.instructions,
                brief=await brief(seat, grants, template, commit, facts),
                tools=tuple(tool.spec for tool in given),
            )
            await _start(seat, prompt, grants, writes=writes)
            so_far = transcript.Transcript([prompt])
        loop = Loop(seat, so_far, given, partial(_picture, context))
        return Outcome(seat, await loop.run())


async def _picture(context: Context, name: str) -> Picture:
    if name.startswith(pages.SCREENSHOTS):
        return await pages.screenshot((await context.workshop()).evidence, name)
    return await inputs.picture(context.services, context.goal, name)


async def outside_attempt(
    seat: OutsideSeat, succeed: Callable[[Verdict], Awaitable[Result]], **facts: object
) -> Outcome:
    """The same for a builder that is an outside agent, and so brings its own loop and tools."""
    context, agent = seat.context, seat.agent
    await seat.hired()
    await seat.load_model()
    copy = await _working_copy(seat)
    async with grants_of(seat) as grants:
        material = await _material(context, grants)
        if seat.id not in context.state.attempts.open:
            grants.problems += [f"An outside agent gets no MCP tools: {mcp}." for mcp in agent.mcp]
            prompt = Prompted(
                instructions=f"{agent.instructions.rstrip()}\n\n{_OUTSIDE.read_text(encoding='utf-8')}",
                brief=await brief(seat, grants, "build", context.task.commit, facts),
                tools=(),
            )
            await _start(seat, prompt, grants, writes=True, outside=seat.name)
        return Outcome(seat, await seat.work(copy, material, succeed))


async def _working_copy(seat: Seat) -> Path:
    context = seat.context
    shop = await context.workshop()
    copy = shop.working_copy(context.task.id)
    if not (seat.id in context.state.attempts.open and copy.exists()):
        await shop.repository.checkout(context.task.commit, copy)
    return copy


async def _start(
    seat: Seat, prompt: Prompted, grants: Grants, *, writes: bool, outside: str | None = None
) -> None:
    job, agent = seat.context.job, seat.agent
    start = AttemptStarted(
        agent=agent.id,
        job=job.key,
        step=job.step,
        writes=writes,
        version=agent.version,
        outside=outside,
    )
    seat.checkpoint()
    missing = (GrantMissing(reason=problem) for problem in grants.problems)
    await seat.record(start, *map(seat.draft, (prompt, *missing)))


async def _material(context: Context, grants: Grants) -> Material:
    if not isinstance(context.state, GoalState):
        return Material(dict)
    shop = await context.workshop()
    await inputs.lay_out(context.services, context.goal, shop)
    skills = {"SKILLS": grants.skills_folder} if grants.skills_folder else {}
    return Material(lambda: material_of(shop.evidence) | reading_of(shop.evidence) | skills)
