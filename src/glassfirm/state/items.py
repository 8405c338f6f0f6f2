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
from glassfirm.records.proof import Ground, SealedTriaged
from glassfirm.records.tasks import ItemAdvanced

Status = Literal["pending", "passed", "failed"]
_REMEMBERED_FAILURES = 5


@dataclass(frozen=True)
class ItemState:
    item: Item
    check: ItemChecked | None = None
    judgement: ItemJudged | None = None
    waiver: str | None = None
    objection: str | None = None
    """A person said that it was not met, so its command alone no longer settles it."""
    advanced: bool = False
    failures: tuple[ItemChecked, ...] = ()
    """The last verdicts against this command, by which a later pass may turn out to be luck."""
    strong: Ground | None = None
    """What the faults that were seeded in the task's changes showed."""
    triage: SealedTriaged | None = None
    """What a triager made of `check`, if its sealed command failed."""
    to_reseal: SealedTriaged | None = None
    """Why goal-benchmark has to look at the sealed command again."""

    @property
    def doubt(self) -> str | None:
        weakness = self.strong.note if self.strong and self.strong.status == "doubt" else None
        return self.objection or (self.check.doubt if self.check else None) or weakness

    @property
    def grounds(self) -> tuple[Ground, ...]:
        if self.check is None:
            return ()
        if self.check.passed and self.strong:
            return (*self.check.grounds, self.strong)
        return self.check.grounds

    @property
    def fails_a_ground(self) -> bool:
        """Then a pass of its open command alone must not clear it."""
        return any(ground.status == "fails" for ground in self.grounds)

    @property
    def awaits_triage(self) -> bool:
        """Its sealed command fails, and nobody has yet told the builder why."""
        if self.waiver is not None or self.check is None or self.check.sealed_output is None:
            return False
        return self.triage is None or self.triage.reason == "check_defect"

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
        if self.check and self.triage and self.triage.reason == "impl_bug":
            return f"{self.check.output}\n{self.triage.summary}"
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

    def after_triage(self, data: SealedTriaged) -> "ItemState":
        again = data.shown or data.reason == "check_defect"
        return replace(self, triage=data, to_reseal=data if again else None)

    def apply(self, data: Payload, commit: str) -> "ItemState":
        match data:
            case ItemChecked():
                failures = self.failures if data.passed else (*self.failures, data)
                return replace(
                    self, check=data, triage=None, failures=failures[-_REMEMBERED_FAILURES:]
                )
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
