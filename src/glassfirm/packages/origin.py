"""What a company keeps of the package that it came from, in its folder."""

from pathlib import Path

from pydantic import Field, JsonValue

from glassfirm.base.frozen import Record
from glassfirm.library.sources import blaming
from glassfirm.packages.markdown import slug_of
from glassfirm.records.packages import PackageView

FILE = "package.json"


class Origin(Record):
    view: PackageView
    credits: dict[str, JsonValue] = Field(default_factory=dict)
    """Of COMPANY.md: its licence, authors and the like."""
    agent_credits: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    """The same, and the title, by role."""
    documents: dict[str, str] = Field(default_factory=dict)
    """Teams, projects, tasks and licence texts, by their paths in an export."""


def origin_of(folder: Path, name: str) -> Origin:
    """An empty one for a company that was made here."""
    path = folder / FILE
    if not path.exists():
        return Origin(view=PackageView(name=name, slug=slug_of(name)))
    with blaming(path):
        return Origin.model_validate_json(path.read_bytes())
