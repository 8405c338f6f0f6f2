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
    """The licence, authors and the like that COMPANY.md gave."""
    agent_credits: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    """Each agent's credits and title, by its id."""
    documents: dict[str, str] = Field(default_factory=dict)
    """Teams, projects, tasks and licence texts, by their paths in an export."""


def origin_of(folder: Path, name: str) -> Origin:
    """Read a company's origin. A company that was not imported has an empty one."""
    path = folder / FILE
    if not path.exists():
        return Origin(view=PackageView(name=name, slug=slug_of(name)))
    with blaming(path):
        return Origin.model_validate_json(path.read_bytes())
