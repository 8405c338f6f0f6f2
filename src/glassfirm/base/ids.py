"""Ids that are hashes of content and are stored, so that they must never change."""

import hashlib
from typing import ClassVar

from glassfirm.base.frozen import Record


class Identified(Record):
    """A record that goes into a stored id."""

    identity: ClassVar[tuple[str, ...]]
    """The fields that always count, in this order. Never change it.

    Any other field counts only while it is not at its default, so adding one changes no id.
    """

    def identifying_fields(self) -> list[str]:
        others = [
            name
            for name, field in type(self).model_fields.items()
            if name not in self.identity
            and getattr(self, name) != field.get_default(call_default_factory=True)
        ]
        return [*self.identity, *others]

    def identifying_dump(self) -> dict[str, object]:
        """As `model_dump`, but with only the identifying fields of each record."""
        fields = type(self).model_fields
        return {
            fields[name].alias or name: _dumped(getattr(self, name))
            for name in self.identifying_fields()
        }


def _dumped(value: object) -> object:
    if isinstance(value, tuple):
        return tuple(map(_dumped, value))
    return value.identifying_dump() if isinstance(value, Identified) else value


def stored_id(value: object) -> str:
    """A SHA-256 in hex, of plain values and `Identified` records in tuples and lists."""
    return hashlib.sha256(spelled(value).encode()).hexdigest()


def key(*parts: object) -> str:
    """A short id of the same kind, which is safe as a file's name."""
    return hashlib.sha256(spelled(parts).encode("ascii", "backslashreplace")).hexdigest()[:20]


def spelled(value: object) -> str:
    """As `repr`, but with only the identifying fields of each record."""
    match value:
        case Identified():
            names = value.identifying_fields()
            fields = ", ".join(f"{name}={spelled(getattr(value, name))}" for name in names)
            return f"{type(value).__name__}({fields})"
        case (only,) if isinstance(value, tuple):
            return f"({spelled(only)},)"
        case tuple():
            return f"({', '.join(map(spelled, value))})"
        case list():
            return f"[{', '.join(map(spelled, value))}]"
    return repr(value)
