"""Templates: graphs in files, with a word on when to use them."""

import json
from functools import lru_cache
from pathlib import Path

import yaml

from glassfirm.base.errors import Invalid
from glassfirm.base.frozen import Record
from glassfirm.graph.rules import validate
from glassfirm.graph.shape import OrgGraph, WorkGraph
from glassfirm.library.sources import known_keys

SUFFIXES = (".json", ".yaml", ".yml")


class Template(Record):
    id: str
    label: str
    when_to_use: str = ""
    path: str


class OrgTemplate(Template):
    graph: OrgGraph


class WorkTemplate(Template):
    graph: WorkGraph


def template_id(path: Path) -> str:
    return path.stem.lower()


@lru_cache(maxsize=128)
def parse_org_template(path: Path, text: str) -> OrgTemplate:
    template = OrgTemplate.model_validate(_fields(path, text))
    validate(template.graph)
    return template


@lru_cache(maxsize=128)
def parse_work_template(path: Path, text: str) -> WorkTemplate:
    template = WorkTemplate.model_validate(_fields(path, text))
    validate(template.graph)
    return template


def _fields(path: Path, text: str) -> dict[str, object]:
    try:
        data = json.loads(text) if path.suffix.lower() == ".json" else yaml.safe_load(text)
    except json.JSONDecodeError as error:
        raise Invalid(f"Bad JSON at line {error.lineno}: {error.msg}.") from error
    fields = known_keys(data, ("label", "whenToUse", "nodes", "edges"))
    graph = {key: fields.pop(key) for key in ("nodes", "edges") if key in fields}
    # The file's name is the id, so that a copy of a template is a new one without an edit.
    id = template_id(path)
    return {"label": id, **fields, "id": id, "graph": graph, "path": str(path)}
