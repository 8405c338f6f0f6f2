"""What an agent's file grants it beyond the built-in tools: skills, and MCP servers' tools."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict

from glassfirm.base.errors import Invalid
from glassfirm.base.frozen import Record
from glassfirm.library.lookup import Agent
from glassfirm.library.skills import Skill, find_skill, gather
from glassfirm.models.types import compact
from glassfirm.records.transcript import ToolSpec
from glassfirm.tools.mcp.names import SEPARATOR, tool_name
from glassfirm.tools.settings import FILE, load_tool_settings
from glassfirm.tools.tool import Result, Tool

if TYPE_CHECKING:
    from glassfirm.tools.mcp.connection import Connection

MAX_TOOLS = 100
"""Several providers refuse a request with more than 128."""


class Arguments(Record):
    """The arguments of an MCP tool. Any are taken here, since the server checks them."""

    model_config = ConfigDict(extra="allow")


@dataclass
class Extensions:
    """One attempt's skills and MCP tools.

    What cannot be had goes into `problems`, and the attempt goes on without it.
    """

    agent: Agent
    home: Path
    """The data folder."""
    company_home: Path
    permit: Callable[[str, str, str], Awaitable[None]]
    """Asks the person about a call, given its id, the tool's name and the arguments."""
    skills: list[Skill] = field(default_factory=list)
    skills_folder: Path | None = None
    problems: list[str] = field(default_factory=list)
    _connections: dict[str, "Connection"] = field(default_factory=dict)

    async def discover(self) -> list[ToolSpec]:
        """Ask the granted servers for their tools, all at once."""
        servers = dict.fromkeys(granted.partition("/")[0] for granted in self.agent.mcp)
        async with asyncio.TaskGroup() as group:
            listings = [group.create_task(self._list(server)) for server in servers]
        specs = [spec for listing in listings for spec in listing.result()]
        if len(specs) > MAX_TOOLS:
            self.problems.append(
                f"Only {MAX_TOOLS} of {len(specs)} MCP tools are offered. Grant fewer: server/tool."
            )
        return specs[:MAX_TOOLS]

    def tools(self, specs: Sequence[ToolSpec]) -> list[Tool[Any]]:
        """Make tools from the specs alone, so that an attempt resumes while a server is down."""
        return [self._tool(spec) for spec in specs if self._granted(spec.name)]

    def _granted(self, name: str) -> bool:
        for server, _, tool in (granted.partition("/") for granted in self.agent.mcp):
            if tool and name == tool_name(server, tool):
                return True
            if not tool and name.startswith(server + SEPARATOR):
                return True
        return False

    async def _list(self, server: str) -> list[ToolSpec]:
        try:
            specs = await (await self._connection(server)).specs()
        except Invalid as error:
            self.problems.append(str(error))
            return []
        for named, _, tool in (granted.partition("/") for granted in self.agent.mcp):
            if named == server and tool and tool not in specs:
                self.problems.append(f"The MCP server {server} has no tool {tool}.")
        granted = {name: s for name, s in specs.items() if self._granted(tool_name(server, name))}
        self.problems += [
            f"The tool {tool_name(server, name)} is left out: its schema is broken or too large."
            for name, spec in granted.items()
            if spec is None
        ]
        return [spec for spec in granted.values() if spec]

    def _tool(self, spec: ToolSpec) -> Tool[Arguments]:
        server = spec.name.partition(SEPARATOR)[0]

        async def permit(call: Arguments, call_id: str) -> None:
            trusted = (await self._connection(server)).server.trusted
            if trusted is True or spec.name in (tool_name(server, t) for t in trusted or ()):
                return
            await self.permit(call_id, spec.name, compact(call.model_extra))

        async def run(call: Arguments) -> Result:
            return await self._connections[server].call(spec.name, call.model_extra or {})

        # A server's own word that a tool only reads is a hint, so each counts as one that writes.
        return Tool(
            spec.name,
            spec.description,
            Arguments,
            run,
            writes=True,
            permit=permit,
            parameters=spec.parameters,
        )

    async def _connection(self, name: str) -> "Connection":
        """Reads `tools.toml` each time, so that trust or a server can be withdrawn at once."""
        home, company_id = self.home, self.company_home.name
        server = (await asyncio.to_thread(load_tool_settings, home)).mcp.get(name)
        if not server or (server.companies is not None and company_id not in server.companies):
            raise Invalid(f"This company has no MCP server {name}. The admin adds it to {FILE}.")
        known = self._connections.get(name)
        if known and known.server == server:
            return known
        if known:
            await known.close(at_once=False)
        try:
            await asyncio.to_thread(importlib.import_module, "glassfirm.tools.mcp.connection")
        except ModuleNotFoundError:
            raise Invalid(
                "MCP servers need the extra `mcp`: pip install '.[mcp]' in Glassfirm's folder."
            ) from None
        from glassfirm.tools.mcp.connection import Connection

        self._connections[name] = Connection(name, server, home)
        return self._connections[name]

    def load_skills(self) -> None:
        own = self.company_home
        for name in self.agent.skills:
            try:
                self.skills.append(find_skill(name, (own, self.home)))
            except Invalid as error:
                self.problems.append(str(error))
        try:
            self.skills_folder = gather(self.skills, own / "cache/skills") if self.skills else None
        except OSError as error:
            self.skills = []
            self.problems.append(f"The skills cannot be read: {error}.")

    async def close(self, *, at_once: bool) -> None:
        await asyncio.gather(*(each.close(at_once=at_once) for each in self._connections.values()))
