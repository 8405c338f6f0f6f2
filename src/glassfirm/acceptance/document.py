"""`acceptance.md`, rendered from the items, and the difference between two revisions."""

from collections.abc import Iterator, Mapping
from difflib import unified_diff
from textwrap import indent

from glassfirm.records.items import Acceptance, Item
from glassfirm.state.task import TaskState

NAME = "acceptance.md"


def artifacts(task: TaskState) -> Mapping[str, str]:
    """All of a task's documents."""
    if task.acceptance is None:
        return task.artifacts
    return {**task.artifacts, NAME: render(task.acceptance, task.on_base)}


def render(acceptance: Acceptance, on_base: Mapping[str, str] | None = None) -> str:
    parts = ["# Acceptance"]
    for item in acceptance.items:
        parts += _item(item)
        if on_base and item.id in on_base:
            parts += ["Before any work, it printed:", _code(on_base[item.id])]
    if acceptance.setup:
        parts += ["## Setup", _code("\n".join(acceptance.setup))]
    for file in acceptance.files:
        parts += [f"## $CHECKS/{file.path}", _code(file.content)]
    return "\n\n".join(parts) + "\n"


def revision_diff(before: Acceptance | None, after: Acceptance) -> str:
    if before is None:
        return ""
    old, new = (render(each).splitlines(keepends=True) for each in (before, after))
    return "".join(unified_diff(old, new, f"a/{NAME}", f"b/{NAME}"))


def _item(item: Item) -> Iterator[str]:
    marks = []
    if item.guard:
        marks.append("guard")
    if item.owner == "person":
        marks.append("the person's own")
    if item.node:
        marks.append(f"built by {item.node}")
    yield f"## {item.id}. {item.title}" + (f" ({', '.join(marks)})" if marks else "")
    if item.method:
        yield f"Method: {item.method}"
    if item.pass_condition:
        yield f"Passes when: {item.pass_condition}"
    yield _code(item.command) if item.command else "No command: it is judged."


def _code(text: str) -> str:
    return indent(text.rstrip("\n"), "    ")
