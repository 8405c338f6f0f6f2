"""The server's model: trying another, choosing it, and following another worker's choice."""

import asyncio
import logging
import secrets
from contextlib import suppress

from pydantic import SecretStr, ValidationError

from glassfirm.base.atomic import replace_file
from glassfirm.base.errors import Invalid, explain
from glassfirm.base.frozen import Input
from glassfirm.engine.services import Services
from glassfirm.models import Models, ModelTest
from glassfirm.records.goals import Words
from glassfirm.runtime.logs import hide_in_logs
from glassfirm.settings import Settings, ToolMode, save_settings, with_saved_model

log = logging.getLogger(__name__)

_MARK = "model.chosen"
"""A file that changes whenever a model is chosen, for the other workers to notice."""


class ModelChoice(Input):
    model: Words
    base_url: Words | None = None
    api_key: SecretStr | None = None
    tool_mode: ToolMode = "native"


class ServerModel:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._mark = self._read_mark()
        self._following = asyncio.Lock()

    async def test(self, choice: ModelChoice) -> ModelTest:
        """Make one real tool call with this model. Nothing is saved."""
        models = Models(self._settings_with(choice))
        try:
            return await models.probe(choice.model)
        finally:
            await models.aclose()

    async def choose(self, choice: ModelChoice) -> None:
        """Save a model in config.toml, and use it at once: here and in every other worker."""
        settings = self._settings_with(choice)
        Models(settings).check(choice.model)
        changes = dict(choice)
        if not settings.price:
            changes["price"] = None
        await asyncio.to_thread(save_settings, settings.home, **changes)
        self._take_up(settings)
        if settings.database_url:
            self._mark = secrets.token_hex(8)
            replace_file(settings.home / _MARK, self._mark.encode(), mode=0o644)

    async def follow(self) -> None:
        """Take up the model that another worker has chosen, if one has."""
        if not self._services.settings.database_url:
            return
        async with self._following:
            mark = await asyncio.to_thread(self._read_mark)
            if mark == self._mark:
                return
            self._mark = mark
            try:
                self._take_up(await asyncio.to_thread(with_saved_model, self._services.settings))
            except Invalid as error:
                log.error("Could not take up the model that was chosen: %s", error)

    def _settings_with(self, choice: ModelChoice) -> Settings:
        now = self._services.settings
        price = now.price if choice.model == now.model else None
        try:
            return Settings.model_validate(dict(now) | dict(choice) | {"price": price})
        except ValidationError as error:
            raise Invalid(explain(error)) from None

    def _read_mark(self) -> str:
        with suppress(FileNotFoundError):
            return (self._services.settings.home / _MARK).read_text(encoding="utf-8")
        return ""

    def _take_up(self, settings: Settings) -> None:
        """Use these settings from now on. Calls in flight keep the models that they began with."""
        hide_in_logs(settings)
        self._services.settings = settings
        self._services.models.configure(settings)
