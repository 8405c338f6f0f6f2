"""What the commands of `glassfirm agent` share."""

from typing import Annotated

from typer import Argument, Option

from glassfirm.client.api import segment
from glassfirm.records.views import CompanyView

AgentId = Annotated[str, Argument(metavar="AGENT", help="Such as org-coder.")]
Company = Annotated[
    str | None, Option("--company", metavar="ID", help="By default, this folder's company.")
]


def path_of(company: CompanyView, agent: str) -> str:
    return f"/companies/{company.id}/agents/{segment(agent)}"
