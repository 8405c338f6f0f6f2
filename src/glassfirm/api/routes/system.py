"""The server itself: its health, its model and its doctor."""

import asyncio
from importlib.metadata import version

from fastapi import APIRouter
from pydantic import SecretStr, ValidationError

from glassfirm.api.access import Admin, Caller, Me
from glassfirm.base.errors import Invalid, explain
from glassfirm.base.frozen import Input, Record
from glassfirm.models import Models, ModelTest
from glassfirm.records.goals import Words
from glassfirm.runtime.doctor import Finding, examine
from glassfirm.settings import Settings, ToolMode, offered_models, save_settings

router = APIRouter(tags=["system"])


class Health(Record):
    status: str = "ok"
    version: str


class ModelChoice(Input):
    model: Words
    base_url: Words | None = None
    api_key: SecretStr | None = None
    tool_mode: ToolMode = "native"


class ServerView(Record):
    model: str | None
    base_url: str | None
    """Shown to the admin alone."""
    tool_mode: ToolMode
    named_models: tuple[str, ...]
    offered_models: tuple[str, ...]
    """Of the providers whose key the server has."""
    sandbox: str | None
    working: bool
    """False while it only answers questions, or is about to end."""


@router.get("/health")
async def health() -> Health:
    return Health(version=version("glassfirm"))


@router.get("/server")
async def get_server(me: Me) -> ServerView:
    services = me.engine.services
    settings = services.settings
    return ServerView(
        model=settings.model,
        base_url=settings.base_url if me.admin else None,
        tool_mode=settings.tool_mode,
        named_models=tuple(settings.models),
        offered_models=tuple(offered_models()) if me.admin else (),
        sandbox=services.sandbox.name,
        working=not services.draining,
    )


@router.post("/server/model/test")
async def test_model(choice: ModelChoice, me: Admin) -> ModelTest:
    """One real tool call. Nothing is saved."""
    models = Models(_with(me, choice))
    try:
        return await models.probe(choice.model)
    finally:
        await models.aclose()


@router.put("/server/model")
async def set_model(choice: ModelChoice, me: Admin) -> ServerView:
    """Saved in config.toml, and in force at once."""
    settings = _with(me, choice)
    Models(settings).check(choice.model)
    changes = dict(choice) | ({} if settings.price else {"price": None})
    await asyncio.to_thread(save_settings, settings.home, **changes)
    me.engine.reconfigure(settings)
    return await get_server(me)


@router.post("/doctor")
async def doctor(me: Admin) -> list[Finding]:
    """It makes one real call to each model."""
    return [finding async for finding in examine(me.engine.services)]


def _with(me: Caller, choice: ModelChoice) -> Settings:
    now = me.engine.services.settings
    price = now.price if choice.model == now.model else None
    try:
        return Settings.model_validate(dict(now) | dict(choice) | {"price": price})
    except ValidationError as error:
        raise Invalid(explain(error)) from None
