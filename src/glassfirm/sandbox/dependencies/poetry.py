"""Poetry's own tables in pyproject.toml, as standard requirements."""

import re
from typing import Any

from glassfirm.sandbox.dependencies.listing import strings, table


def as_project(pyproject: dict[str, Any]) -> dict[str, Any]:
    poetry = table(pyproject, "tool", "poetry")
    return {
        "name": poetry.get("name"),
        "version": poetry.get("version"),
        "dependencies": _requirements(table(poetry, "dependencies")),
        "optional-dependencies": table(poetry, "extras"),
        "scripts": table(poetry, "scripts"),
    }


def groups(pyproject: dict[str, Any]) -> list[str]:
    """The requirements of the groups that `poetry install` includes."""
    poetry = table(pyproject, "tool", "poetry")
    found = _requirements(table(poetry, "dev-dependencies"))
    for group in table(poetry, "group").values():
        if not table(group).get("optional"):
            found += _requirements(table(group, "dependencies"))
    return found


def _requirements(dependencies: dict[str, Any]) -> list[str]:
    found = []
    for name, given in dependencies.items():
        details = table(given)
        if name == "python" or details.get("optional"):
            continue
        version = given if isinstance(given, str) else str(details.get("version", "*"))
        extras = ",".join(strings(details.get("extras")))
        marker = f"; {details['markers']}" if "markers" in details else ""
        specifiers = ",".join(filter(None, map(specifier, version.split(","))))
        found.append(f"{name}[{extras}]{specifiers}{marker}")
    return found


def specifier(constraint: str) -> str:
    """What is not understood stays as it is. No environment then counts as meeting it."""
    constraint = constraint.strip()
    if constraint == "*":
        return ""
    if constraint[:1].isdigit():
        return f"=={constraint}"
    found = re.fullmatch(r"([~^])\s*(\d+(?:\.\d+)*)", constraint)
    if not found:
        return constraint
    parts = found[2].split(".")
    if found[1] == "~":
        fixed = parts[:2]
    else:
        first = next((index for index, part in enumerate(parts) if int(part)), len(parts))
        fixed = parts[: first + 1]
    return f">={found[2]},=={'.'.join(fixed)}.*"
