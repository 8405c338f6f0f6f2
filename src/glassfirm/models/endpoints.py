"""What a model's name means under the settings: who serves it, where, and with which key."""

import os
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr

from glassfirm.base.errors import Invalid
from glassfirm.settings import CONFIG, NamedModel, Price, Settings, ToolMode

COMPATIBLE = "compatible"
SCRIPTED = "scripted"

KEYS: dict[str, tuple[str, ...]] = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "openai-chat": ("OPENAI_API_KEY",),
    "openai-responses": ("OPENAI_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "alibaba": ("ALIBABA_API_KEY", "DASHSCOPE_API_KEY"),
    "cerebras": ("CEREBRAS_API_KEY",),
    "crusoe": ("CRUSOE_API_KEY",),
    "fireworks": ("FIREWORKS_API_KEY",),
    "groq": ("GROQ_API_KEY",),
    "heroku": ("HEROKU_INFERENCE_KEY",),
    "huggingface": ("HF_TOKEN",),
    "meta": ("META_API_KEY",),
    "mistral": ("MISTRAL_API_KEY",),
    "moonshotai": ("MOONSHOTAI_API_KEY",),
    "nebius": ("NEBIUS_API_KEY",),
    "openrouter": ("OPENROUTER_API_KEY",),
    "ovhcloud": ("OVHCLOUD_API_KEY",),
    "sambanova": ("SAMBANOVA_API_KEY",),
    "together": ("TOGETHER_API_KEY",),
    "vercel": ("VERCEL_AI_GATEWAY_API_KEY", "VERCEL_OIDC_TOKEN"),
    "xai": ("XAI_API_KEY",),
    "zai": ("ZAI_API_KEY",),
    # These find their credentials in their own ways, or need none.
    "azure": (),
    "azure-responses": (),
    "bedrock": (),
    "google-cloud": (),
    "ollama": (),
    "vllm": (),
}
"""Pydantic AI's providers and their key variables, listed here because it takes seconds to load."""

_OWN_API = ("anthropic", "google", "deepseek", "openai-responses")
"""Beside a base URL only these prefixes name a provider: `mistral:7b` is also a local model."""

_MOVED_BY = {
    "anthropic": "ANTHROPIC_BASE_URL",
    "openai": "OPENAI_BASE_URL",
    "google": "GOOGLE_GEMINI_BASE_URL",
}


@dataclass(frozen=True)
class Endpoint:
    name: str
    """The model's name as the person gave it."""
    named: bool
    """Whether the settings have a table `[models.NAME]` for it."""
    provider: str
    model: str
    """The model's name as the provider knows it, or the path of a script."""
    base_url: str | None
    key: SecretStr | None
    """None if no key is needed, and empty if one is needed but missing."""
    key_setting: str
    """Where a person sets the key."""
    tool_mode: ToolMode
    context_window: int | None
    max_output_tokens: int | None
    concurrency: int | None
    price: Price | None
    fallbacks: tuple[str, ...]

    @property
    def listed(self) -> bool:
        """Whether the provider's published price and context window apply."""
        return self.provider in KEYS and self.base_url is None

    def setting(self, field: str) -> str:
        """Where a person changes this field."""
        if self.named:
            return f"{field} under [models.{self.name}] in {CONFIG}"
        if field == "base_url" and self.provider != COMPATIBLE:
            return _MOVED_BY.get(self.provider.partition("-")[0], "the provider's address")
        return f"GLASSFIRM_{field.upper()}"

    def require_key(self) -> None:
        if self.key is None:
            return
        key = self.key.get_secret_value()
        if not key:
            raise Invalid(f"The model {self.name} needs a key. Set {self.key_setting}.")
        if not (key.isascii() and key.isprintable()):
            raise Invalid(f"{self.key_setting} should be one line of ASCII. Copy the key again.")


def resolve(name: str, settings: Settings) -> Endpoint:
    """Find out who serves the model of this name. Raises `Invalid` if nobody does."""
    named = name in settings.models
    spec = settings.models[name] if named else _unnamed(name, settings)
    provider, _, model = spec.model.partition(":")
    provider = provider.lower()
    if provider == SCRIPTED and model:
        model = os.path.abspath(
            Path(settings.home if named else "", os.path.expanduser(model.strip()))
        )
    elif spec.base_url and provider not in _OWN_API:
        plain = provider in ("openai", "openai-chat") and model
        provider, model = COMPATIBLE, model if plain else spec.model
    elif provider not in KEYS or not model:
        raise Invalid(_unknown(spec.model, name if named else None, settings))

    # A provider's usual key goes to that provider alone, never to a base URL from the settings.
    variables = () if spec.base_url else KEYS.get(provider, ())
    variables = (spec.api_key_env,) if spec.api_key_env else variables
    key = spec.api_key if spec.api_key and spec.api_key.get_secret_value() else None
    key_setting = f"api_key under [models.{name}] in {CONFIG}" if named else "GLASSFIRM_API_KEY"
    if key is None and variables:
        key_setting = next((each for each in variables if _variable(each)), variables[0])
        key = SecretStr(_variable(key_setting))
    elif key is None and spec.base_url and provider in _OWN_API:
        key = SecretStr("")
    moved_by = _MOVED_BY.get(provider.partition("-")[0]) if variables else None
    return Endpoint(
        name=name,
        named=named,
        provider=provider,
        model=model,
        base_url=spec.base_url or (moved_by and _variable(moved_by)) or None,
        key=key,
        key_setting=key_setting,
        tool_mode="native" if provider == SCRIPTED else spec.tool_mode,
        context_window=spec.context_window,
        max_output_tokens=spec.max_output_tokens,
        concurrency=spec.concurrency,
        price=spec.price,
        fallbacks=spec.fallbacks,
    )


def _unnamed(name: str, settings: Settings) -> NamedModel:
    """The top-level settings describe the default model and the server at the base URL."""
    if not name.strip():
        raise Invalid("A model's name cannot be blank.")
    prefix = name.partition(":")[0].lower()
    if prefix == SCRIPTED:
        return NamedModel(model=name)
    served = settings.base_url is not None and prefix not in _OWN_API
    default = settings.model in (name, None)
    described = served or (default and settings.base_url is None)
    return NamedModel(
        model=name,
        base_url=settings.base_url if served else None,
        api_key=settings.api_key if served else None,
        tool_mode=settings.tool_mode if described else "native",
        context_window=settings.context_window if described else None,
        max_output_tokens=settings.max_output_tokens,
        price=settings.price if default else None,
        fallbacks=settings.fallbacks,
    )


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _unknown(model: str, table: str | None, settings: Settings) -> str:
    where = f" under [models.{table}] in {CONFIG}" if table else ""
    server = "base_url there" if table else "GLASSFIRM_BASE_URL"
    names = f" The named models are: {', '.join(settings.models)}." if settings.models else ""
    return (
        f"Unknown model {model!r}{where}. Write {'it' if table else 'GLASSFIRM_MODEL or --model'}"
        " as provider:name, with a provider such as anthropic, openai, google or deepseek, or set"
        f" {server} to an OpenAI-compatible server.{names}"
    )
