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
from glassfirm.engine.attempt.context import AttemptContext
from glassfirm.engine.attempt.extensions import Extensions, extensions_of
from glassfirm.engine.attempt.outside import OutsideAttemptContext
from glassfirm.engine.attempt.terminal import Terminal
from glassfirm.engine.attempt.toolbox import toolbox
from glassfirm.engine.context import JobContext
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
class AttemptOutcome:
    attempt: AttemptContext
    ending: Ending

    @property
    def verdict(self) -> Verdict | None:
        return self.ending.verdict

    @property
    def summary(self) -> str:
        return self.ending.summary

    @property
    def complaint(self) -> str:
        return f"{self.attempt.agent.id} gave no usable result. {self.summary}"

    def closing(self, *, failed: bool | None = None) -> list[Draft]:
        """The attempt's own last events."""
        if failed is None:
            failed = self.verdict is None or self.verdict.fail_reason is not None
        end = AttemptFinished(status="fail" if failed else "success", summary=self.summary)
        return [self.attempt.draft(data) for data in (self.ending.last, end) if data]

    def drafts(self, *, failed: bool | None = None) -> list[Draft]:
        """Those, and the events of what it handed in."""
        return [*self.closing(failed=failed), *self.ending.drafts]


def attempt_id(context: JobContext, agent_id: str, about: str | None = None) -> str:
    """`about` tells apart the attempts of an agent that does several things in one job."""
    job = f"{context.job.key}.{about}" if about else context.job.key
    return context.state.attempts.id_for(job, agent_id)


def attempt_for(
    context: JobContext, agent: Agent | str, about: str | None = None
) -> AttemptContext:
    agent = context.library.agent(agent) if isinstance(agent, str) else agent
    attempt = AttemptContext(context, agent, attempt_id(context, agent.id, about))
    outside = context.services.settings.outside
    if not (outside and attempt.model in outside):
        return attempt
    if not (context.job.kind == "step" and context.job.builds):
        raise ModelUnavailable(only_builders(attempt.model, agent.id))
    return OutsideAttemptContext(context, agent, attempt.id, attempt.model)


async def run_attempt(
    attempt: AttemptContext, template: str, tools: Sequence[Tool[Any]], **facts: object
) -> AttemptOutcome:
    """Start the attempt, or go on with it. `tools` are the job's own; the agent's file picks."""
    context, agent, state = attempt.context, attempt.agent, attempt.context.state
    await attempt.load_model()
    begun = state.attempts.open.get(attempt.id)
    writes = context.job.kind == "step" and context.job.builds
    commit = ""
    if isinstance(state, GoalState):
        commit = context.task.commit if context.job.task_id else state.commit
    # The copy is given back last, when no command runs in it any more.
    async with AsyncExitStack() as borrowed, AsyncExitStack() as stack:
        copies: list[Path] = []

        async def folder() -> Path:
            if not copies:
                repository = (await context.workspace()).repository
                copies.append(await borrowed.enter_async_context(repository.scratch(commit)))
            return copies[0]

        if writes:
            copies.append(await _working_copy(attempt))
        extensions = await stack.enter_async_context(extensions_of(attempt))
        material = await _material(context, extensions)
        own = toolbox(attempt, folder, material)
        terminal = await stack.enter_async_context(
            Terminal(attempt, folder, material, commit).opened()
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
                context.stream, begun.first_seq, attempt_id=attempt.id, types=transcript.TYPES
            )
            so_far = transcript.Transcript(event.data for event in events)
            terminal.resume(so_far)
            given += extensions.tools(so_far.prompt.tools if so_far.prompt else ())
        else:
            given += extensions.tools(await extensions.discover())
            prompt = Prompted(
                instructions=agent.instructions,
                brief=await brief(attempt, extensions, template, commit, facts),
                tools=tuple(tool.spec for tool in given),
            )
            await _start(attempt, prompt, extensions, writes=writes)
            so_far = transcript.Transcript([prompt])
        loop = Loop(attempt, so_far, given, partial(_picture, context))
        return AttemptOutcome(attempt, await loop.run())


async def _picture(context: JobContext, name: str) -> Picture:
    if name.startswith(pages.SCREENSHOTS):
        return await pages.screenshot((await context.workspace()).evidence, name)
    return await inputs.picture(context.services, context.goal, name)


async def run_outside_attempt(
    attempt: OutsideAttemptContext, succeed: Callable[[Verdict], Awaitable[Result]], **facts: object
) -> AttemptOutcome:
    """The same for a builder that is an outside agent, and so brings its own loop and tools."""
    context, agent = attempt.context, attempt.agent
    await attempt.hired()
    await attempt.load_model()
    copy = await _working_copy(attempt)
    async with extensions_of(attempt) as extensions:
        material = await _material(context, extensions)
        if attempt.id not in context.state.attempts.open:
            extensions.problems += [
                f"An outside agent gets no MCP tools: {mcp}." for mcp in agent.mcp
            ]
            prompt = Prompted(
                instructions=f"{agent.instructions.rstrip()}\n\n{_OUTSIDE.read_text(encoding='utf-8')}",
                brief=await brief(attempt, extensions, "build", context.task.commit, facts),
                tools=(),
            )
            await _start(attempt, prompt, extensions, writes=True, outside=attempt.name)
        return AttemptOutcome(attempt, await attempt.work(copy, material, succeed))


async def _working_copy(attempt: AttemptContext) -> Path:
    context = attempt.context
    workspace = await context.workspace()
    copy = workspace.working_copy(context.task.id)
    if not (attempt.id in context.state.attempts.open and copy.exists()):
        await workspace.repository.checkout(context.task.commit, copy)
    return copy


async def _start(
    attempt: AttemptContext,
    prompt: Prompted,
    extensions: Extensions,
    *,
    writes: bool,
    outside: str | None = None,
) -> None:
    job, agent = attempt.context.job, attempt.agent
    start = AttemptStarted(
        agent=agent.id,
        job=job.key,
        step=job.step,
        writes=writes,
        version=agent.version,
        outside=outside,
    )
    attempt.checkpoint()
    missing = (GrantMissing(reason=problem) for problem in extensions.problems)
    await attempt.record(start, *map(attempt.draft, (prompt, *missing)))


async def _material(context: JobContext, extensions: Extensions) -> Material:
    if not isinstance(context.state, GoalState):
        return Material(dict)
    workspace = await context.workspace()
    await inputs.lay_out(context.services, context.goal, workspace)
    skills = {"SKILLS": extensions.skills_folder} if extensions.skills_folder else {}
    return Material(
        lambda: material_of(workspace.evidence) | reading_of(workspace.evidence) | skills
    )
