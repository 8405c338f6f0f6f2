"""DBOS's cron, as an alarm clock: a tick only says which schedule to look at.

The journal says what is owed, so DBOS's rows are made again from it, and a tick that comes twice
or goes astray does no harm.
"""

import contextvars
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import ClassVar

from dbos import DBOS

from glassfirm.records.schedules import Schedule

TICKS = "ticks"
"""The name of DBOS's queue."""


class Clock:
    on_tick: ClassVar[Callable[[str, str], None]]
    """Called on the event loop, with a company's id and a schedule's name."""

    @staticmethod
    def set(wanted: Mapping[tuple[str, str], Schedule], company_id: str | None) -> None:
        """Make these the schedules of one company, or of all. Call it in a thread."""
        prefix = f"{company_id}/" if company_id else None
        rows = DBOS.list_schedules(schedule_name_prefix=prefix)
        now = {row["schedule_name"]: (row["schedule"], row["cron_timezone"]) for row in rows}
        named = {"/".join(key): schedule for key, schedule in wanted.items()}
        for name in now.keys() - named.keys():
            if name.startswith(prefix or ""):  # SQLite's LIKE takes no notice of case
                DBOS.delete_schedule(name)
        changed = {n: s for n, s in named.items() if now.get(n) != (s.cron, s.timezone)}
        if changed:
            DBOS.register_queue(TICKS, on_conflict="always_update")
            DBOS.apply_schedules(
                [
                    {
                        "schedule_name": name,
                        "workflow_fn": _tick,
                        "schedule": schedule.cron,
                        "context": name,
                        "cron_timezone": schedule.timezone,
                        "queue_name": TICKS,
                    }
                    for name, schedule in changed.items()
                ]
            )


@DBOS.workflow(name="tick")
async def _tick(_: datetime, name: str) -> None:
    # Outside the workflow's context, in which DBOS would let nothing be enqueued.
    contextvars.Context().run(Clock.on_tick, *name.split("/"))
