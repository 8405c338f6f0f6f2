"""What of a goal has reached the person, and what they have taken back."""

from dataclasses import dataclass, replace
from datetime import datetime

from glassfirm.records import controls, deliveries, goals
from glassfirm.records.deliveries import Place, Undone
from glassfirm.records.events import Event
from glassfirm.records.goals import Delivered


@dataclass(frozen=True)
class Deliveries:
    standing: tuple[Delivered, ...] = ()
    """Those that were written and not undone, the oldest first."""
    first_at: datetime | None = None
    last_at: datetime | None = None
    last_receipt: str | None = None
    """Of a delivery or an undo. A write whose receipt is not this one did not get on record."""
    place: Place | None = None
    """Where the goal's work is expected: as at its start, or as at its last delivery."""
    refusals: int = 0
    undone: Undone | None = None
    """Until the goal is delivered or accepted again."""
    withheld: bool = False
    """It was undone, so it is delivered again only on request."""

    def apply(self, event: Event) -> "Deliveries":
        match data := event.data:
            case goals.Snapshotted() | deliveries.Rebased():
                return replace(self, place=data.place)
            case Delivered() if data.delivery.problem:
                return replace(self, refusals=self.refusals + 1)
            case Delivered():
                return replace(
                    self,
                    standing=(*self.standing, data),
                    first_at=self.first_at or event.at,
                    last_at=event.at,
                    last_receipt=data.receipt or self.last_receipt,
                    place=data.place or self.place,
                    undone=None,
                    withheld=False,
                )
            case Undone():
                return Deliveries(
                    last_receipt=data.receipt,
                    place=self.place,
                    refusals=self.refusals,
                    undone=data,
                    withheld=True,
                )
            case goals.GoalAccepted():
                return replace(self, undone=None, withheld=False)
            case controls.Resumed() if self.withheld and not event.task_id:
                return replace(self, withheld=False)
        return self
