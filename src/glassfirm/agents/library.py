"""The library: which file an agent's or a template's id means.

Files are read on every call, so that a new one is offered without a restart. Only the parsing is
cached, by content. An id is matched against a folder's listing and never joined to a path, so no
id leads out of its folder.
"""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from glassfirm.agents.definitions import TOOL_NAMES, Agent, Definition, Scope, parse_definition
from glassfirm.agents.sources import MAX_BYTES, blaming, entries, only, read
from glassfirm.agents.templates import (
    SUFFIXES,
    OrgTemplate,
    WorkTemplate,
    parse_org_template,
    parse_work_template,
    template_id,
)
from glassfirm.errors import Invalid, NotFound
from glassfirm.graph.rules import role_name_problem
from glassfirm.graph.shape import Graph, OrgGraph, WorkGraph

__all__ = ["SHIPPED", "TOOL_NAMES", "Agent", "Library", "OrgTemplate", "WorkTemplate"]

SHIPPED = Path(__file__).parent.parent / "library"
BASE = "base"


@dataclass(frozen=True)
class _Source:
    id: str
    path: Path
    scope: Scope


class Library:
    def __init__(self, home: Path, company_id: str | None = None) -> None:
        self._roots = (home, SHIPPED)
        self._folders: dict[Path, Scope] = {root / "agents": "public" for root in self._roots}
        self._company: Path | None = None
        if company_id is not None:
            if company_id in ("", ".", "..") or set(company_id) & set("/\\\0"):
                raise Invalid(f"{company_id!r} is not a company's id.")
            self._company = home / "companies" / company_id / "agents"
            self._folders = {self._company: "company", **self._folders}

    def find(self, id: str) -> Agent | None:
        source = self._source(id)
        if source is None:
            return None
        with blaming(source.path):
            return self._resolve(source).agent(source.id, source.scope, source.path)

    def agent(self, id: str) -> Agent:
        if agent := self.find(id):
            return agent
        raise NotFound(f"There is no agent {id!r}. `glassfirm agent list` shows those that exist.")

    def role(self, id: str) -> Agent:
        """The role's definition, or `base` standing in until it has one."""
        if agent := self.find(id):
            return agent
        _require_role_name(id)
        return self.agent(BASE).model_copy(update={"id": id, "name": id, "scope": "company"})

    def agents(self) -> list[Agent]:
        return [agent for id in self._agent_ids() if (agent := self.find(id))]

    def roles(self) -> list[Agent]:
        """The agents for hire."""
        ids = (id for id in self._agent_ids() if role_name_problem(id) is None)
        return [agent for id in ids if (agent := self.find(id))]

    def org_template(self, id: str) -> OrgTemplate:
        path = self._template_path("org", id)
        with blaming(path):
            template = parse_org_template(path, read(path))
            self.check_references(template.graph)
        return template

    def work_template(self, id: str) -> WorkTemplate:
        path = self._template_path("work", id)
        with blaming(path):
            template = parse_work_template(path, read(path))
            self.check_references(template.graph)
        return template

    def org_templates(self) -> list[OrgTemplate]:
        return [self.org_template(id) for id in self._template_paths("org")]

    def work_templates(self) -> list[WorkTemplate]:
        return [self.work_template(id) for id in self._template_paths("work")]

    def check_references(self, graph: Graph) -> None:
        """Refuse a graph that names an unknown agent or work template. Roles may be new."""
        if isinstance(graph, OrgGraph):
            for pinned in (node.work_graph for node in graph.nodes):
                if isinstance(pinned, WorkGraph):
                    self.check_references(pinned)
                elif pinned:
                    self.work_template(pinned)
            return
        for node in graph.nodes:
            # The rules know the infrastructure agents by their exact ids.
            if node.agent and not (node.agent == node.agent.lower() and self.find(node.agent)):
                raise Invalid(
                    f"The step {node.step} names the unknown agent {node.agent!r}. "
                    f"The agents are {', '.join(self._agent_ids())}."
                )

    def verify(self) -> None:
        """Load everything, so that a broken file is found before any spending."""
        self.agents()
        self.work_templates()
        self.org_templates()

    def save_role(self, id: str, description: str, instructions: str) -> Agent:
        """Write the company's own definition of a role.

        A new role inherits `base`. One that exists keeps its settings, so that new instructions
        never turn a validator into a builder.
        """
        if self._company is None:
            raise Invalid(f"Name the company that {id} is saved for.")
        _require_role_name(id)
        if not description.strip() or not instructions.strip():
            raise Invalid("A role needs both a description and instructions.")
        path, settings = self._company / id / "agent.md", Definition(inherits=BASE)
        if source := self._source(id):
            settings = _parse(source)
            path = source.path if source.scope == "company" else path
        written = Definition(description=_text(description), instructions=_text(instructions))
        content = written.filled_from(settings).text().encode()
        if len(content) > MAX_BYTES:
            raise Invalid(f"The definition of {id} is over {MAX_BYTES:,} bytes. Shorten it.")
        _replace(path, content)
        return self.agent(id)

    def _agent_ids(self) -> list[str]:
        found = (path for folder in self._folders for path in entries(folder, _agent_files))
        return sorted({path.name.lower() for path in found})

    def _source(self, id: str, below: _Source | None = None) -> _Source | None:
        """The first definition of an id, or the one that `below` replaces."""
        id, folders = id.lower(), list(self._folders)
        start = folders.index(below.path.parent.parent) + 1 if below else 0
        for folder in folders[start:]:
            named = entries(folder, lambda path: path.name.lower() == id)
            if files := [file for path in named for file in _agent_files(path)]:
                return _Source(id, only(files), self._folders[folder])
        return None

    def _resolve(self, source: _Source, heirs: Collection[_Source] = ()) -> Definition:
        """A definition with what it leaves open filled in."""
        with blaming(source.path):
            if source in heirs:
                circle = " -> ".join(step.id for step in (*heirs, source))
                raise Invalid(f"It inherits from itself: {circle}.")
            own, heirs = _parse(source), (*heirs, source)
            for template in own.work_graphs or ():
                self._template_path("work", template)
            replaced = self._source(source.id, below=source)
            if own.inherits:
                parent = replaced if own.inherits == source.id else self._source(own.inherits)
                if parent is None:
                    raise Invalid(f"It inherits {own.inherits!r}, but there is no such agent.")
                return own.inheriting(self._resolve(parent, heirs))
            if replaced:
                return own.filled_from(self._resolve(replaced, heirs))
            if own.tools is None:
                return own.model_copy(update={"tools": self.agent(BASE).tools})
            return own

    def _template_paths(self, level: str) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for root in self._roots:
            here: dict[str, list[Path]] = {}
            for path in entries(root / f"{level}-graphs", _is_template):
                here.setdefault(template_id(path), []).append(path)
            found = here | found
        return dict(sorted(found.items()))

    def _template_path(self, level: str, id: str) -> Path:
        paths = self._template_paths(level)
        if id.lower() not in paths:
            raise Invalid(f"There is no {level} template {id!r}. Use one of {', '.join(paths)}.")
        return only(paths[id.lower()])


def _agent_files(folder: Path) -> list[Path]:
    return entries(folder, lambda path: path.name.lower() == "agent.md" and path.is_file())


def _is_template(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and path.is_file()


def _parse(source: _Source) -> Definition:
    with blaming(source.path):
        return parse_definition(read(source.path))


def _require_role_name(id: str) -> None:
    if problem := role_name_problem(id):
        raise Invalid(problem)


def _text(written: str) -> str:
    """A model can write half of a surrogate pair, which no file can hold."""
    return written.encode(errors="replace").decode()


def _replace(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, also after a crash."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
    os.replace(draft.name, path)
