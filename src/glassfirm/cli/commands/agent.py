"""`glassfirm agent ...`."""

from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from glassfirm.base.errors import Invalid, NotFound
from glassfirm.cli import options
from glassfirm.cli.app import commands
from glassfirm.cli.commands import cases
from glassfirm.cli.commands.roles import AgentId, Company, path_of
from glassfirm.cli.display import words
from glassfirm.cli.display.terminal import DONE, brief, err, indented, out
from glassfirm.cli.display.training import show_diff
from glassfirm.cli.options import Json
from glassfirm.cli.session import starting
from glassfirm.cli.session.connection import connect
from glassfirm.cli.session.following import attend, conclude, introduce
from glassfirm.cli.session.signals import asynchronous
from glassfirm.client.api import Api, segment
from glassfirm.library.definitions import Agent
from glassfirm.records.training import BenchmarkRequest, TrainingRequest, Work
from glassfirm.records.views import CompanyView, GoalView
from glassfirm.training.profiles import Edit, Profile, Promotion, Source, Standing

app = commands()
app.add_typer(cases.app, name="case")

Public = Annotated[bool, Option("--public", help="The public agent, whatever company is here.")]
Detach = Annotated[bool, Option("--detach", help="Leave it to the server.")]


@app.command("list")
@asynchronous
async def list_agents(
    company: Company = None, public: Public = False, as_json: Json = False
) -> None:
    """List the agents. In a company, with their scores and their record of real work."""
    async with connect() as api:
        if own := await _company(api, company, public=public):
            found = await api.every(Standing, f"/companies/{own.id}/agents")
        else:
            found = [_unknown(agent) for agent in await api.every(Agent, "/agents")]
    if as_json:
        out.json([each.agent.model_dump() | each.model_dump(exclude={"agent"}) for each in found])
        return
    if not own:
        plain = ((s.agent.id, s.agent.kind, brief(s.agent.description)) for s in found)
        out.table(plain, "AGENT", "KIND", "DESCRIPTION")
        return
    rows = (
        (
            (s.agent.id, "bold" if s.employed else ""),
            s.agent.scope,
            str(s.case_count or "-"),
            str(s.score.score) if s.score else "-",
            _first_pass(s.work),
            words.cost(s.work.usage) if s.work.usage.model_calls else "-",
            brief(s.agent.description, 70),
        )
        for s in found
    )
    out.table(rows, "AGENT", "SCOPE", "CASES", "SCORE", "FIRST PASS", "COST", "DESCRIPTION")


@app.command()
@asynchronous
async def show(
    agent: AgentId,
    company: Company = None,
    public: Public = False,
    file: Annotated[bool, Option("--file", help="Print its agent.md, and nothing else.")] = False,
    as_json: Json = False,
) -> None:
    """Show an agent's definition, where it lives, and its scores."""
    async with connect() as api:
        source = await _source(api, await _company(api, company, public=public), agent)
    if file:
        out.verbatim(source.text)
        return
    _show(source, as_json)
    if not as_json:
        out.say(("\nInstructions", "bold"))
        out.say(indented(source.agent.instructions, 2))


@app.command()
@asynchronous
async def versions(
    agent: AgentId, company: Company = None, public: Public = False, as_json: Json = False
) -> None:
    """Show how a definition has changed, the newest version first."""
    async with connect() as api:
        source = await _source(api, await _company(api, company, public=public), agent)
    if as_json:
        out.json(source.versions)
        return
    scores = source.scores if isinstance(source, Profile) else ()
    for each in source.versions:
        score = next((f"  scored {s.score}" for s in scores if s.version == each.version), "")
        how = f"{each.origin} by {each.by}" if each.by else each.origin
        out.say((each.version, "bold"), f"  {each.at.astimezone():%Y-%m-%d %H:%M}  {how}{score}")
        show_diff(out, each.diff)


@app.command()
@asynchronous
async def edit(
    agent: AgentId,
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="The new agent.md, or - for standard input.")
    ] = None,
    restore: Annotated[str | None, Option(metavar="VERSION", help="Bring a version back.")] = None,
    company: Company = None,
    public: Public = False,
    as_json: Json = False,
) -> None:
    """Check and save a definition. A public agent gets a copy in the company, unless --public."""
    if (file is None) == (restore is None):
        raise Invalid("Give a FILE or --restore. `agent show AGENT --file` prints the present one.")
    text = options.read(file) if file else ""
    async with connect() as api:
        own = None if public else await api.company(company)
        if restore is not None:
            known = {each.version: each.text for each in (await _source(api, own, agent)).versions}
            if restore not in known:
                raise NotFound(f"{agent} has no version {restore}. It has: {', '.join(known)}.")
            text = known[restore]
        path = path_of(own, agent) if own else f"/agents/{segment(agent)}"
        saved = await api.call("PUT", f"{path}/source", options.checked(Edit, text=text))
    _show((Profile if own else Source).model_validate(saved), as_json)


