"""Settings: a flag overrides a variable, which overrides config.toml in the data folder."""

import os
import re
import tempfile
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    StringConstraints,
    ValidationError,
    field_validator,
)
from pydantic_core import from_json
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from glassfirm.base.errors import Invalid

CONFIG = "config.toml"
MODEL_CHOICE = ("model", "base_url", "api_key", "tool_mode", "price")
"""The settings that the control room chooses together."""

_DATABASE = re.compile(r"([^@/?]*@)?(\[[^]@]+\]|[^@/?:,]*)(:\d{1,5})?([/?][^@]*)?")

OFFERS = {
    "anthropic:claude-sonnet-5-6": ("ANTHROPIC_API_KEY",),
    "openai:gpt-6.2-sol": ("OPENAI_API_KEY",),
    "google:gemini-3.8-flash": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "deepseek:deepseek-v4-pro": ("DEEPSEEK_API_KEY",),
}
"""The model to suggest for each provider, and the variables that may hold its key."""

NO_MODEL = "\n".join(
    [
        "No model is set. Name one, with its provider's key:",
        *(f"  export GLASSFIRM_MODEL={model} {keys[0]}=..." for model, keys in OFFERS.items()),
        "or use any OpenAI-compatible server (add GLASSFIRM_API_KEY if it needs a key):",
        "  export GLASSFIRM_MODEL=NAME GLASSFIRM_BASE_URL=http://localhost:11434/v1",
        f'To keep the choice, put model = "..." in {CONFIG} in the data folder.',
        "`glassfirm demo` needs no model.",
    ]
)


def _web_address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be an address that starts with http:// or https://")
    if "@" in parts.netloc:
        raise ValueError("should hold no user or password; keys and tokens have their own setting")
    return parts.geturl().rstrip("/")


def _postgresql(secret: SecretStr) -> SecretStr:
    """No message here may quote the URL, and none that passes may be misread and quoted later."""
    scheme, _, rest = secret.get_secret_value().strip().partition("://")
    if scheme.lower() not in ("postgresql", "postgres", "postgresql+psycopg"):
        raise ValueError("should start with postgresql://. Leave it unset to use SQLite")
    if not _DATABASE.fullmatch(rest):
        raise ValueError(
            "should be postgresql://USER:PASSWORD@HOST:PORT/NAME. "
            "In a password, write @ as %40, / as %2F, ? as %3F and % as %25"
        )
    return SecretStr(f"postgresql://{rest}")


def _header_safe(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("should be one line of ASCII characters; copy it again")
    return SecretStr(text)


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _names(value: object) -> object:
    if isinstance(value, str):
        listed = value.lstrip().startswith("[")
        return from_json(value) if listed else [name for name in value.split(",") if name.strip()]
    return value


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_names)]
Address = Annotated[str, AfterValidator(_web_address)]
Key = Annotated[SecretStr, AfterValidator(_header_safe)]
Count = Annotated[int, Field(gt=0)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]
ToolMode = Annotated[Literal["native", "schema"], BeforeValidator(_lower)]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(_lower)]
SandboxChoice = Annotated[Literal["auto", "bubblewrap", "nono", "none"], BeforeValidator(_lower)]
Argument = Annotated[str, Field(pattern=r"^[^\x00]*$")]
ToolKind = Annotated[
    Literal[
        "read",
        "search",
        "edit",
        "move",
        "delete",
        "execute",
        "fetch",
        "think",
        "switch_mode",
        "other",
    ],
    BeforeValidator(_lower),
]


class Price(BaseModel):
    """USD per million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: Dollars
    output: Dollars
    cached: Dollars | None = None
    """For input read from the provider's cache; the price of input if left out."""


class NamedModel(BaseModel):
    """A `[models.NAME]` table. It inherits nothing from the top level."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: Name
    base_url: Address | None = None
    api_key: Key | None = None
    api_key_env: Name | None = None
    tool_mode: ToolMode = "native"
    context_window: Count | None = None
    max_output_tokens: Count | None = None
    concurrency: Count | None = None
    price: Price | None = None
    fallbacks: Names = ()


class OutsideAgent(BaseModel):
    """An `[outside.NAME]` table: a program that speaks the Agent Client Protocol."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    command: Name
    args: tuple[Argument, ...] = ()
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], Argument] = {}
    model: Name
    login: Name | None = None
    mode: Name | None = None
    trusted: bool | tuple[ToolKind, ...] = False
    network: bool = False
    mounts: Names = ()
    timeout: Annotated[float, Field(gt=0, le=86400)] = 900


