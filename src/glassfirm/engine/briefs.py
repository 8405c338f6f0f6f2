"""An attempt's first message, rendered from a template in `library/briefs`."""

from contextlib import suppress
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context as Variables

from glassfirm.acceptance import document
from glassfirm.agents.compaction import DEFAULT_WINDOW
from glassfirm.agents.library import Agent
from glassfirm.engine import inputs, web
from glassfirm.engine.context import Context
from glassfirm.engine.grants import Grants
from glassfirm.engine.seat import Seat
from glassfirm.errors import NotFound
from glassfirm.graph.shape import Edge, names
from glassfirm.records.views import GoalView
from glassfirm.state.goal import GoalState
from glassfirm.workspace.output import clip

_LISTED_FILES = 80
_EARLIER_GOALS = 5


async def brief(
    seat: Seat, grants: Grants, template: str, commit: str, facts: dict[str, Any]
) -> str:
    context, agent = seat.context, seat.agent
    variables = {
        "company": await context.company(),
        "job": context.job,
        "room": min(1, max(seat.window / DEFAULT_WINDOW * 2, 0.15)),
    }
    if isinstance(context.state, GoalState):
        variables |= await _about_the_goal(context, agent, commit)
    rendered = _templates().get_template(f"{template}.md").render(variables | facts)
    if isinstance(context.state, GoalState):
        extras = variables | await _extras(context, agent, grants)
        rendered = f"{rendered.rstrip()}\n{_templates().get_template('_extras.md').render(extras)}"
    return rendered.strip().encode(errors="replace").decode()


async def _extras(context: Context, agent: Agent, grants: Grants) -> dict[str, Any]:
    goal = context.goal
    roles = names(goal.graph) if goal.graph and agent.kind == "benchmark" else ()
    return {
        "inputs": await inputs.views(context.services, goal),
        "sources": await web.sources(context) if "read_file" in agent.tools else (),
        "builders_fetch": any(web.NAME in context.library.role(role).tools for role in roles),
        "skills": grants.skills,
        "problems": grants.problems,
    }


async def _about_the_goal(context: Context, agent: Agent, commit: str) -> dict[str, Any]:
    goal, shop = context.goal, await context.workshop()
    task = goal.tasks.get(context.job.task_id or "")
    paths = [entry.path for entry in await shop.repository.files(commit)]
    rules = ""
    for path in (path for path in paths if path.lower() == "agents.md"):
        with suppress(NotFound):
            rules = (await shop.repository.read(commit, path)).decode("utf-8-sig", "replace")
    runs_commands = {"run_command", "submit_acceptance", "submit_tasks"} & set(agent.tools)
    return {
        "goal": goal,
        "task": task,
        "artifacts": document.artifacts(task) if task else {},
        "earlier": [] if goal.training else await _earlier_goals(context),
        "rules": rules.replace("\r\n", "\n"),
        "files": sorted(paths, key=lambda path: path.count("/"))[:_LISTED_FILES],
        "file_count": len(paths),
        "programs": await shop.bench.programs() if runs_commands else "",
    }


async def _earlier_goals(context: Context) -> list[GoalView]:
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
    templates.filters |= {"clip": _clip, "edge": _edge}
    return templates