@app.command()
@asynchronous
async def benchmark(
    agent: AgentId,
    company: Company = None,
    detach: Detach = False,
    model: options.Model = None,
    agent_models: options.AgentModels = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    max_seconds: options.MaxSeconds = None,
    as_json: Json = False,
) -> int:
    """Put a role to its cases, through the gate, and score it."""
    request = options.checked(
        BenchmarkRequest,
        budget=options.budget_of(max_tokens, max_cost, max_seconds),
        model=model and options.model_name(model),
        agent_models=options.agent_models_of(agent_models),
    )
    return await _run("benchmark", agent, company, request, detach=detach, as_json=as_json)


@app.command()
@asynchronous
async def train(
    agent: AgentId,
    revisions: Annotated[int, Option(metavar="N", help="How many innovator may try.")] = 2,
    company: Company = None,
    detach: Detach = False,
    model: options.Model = None,
    agent_models: options.AgentModels = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    max_seconds: options.MaxSeconds = None,
    as_json: Json = False,
) -> int:
    """Have innovator revise a role, and keep what scores higher."""
    request = options.checked(
        TrainingRequest,
        revisions=revisions,
        budget=options.budget_of(max_tokens, max_cost, max_seconds),
        model=model and options.model_name(model),
        agent_models=options.agent_models_of(agent_models),
    )
    return await _run("train", agent, company, request, detach=detach, as_json=as_json)


@app.command()
@asynchronous
async def promote(
    agent: AgentId,
    replace: Annotated[
        bool, Option("--replace", help="Take the place of a public agent with this id.")
    ] = False,
    company: Company = None,
    as_json: Json = False,
) -> None:
    """Make a company's role public, if it scores 95 or more."""
    async with connect() as api:
        path = f"{path_of(await api.company(company), agent)}/promote"
        answer = await api.call("POST", path, Promotion(replace=replace), repeatable=False)
    if not as_json:
        out.say(("Promoted. ", "bold green"), "Every company can hire it now.")
    _show(Profile.model_validate(answer), as_json)


async def _run(
    action: str,
    agent: str,
    company: str | None,
    request: BenchmarkRequest,
    *,
    detach: bool,
    as_json: bool,
) -> int:
    screen = err if as_json else out
    async with connect(work=True) as api:
        if detach and not api.link.lasting:
            raise Invalid(starting.NEEDS_SERVER)
        own = await api.company(company)
        await starting.check_agents(api, own.id, list(request.agent_models))
        opened = await api.call(
            "POST", f"{path_of(own, agent)}/{action}", request, repeatable=False
        )
        goal = GoalView.model_validate(opened)
        introduce(api, goal, screen)
        if detach:
            if as_json:
                out.json(goal)
            return DONE
        goal = await attend(api, goal, screen, 0)
        screen.say()
        return await conclude(api, goal, screen, as_json=as_json)


async def _company(api: Api, id: str | None, *, public: bool) -> CompanyView | None:
    """Outside any company there are still the public agents."""
    if id is not None and not public:
        return await api.company(id)
    with suppress(NotFound):
        return None if public else await api.company()
    return None


async def _source(api: Api, company: CompanyView | None, agent: str) -> Source:
    if company:
        return await api.get(Profile, path_of(company, agent))
    return await api.get(Source, f"/agents/{segment(agent)}/source")


def _unknown(agent: Agent) -> Standing:
    return Standing(agent=agent, employed=False, case_count=0, score=None, work=Work())


def _first_pass(work: Work) -> str:
    if not work.tasks:
        return "-"
    return f"{100 * work.first_passes // work.tasks}% of {words.counted(work.tasks, 'task')}"


def _show(source: Source, as_json: bool) -> None:
    agent = source.agent
    if as_json:
        out.json(agent.model_dump() | source.model_dump(exclude={"agent"}))
        return
    out.say((agent.id, "bold"), f"  {agent.description}")
    rows = [
        ("Scope", agent.scope),
        ("File", agent.path),
        ("Version", agent.version),
        ("Tools", ", ".join((*agent.tools, *agent.mcp))),
        ("Skills", ", ".join(agent.skills)),
    ]
    if isinstance(source, Profile):
        work, score = source.work, source.score
        scored = score and f"{score.score}, with {score.model}, in the goal {score.goal_id}"
        rows += [
            ("Cases", str(source.case_count or "")),
            ("Score", scored or "none for this version and these cases" * bool(source.case_count)),
            ("Failed", ", ".join(score.failed) if score else ""),
            ("First pass", _first_pass(work) if work.tasks else ""),
            ("Spend", words.spend(work.usage) if work.usage.model_calls else ""),
        ]
    out.table(((label, "dim"), text) for label, text in rows if text)
