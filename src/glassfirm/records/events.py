"""The event: one envelope around every kind of data."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, get_args

from pydantic import Field

from glassfirm.frozen import Record
from glassfirm.records import companies, controls, goals, items, tasks, transcript
from glassfirm.records.payload import Level, Payload

Data = (
    companies.CompanyCreated
    | companies.CompanyUpdated
    | companies.MemberSet
    | companies.PlanningRequested
    | companies.PlanningFailed
    | companies.OrgGraphSet
    | companies.Hired
    | companies.Fired
    | companies.RoleFilled
    | companies.Granted
    | companies.GuardsKept
    | companies.GuardRetired
    | goals.GoalCreated
    | goals.DriverStarted
    | goals.DriverHalted
    | goals.Snapshotted
    | goals.BaselineRun
    | goals.GraphAdopted
    | goals.TasksPlanned
    | goals.Reviewed
    | goals.GuardsRun
    | goals.RoundOpened
    | goals.GoalAccepted
    | goals.GoalFailed
    | goals.Delivered
    | goals.GoalBlocked
    | goals.CompanyChanged
    | goals.GoalStatusChanged
    | tasks.TaskAdded
    | tasks.TaskRemoved
    | tasks.TaskStarted
    | tasks.WorkGraphSet
    | tasks.ArtifactWritten
    | tasks.Committed
    | tasks.ItemAdvanced
    | tasks.StepFinished
    | tasks.Merged
    | tasks.GatePassed
    | tasks.GateFailed
    | tasks.TaskBlocked
    | tasks.TaskStatusChanged
    | tasks.NodeStatusChanged
    | items.ItemsSet
    | items.CheckRan
    | items.ItemChecked
    | items.ItemJudged
    | items.ItemWaived
    | items.ItemRejected
    | controls.Paused
    | controls.Resumed
    | controls.Stepped
    | controls.Stopped
    | controls.Released
    | controls.Retried
    | controls.Skipped
    | controls.Reworked
    | controls.Steered
    | controls.Prioritised
    | controls.BudgetSet
    | controls.ModelsSet
    | controls.Asked
    | controls.Answered
    | transcript.AttemptStarted
    | transcript.Prompted
    | transcript.MessageSent
    | transcript.ModelStreamed
    | transcript.ModelRetried
    | transcript.ModelFailed
    | transcript.ModelReplied
    | transcript.ToolStarted
    | transcript.ToolFinished
    | transcript.Compacted
    | transcript.AttemptFinished
)

FOLDED_TYPES: tuple[str, ...] = tuple(
    kind.model_fields["type"].default for kind in get_args(Data) if kind.folded
)
ENGINE = "engine"


def user_source(name: str) -> str:
    return f"user:{name}"


class Event(Record):
    seq: int
    at: datetime
    type: str
    level: Level
    source: str
    """`engine`, an agent's id, or `user:<name>`."""
    task_id: str | None = None
    node: str | None = None
    """The org node; in `node.status`, the org node or work node by its full name."""
    attempt_id: str | None = None
    data: Annotated[Data, Field(discriminator="type")]


@dataclass(frozen=True)
class Draft:
    """An event that has no number or time yet."""

    data: Payload
    task_id: str | None = None
    node: str | None = None
    attempt_id: str | None = None
    source: str = ENGINE
