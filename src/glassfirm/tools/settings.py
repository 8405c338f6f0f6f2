"""`tools.toml` in the data folder: the MCP servers, and what `web_fetch` may reach.

It is the admin's file, and is read on every use, so a change needs no restart.
"""

import os
import re
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, Field, model_validator

from glassfirm.base.config_files import read_toml, validated
from glassfirm.base.errors import Invalid
from glassfirm.base.secrets import SHORTEST_SECRET, is_place, named_secrets
from glassfirm.settings import Names

FILE = "tools.toml"

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_KEY_IN_PATH = re.compile(r"[^/]{20,}")
_LONG = 8

Seconds = Annotated[float, Field(gt=0, le=3600)]
ServerName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{0,23}$")]


class _Table(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True
    )


class Web(_Table):
    allow_private: Names = ()
    timeout: Seconds = 30


class McpServer(_Table):
    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    inherit: Names = ("PATH",)
    cwd: Path | None = None
    url: str | None = None
    headers: dict[str, str] = {}
    trusted: bool | tuple[str, ...] = False
    companies: Names | None = None
    timeout: Seconds = 60

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url")
        if self.url and not self.url.lower().startswith(("http://", "https://", "${")):
            raise ValueError("the url should start with http:// or https://")
        return self

    def environment(self) -> dict[str, str]:
        inherited = {name: os.environ[name] for name in self.inherit if name in os.environ}
        return inherited | {name: expand(value) for name, value in self.env.items()}

    def secrets(self) -> list[str]:
        """The values to mask in whatever the server says, the longest first."""
        try:
            address = urlsplit(expand(self.url or ""))
        except ValueError:
            raise Invalid(f"An MCP server's url in {FILE} is not a web address.") from None
        headers = ((name, expand(value)) for name, value in self.headers.items())
        written = " ".join([self.url or "", *self.args, *self.env.values(), *self.headers.values()])
        found = {os.environ.get(name, "") for name in _VARIABLE.findall(written)}
        found |= {address.password or "", *_KEY_IN_PATH.findall(address.path)}
        pairs = [*self.environment().items(), *headers, *parse_qsl(address.query)]
        found |= {*named_secrets(pairs)}
        found |= {value for name, value in pairs if len(value) >= _LONG and name != "PATH"}
        kept = (s for s in found if len(s) >= SHORTEST_SECRET and not is_place(s))
        return sorted(kept, key=len, reverse=True)


class ToolSettings(_Table):
    web: Web = Field(default_factory=Web)
    mcp: dict[ServerName, McpServer] = {}


def load_tool_settings(home: Path) -> ToolSettings:
    path = home / FILE
    return validated(ToolSettings, read_toml(path, missing_ok=True), path)


def expand(text: str) -> str:
    """Replace each `${NAME}` with its value in this process's environment."""

    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise Invalid(f"{FILE} uses the variable {found[1]}. Set it where Glassfirm runs.")
        return os.environ[found[1]]

    return _VARIABLE.sub(value, text)
