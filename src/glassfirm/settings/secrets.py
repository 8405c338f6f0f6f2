"""The secrets of this process itself: those in its settings, and those in its environment."""

import os
from collections.abc import Iterator
from urllib.parse import parse_qs, unquote, urlsplit

from glassfirm.base.secrets import secrets_in_variables
from glassfirm.settings.schema import Settings

_SHORTEST_REAL_KEY = 16
"""A local model's server takes any word for a key, and such a word may stand in any file."""


def configured_secrets(settings: Settings) -> Iterator[str]:
    """The token, the models' keys and the database's password, however weak."""
    models = settings.models.values()
    keys = [settings.token, settings.api_key, *(model.api_key for model in models)]
    yield from (key.get_secret_value() for key in keys if key)
    yield from (os.environ.get(model.api_key_env or "", "").strip() for model in models)
    if settings.database_url:
        url = urlsplit(settings.database_url.get_secret_value().replace("#", "%23"))
        yield from (url.password or "", unquote(url.password or ""))
        yield from parse_qs(url.query).get("password", ())


def server_secrets(settings: Settings) -> list[str]:
    """Those that can be masked in any text without garbling it."""
    keys = [key for key in configured_secrets(settings) if len(key) >= _SHORTEST_REAL_KEY]
    return [*keys, *secrets_in_variables(os.environ)]
