"""Counting the ticks that go as the one before did, which would otherwise be an event each.

A tally is a small file in the data folder. Losing it loses the count, and nothing else.
"""

from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from glassfirm.base.atomic import replace_file
from glassfirm.base.frozen import Record
from glassfirm.base.ids import key
from glassfirm.engine.services import Services
from glassfirm.state.schedules import ScheduleState


class Tally(Record):
    of: datetime | None = None
    """The tick of the run that was repeated."""
    repeats: int = 0
    until: datetime | None = None


def tally_file(services: Services, company_id: str, name: str) -> Path:
    return services.company_home(company_id) / "schedules" / f"{key(name)}.json"


def read_tally(file: Path, state: ScheduleState) -> Tally:
    """Read how often the schedule's last run has been repeated."""
    of = state.runs[-1].tick if state.runs else None
    try:
        tally = Tally.model_validate_json(file.read_bytes())
    except (FileNotFoundError, ValidationError):
        return Tally(of=of)
    return tally if tally.of == of else Tally(of=of)


def count_repeat(file: Path, tally: Tally, tick: datetime) -> None:
    """Save the tally with one more repeat, at this tick."""
    counted = Tally(of=tally.of, repeats=tally.repeats + 1, until=tick)
    replace_file(file, counted.model_dump_json().encode())
