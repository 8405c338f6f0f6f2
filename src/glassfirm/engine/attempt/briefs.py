"""An attempt's first message, rendered from a template in `library/briefs`."""

import asyncio
import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context as Variables

from glassfirm.acceptance import document
from glassfirm.agents.compaction import DEFAULT_WINDOW
from glassfirm.base.output import clip
from glassfirm.engine import inputs
from glassfirm.engine.attempt import web
from glassfirm.engine.attempt.context import AttemptContext
from glassfirm.engine.attempt.extensions import Extensions
from glassfirm.engine.attempt.reading import Reading
from glassfirm.engine.context import JobContext
from glassfirm.graph.shape import Edge, names
from glassfirm.library.lookup import Agent
from glassfirm.records.views import GoalView
from glassfirm.state.account import account, assumptions
from glassfirm.state.decisions import decisions
from glassfirm.state.goal import GoalState
from glassfirm.workspace.rules import read_rules

_LISTED_FILES = 150
_EARLIER_GOALS = 5
_INNER_RULES = re.compile(r"^[^.].*/(agents|claude)\.md$", re.IGNORECASE)
_GENERATED = re.compile(r"(^|/)([^/]+\.lockb?|[^/]+-lock\.(json|yaml)|go\.sum|[^/]+\.min\.\w+)$")


async def brief(
    attempt: AttemptContext,
    extensions: Extensions,
    template: str,
    commit: str,
    facts: dict[str, Any],
) -> str:
    context, agent = attempt.context, attempt.agent
    in_goal = isinstance(context.state, GoalState)
    readable = in_goal and "read_file" in agent.tools
    evidence = (await context.workspace()).evidence.folder if readable else None
    variables = {
        "company": await context.company(),
        "job": context.job,
        "tools": agent.tools,
        "room": min(1, max(attempt.window / DEFAULT_WINDOW * 2, 0.15)),
        # At three or four characters a token, that is about a tenth of the window.
        "reading": Reading(evidence, attempt.window // 3),
    }
    templates = [f"{template}.md"]
    if in_goal:
        variables |= await _about_the_goal(context, agent, commit)
        variables |= await _extras(context, agent, extensions)
        templates.append("_extras.md")

    def render() -> str:
        parts = (_templates().get_template(name).render(variables | facts) for name in templates)
        return "\n".join(part.rstrip() for part in parts)

    rendered = await asyncio.to_thread(render)  # it may write files into $BRIEF
    return rendered.strip().encode(errors="replace").decode()


async def changes_to_read(context: JobContext, since: str, commit: str) -> str:
    """The diff for a brief. Lock files and the like are only named, or they would crowd it."""
    repository = (await context.workspace()).repository
    patch = await repository.diff(since, commit)
    parts = re.split(r"^(?=diff --git )", patch, flags=re.MULTILINE)
    kept, generated = [], []
    for part in parts:
        path = part.partition("\n")[0].rpartition(" b/")[2]
        if _GENERATED.search(path):
            generated.append(path)
        else:
            kept.append(part)
    note = f"Also changed, and not shown: {', '.join(generated)}\n" if generated else ""
    return note + "".join(kept)


async def _extras(context: JobContext, agent: Agent, extensions: Extensions) -> dict[str, Any]:
    goal = context.goal
    roles = names(goal.graph) if goal.graph and agent.kind == "benchmark" else ()
    return {
        "inputs": await inputs.views(context.services, goal),
        "sources": await web.sources(context) if "read_file" in agent.tools else (),
        "builders_fetch": any(web.NAME in context.library.role(role).tools for role in roles),
        "skills": extensions.skills,
        "problems": extensions.problems,
    }


async def _about_the_goal(context: JobContext, agent: Agent, commit: str) -> dict[str, Any]:
    goal, workspace = context.goal, await context.workspace()
    task = goal.tasks.get(context.job.task_id or "")
    paths = [entry.path for entry in await workspace.repository.files(commit)]
    runs_commands = {"run_command", "submit_acceptance", "submit_tasks"} & set(agent.tools)
    if goal.training:  # a case has files of its own
        async with workspace.repository.scratch(commit) as copy:
            rules = await asyncio.to_thread(read_rules, copy)
    else:
        rules = await asyncio.to_thread(read_rules, workspace.folder)
    return {
        "goal": goal,
        "task": task,
        "artifacts": document.artifacts(task) if task else {},
        "earlier": [] if goal.training else await _earlier_goals(context),
        "decisions": list(decisions(goal, context.job.task_id)),
        "account": account(goal),
        "assumptions": assumptions(goal),
        "rules": rules,
        "inner_rules": [path for path in paths if _INNER_RULES.search(path)],
        "files": sorted(paths, key=lambda path: path.count("/"))[:_LISTED_FILES],
        "file_count": len(paths),
        "programs": await workspace.project_sandbox.programs() if runs_commands else "",
        "dependencies": await asyncio.to_thread(workspace.project_sandbox.about, workspace.folder)
        if runs_commands
        else "",
    }


async def _earlier_goals(context: JobContext) -> list[GoalView]:
    """The oldest first. Benchmarks are not among them, so more are read than are wanted."""
    recent = await context.services.journal.read.goals(
        [context.company_id], statuses=["completed"], limit=4 * _EARLIER_GOALS
    )
    real = [view for view in recent if view.id != context.stream and not view.training]
    return real[:_EARLIER_GOALS][::-1]


@pass_context
def _clip(variables: Variables, text: str, limit: int) -> str:
    """The limits in the templates shrink for a model with a small window."""
    return clip(text.strip(), int(limit * variables["room"]))


@pass_context
def _whole(variables: Variables, text: str, name: str) -> str:
    """For text that must never be cut, above all the person's own."""
    reading: Reading = variables["reading"]
    return reading.whole(text, name)


def _edge(edge: Edge) -> str:
    if edge.condition == "success":
        return f"{edge.source} > {edge.target}"
    return f"{edge.source} > {edge.target} on {edge.fail_reason or 'fail'} ({edge.edge_kind})"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("glassfirm", "library/briefs"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    templates.filters |= {"clip": _clip, "whole": _whole, "edge": _edge}
    return templates
