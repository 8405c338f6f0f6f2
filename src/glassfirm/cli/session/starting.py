"""What `run` settles before a goal exists: its model, its folder and its company."""

import asyncio
import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from glassfirm.base.errors import Invalid, Refused
from glassfirm.cli.display.terminal import Screen, err
from glassfirm.cli.options import SCRIPTED, checked, model_name
from glassfirm.cli.session import keyboard
from glassfirm.cli.session.following import stop
from glassfirm.cli.session.signals import absorb_interruption
from glassfirm.client.api import Api, resolved
from glassfirm.client.errors import Lost
from glassfirm.graph.shape import OrgGraph
from glassfirm.records.companies import CompanyRequest
from glassfirm.records.goals import GoalRequest, InputFile
from glassfirm.records.views import CompanyView, GoalView

NEEDS_SERVER = (
    "--detach needs a server that outlasts this command. "
    "Start one with `glassfirm serve`, or set GLASSFIRM_URL."
)
NO_SANDBOX = (
    "No sandbox works here, so every command needs your approval and then runs with your rights. "
    "Installing bubblewrap ends that; `glassfirm doctor` has the details."
)


def folder_for(api: Api, given: Path | None) -> str | None:
    """As the server names it. A remote server gets a folder only if one was asked for."""
    if api.link.remote and (given is None or given.is_absolute()):
        return str(resolved(given) if os.path.isdir(given) else given) if given else None
    folder = resolved(given or Path())
    if not os.path.isdir(folder):
        raise Invalid(f"--dir: {folder} is not a folder. Create it first.")
    return str(folder)


def refuse_early(api: Api, screen: Screen) -> None:
    """Starting a server takes seconds, which someone with no model should not have to wait."""
    from glassfirm.settings import offered_models

    offered = offered_models()
    if api.link.alone and not (api.link.settings.model or (offered and screen.attended)):
        raise _no_model(api, offered)


async def choose_model(api: Api, screen: Screen, server: dict[str, Any]) -> str | None:
    """The model to put on a goal that names none. None leaves it to the server's settings."""
    link, mine = api.link, api.link.settings.model
    if mine and not (link.own or link.remote):
        # The data folder's owner was started with settings of its own.
        same_address = link.settings.base_url == server["baseUrl"]
        if mine.lower().startswith(SCRIPTED) or (same_address and mine != server["model"]):
            return model_name(mine)
        if not same_address:
            other = f"The Glassfirm at {link.url} was started with other model settings"
            if not server["model"]:
                raise Invalid(f"{other}, and has no model. Start it again with these.")
            err.say((f"{other}, and those apply.", "yellow"))
    await require_model(api, screen, server)
    return None


async def require_model(api: Api, screen: Screen, server: dict[str, Any]) -> None:
    """With only a provider's key, offer its model."""
    if server["model"]:
        return
    for model in server["offeredModels"] if screen.attended else ():
        screen.say(f"No model is set, but there is a key for {model}. Use it, and save the choice?")
        with suppress(EOFError):
            if await keyboard.choose(screen, {"y": "yes", "n": "no"}) == "y":
                server |= await api.call("PUT", "/server/model", {"model": model})
                return
    raise _no_model(api, server["offeredModels"])


def _no_model(api: Api, offered: Sequence[str]) -> Invalid:
    from glassfirm.settings import NO_MODEL

    lines = [NO_MODEL, *["Set it where the server runs."] * api.link.remote]
    lines += [
        f"With the key you have, this is enough: export GLASSFIRM_MODEL={model}"
        for model in offered[:1]
    ]
    return Invalid("\n".join(lines))


async def template_graph(api: Api, name: str) -> OrgGraph:
    known = {template["id"]: template for template in await api.call("GET", "/org-templates")}
    if name.lower() not in known:
        raise Invalid(f"--org: there is no template {name!r}. There are: {', '.join(known)}.")
    return OrgGraph.model_validate(known[name.lower()]["graph"])


async def check_names(api: Api, company: CompanyView | None, request: GoalRequest) -> None:
    if request.org:
        await template_graph(api, request.org)
    await check_agents(api, company.id if company else None, list(request.agent_models))
    if company is None and api.link.own:
        # The goal would be refused for the same reasons, but only after its company was made.
        services = api.link.own.engine.services
        await services.models_of(request.model, request.agent_models)
        if request.budget.cost_usd:
            await services.require_prices(request.model, request.agent_models)


async def check_agents(api: Api, company_id: str | None, agents: list[str]) -> None:
    """A misspelt agent would silently keep its model. A role may yet be invented, though."""
    for agent in agents:
        if not agent.startswith("org-"):
            known = await api.call("GET", "/agents", companyId=company_id)
            if agent not in (each["id"] for each in known):
                raise Invalid(
                    f"--agent-model: there is no agent {agent!r}. See `glassfirm agent list`."
                )


async def company_of(api: Api, folder: str | None) -> CompanyView | None:
    found = await api.every(CompanyView, "/companies", dir=folder) if folder else []
    return found[0] if found else None


async def found_company(api: Api, folder: str | None, request: GoalRequest) -> CompanyView:
    """It is planned as part of its first goal: after the person's checks, and within the budget."""
    name = (Path(folder).name.strip() if folder else request.title.split("\n")[0][:60]) or "company"
    id = None
    if folder:  # two runs that start together in one folder must not found two companies
        slug = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:40].strip("-") or "company"
        id = f"{slug}-{hashlib.sha256(folder.encode()).hexdigest()[:6]}"
    new = checked(
        CompanyRequest,
        id=id,
        name=name[:200],
        goal=request.title,
        dir=folder,
        plan=False,
        org=request.org,
    )
    try:
        return await api.post(CompanyView, "/companies", new)
    except Refused:
        return await api.company(id)


async def attach(api: Api, company: CompanyView, files: Mapping[str, bytes]) -> list[InputFile]:
    path = f"/companies/{company.id}/inputs"
    return [
        InputFile.model_validate(await api.call("POST", path, content, name=name))
        for name, content in files.items()
    ]


async def create_goal(api: Api, company: CompanyView, request: GoalRequest) -> GoalView:
    """An interruption at this moment must not leave a goal running that nobody was told of."""
    creating = asyncio.ensure_future(_create_once(api, company, request))
    try:
        return await asyncio.shield(creating)
    except asyncio.CancelledError:
        absorb_interruption()
        return await stop(api, (await creating).id)


async def _create_once(api: Api, company: CompanyView, request: GoalRequest) -> GoalView:
    path = f"/companies/{company.id}/goals"
    earlier = {goal.id for goal in await api.every(GoalView, path, limit=20)}
    try:
        return GoalView.model_validate(await api.call("POST", path, request, repeatable=False))
    except Lost:
        for goal in await api.every(GoalView, path, limit=20, withTasks=True):
            if goal.id not in earlier and goal.title == request.title:
                return goal
        return GoalView.model_validate(await api.call("POST", path, request, repeatable=False))