class Settings(BaseSettings):
    """Holds what it is given and the defaults; `load_settings` reads the variables and the file."""

    model_config = SettingsConfigDict(
        env_prefix="GLASSFIRM_",
        enable_decoding=False,
        frozen=True,
        extra="forbid",
        hide_input_in_errors=True,
    )

    home: Path = Field(default_factory=lambda: user_data_path("glassfirm", appauthor=False))
    database_url: Annotated[SecretStr, AfterValidator(_postgresql)] | None = None
    token: Key | None = None
    url: Address | None = None
    allowed_hosts: Names = ()
    sandbox: SandboxChoice = "auto"

    work: bool = True
    worker_timeout: Annotated[float, Field(ge=4, le=3600)] = 15
    drain_timeout: Annotated[float, Field(ge=0, le=86400)] = 30
    log_format: Annotated[Literal["text", "json"], BeforeValidator(_lower)] = "text"
    log_level: LogLevel = "info"
    otlp_endpoint: Address | None = None

    model: Name | None = None
    base_url: Address | None = None
    api_key: Key | None = None
    tool_mode: ToolMode = "native"
    context_window: Count | None = None
    max_output_tokens: Count | None = None
    price: Price | None = None
    fallbacks: Names = ()
    models: dict[str, NamedModel] = {}
    agent_models: dict[str, Name] = {}
    outside: dict[str, OutsideAgent] = {}

    model_idle_timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 300
    model_retries: Annotated[int, Field(ge=0, le=100)] = 6
    max_model_calls: Count = 16

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], *_: Any, **sources: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return (sources["init_settings"],)

    @field_validator("home")
    @classmethod
    def _folder(cls, home: Path) -> Path:
        home = Path(os.path.abspath(os.path.expanduser(home)))
        if os.path.isfile(home):
            raise ValueError(f"should be a folder, but {home} is a file")
        return home

    @field_validator("price", "models", "agent_models", "outside", mode="before")
    @classmethod
    def _table(cls, value: object) -> object:
        """A variable gives a table as JSON."""
        return from_json(value) if isinstance(value, str) else value


def load_settings(**overrides: Any) -> Settings:
    """The settings in force. An override that is None or blank counts as not given."""
    flags = _given(overrides)
    variables = _given(EnvSettingsSource(Settings)())
    above = variables | flags
    origins = {key: f"GLASSFIRM_{key.upper()}" for key in variables}
    origins |= {key: f"--{key.replace('_', '-')}" for key in flags}
    chosen = _validated(above, origins)

    path = chosen.home / CONFIG
    written = _given(_parsed(_read(path), path))
    stored = _stored(written, path)
    # A key was given for one server and a price for one model: neither passes to another.
    if stored.base_url and chosen.base_url not in (None, stored.base_url):
        written.pop("api_key", None)
    if stored.model and chosen.model not in (None, stored.model):
        written.pop("price", None)
    return Settings(**(written | above))


def with_saved_model(settings: Settings) -> Settings:
    """These settings with the model that config.toml names, whatever the variables say."""
    path = settings.home / CONFIG
    stored = _stored(_given(_parsed(_read(path), path)), path)
    return settings.model_copy(update={key: getattr(stored, key) for key in MODEL_CHOICE})


def save_settings(home: Path, **changes: Any) -> None:
    """Change config.toml and keep the rest of it as it is. None removes a setting."""
    import tomlkit

    path = home / CONFIG
    text = _read(path)
    _parsed(text, path)
    document = tomlkit.parse(text)
    for key, value in changes.items():
        if value is None:
            document.pop(key, None)
        else:
            document[key] = _plain(value)
    _stored(_given(document.unwrap()), path)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        target = path.resolve()
        # A temporary file has mode 0600 from the start, and a crash leaves the old one whole.
        with tempfile.NamedTemporaryFile(dir=target.parent, prefix=".config", delete=False) as new:
            new.write(document.as_string().encode())
            new.flush()
            os.fsync(new.fileno())
        os.replace(new.name, target)
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}.") from None


def offered_models() -> list[str]:
    """A model for each provider whose usual key variable is set."""
    return [
        model
        for model, variables in OFFERS.items()
        if any(os.environ.get(variable, "").strip() for variable in variables)
    ]


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None and str(value).strip()}


def _plain(value: Any) -> Any:
    match value:
        case SecretStr():
            return value.get_secret_value()
        case BaseModel():
            return _plain(value.model_dump(exclude_defaults=True))
        case Mapping():
            return {key: _plain(inner) for key, inner in value.items()}
    return value


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise Invalid(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from None


def _parsed(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Invalid(f"{path} is not valid TOML: {error}.") from None


def _stored(values: Mapping[str, Any], path: Path) -> Settings:
    if "home" in values:
        raise Invalid(f"{path}: home cannot be set from inside the folder. Use GLASSFIRM_HOME.")
    return _validated(values, {key: f"{path}: {key}" for key in values})


def _validated(values: Mapping[str, Any], origins: Mapping[str, str]) -> Settings:
    # Unknown keys are refused first: BaseSettings would take `_env_file` and the like as options.
    problems = [
        f"{origins[key]}: {_unknown(key, Settings)}"
        for key in values
        if key not in Settings.model_fields
    ]
    if not problems:
        try:
            return Settings(**values)
        except ValidationError as error:
            for problem in error.errors():
                key, *rest = map(str, problem["loc"])
                words = problem["msg"].removeprefix("Value error, ")
                if problem["type"] == "extra_forbidden":
                    priced = [key, *rest][-2] == "price"
                    table = OutsideAgent if key == "outside" else NamedModel
                    words = _unknown(rest[-1], Price if priced else table)
                problems.append(f"{'.'.join([origins.get(key, key), *rest])}: {words}")
    raise Invalid("\n".join(problems))


def _unknown(key: str, table: type[BaseModel]) -> str:
    close = get_close_matches(key.lower().removeprefix("glassfirm_"), table.model_fields, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(table.model_fields)}."
    return f"there is no such setting. {hint}"
