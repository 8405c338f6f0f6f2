"""Keeping masks out of whatever is run. In a summary or a verdict, one may be quoted."""

from collections.abc import Mapping

from glassfirm.base.errors import Invalid
from glassfirm.base.secrets import MASK
from glassfirm.tools.mcp.names import SEPARATOR

_TAKEN_LITERALLY = ("command", "setup", "files", "url", "instructions")
"""How the names of such arguments end."""


def refuse_masks(tool: str, arguments: Mapping[str, object]) -> None:
    if name := _masked(arguments, "", literal=SEPARATOR in tool):
        raise Invalid(
            f"`{name}` holds {MASK}, which only stands for a secret that you are not shown. The "
            "files have the real value. Leave it where it is, or have the command read it there."
        )


def _masked(value: object, name: str, *, literal: bool) -> str | None:
    """The name of the first argument that would be used with a mask in it."""
    if isinstance(value, str):
        return name if literal and MASK in value else None
    if isinstance(value, Mapping):
        inner = [(str(key), each) for key, each in value.items()]
    else:
        inner = [(name, each) for each in value] if isinstance(value, list) else []
    for key, each in inner:
        if found := _masked(each, key, literal=literal or key.lower().endswith(_TAKEN_LITERALLY)):
            return found
    return None
