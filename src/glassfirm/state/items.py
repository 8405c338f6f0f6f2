"""What is known about one acceptance item."""

from dataclasses import dataclass, replace
from typing import Literal

from glassfirm.records.items import (
    Item,
    ItemChecked,
    ItemJudged,
    ItemRejected,
    ItemWaived,
    Proof,
)
from glassfirm.records.payload import Payload
from glassfirm.records.tasks import ItemAdvanced

Status = Literal["pending", "passed", "failed"]


@dataclass(frozen=True)
class ItemState:
    item: Item
    check: ItemChecked | None = None
    judgement: ItemJudged | None = None
    waiver: str | None = None
    objection: str | None = None
    """A person said that it was not met, so its command alone no longer settles it."""
    advanced: bool = False

    @property
    def doubt(self) -> str | None:
        return self.objection or (self.check.doubt if self.check else None)

    @property
    def needs_judgement(self) -> bool:
        return self.waiver is None and (self.item.command is None or self.doubt is not None)

    @property
    def status(self) -> Status:
        """The status by the latest verdicts, whatever their commits. Decide only after `at`."""
        if self.waiver is not None:
            return "passed"
        verdicts: list[ItemChecked | ItemJudged | None] = []
        if self.item.command is not None:
            verdicts.append(self.check)
        if self.needs_judgement:
            verdicts.append(self.judgement)
        if any(verdict and not verdict.passed for verdict in verdicts):
            return "failed"
        return "passed" if all(verdicts) else "pending"

    @property
    def proof(self) -> Proof | None:
        if self.status != "passed":
            return None
        if self.waiver is not None:
            return "waived"
        return "judged" if self.needs_judgement else "checked"

    @property
    def note(self) -> str | None:
        if self.waiver is not None:
            return self.waiver
        if self.check and not self.check.passed:
            return self.check.output
        return self.judgement.evidence if self.judgement else None

    def at(self, commit: str) -> "ItemState":
        """Only what is known for this commit."""
        return replace(
            self,
            check=self.check if self.check and self.check.commit == commit else None,
            judgement=self.judgement
            if self.judgement and self.judgement.commit == commit
            else None,
        )

    def without_failed_check(self) -> "ItemState":
        return replace(self, check=None) if self.check and not self.check.passed else self

    def apply(self, data: Payload, commit: str) -> "ItemState":
        match data:
            case ItemChecked():
                return replace(self, check=data)
            case ItemJudged():
                return replace(self, judgement=data)
            case ItemAdvanced():
                return replace(self, advanced=True)
            case ItemWaived():
                return replace(self, waiver=data.note)
            case ItemRejected():
                words = f"A person found this item not met. {data.note}".strip()
                verdict = ItemJudged(
                    item_id=data.item_id, commit=commit, passed=False, evidence=words
                )
                return replace(self, waiver=None, objection=words, judgement=verdict)
        return self
