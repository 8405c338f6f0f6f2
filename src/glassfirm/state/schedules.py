"""A company's schedules, and the fix of a goal that a probe opened."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from glassfirm.records import controls, goals, schedules
from glassfirm.records.events import Event
from glassfirm.records.schedules import CommandRun, Run, Schedule

KEPT_RUNS = 50


@dataclass(frozen=True)
class ScheduleState:
    schedule: Schedule
    since: datetime
    """No tick before this is owed: it was made, given other times or resumed then."""
    left_out: tuple[str, ...] = ()
    paused: bool = False
    runs: tuple[Run, ...] = ()
    last_goal: str | None = None
    """Since its goal or probe was last edited, and since that probe last passed."""

    def after(self, ran: schedules.ScheduleRan) -> "ScheduleState":
        run, count = ran.run, {"repeats": ran.previous_repeats, "until": ran.previous_until}
        runs = (*self.runs[:-1], *(last.model_copy(update=count) for last in self.runs[-1:]), run)
        goal = {"started": run.goal_id, "passed": None}.get(run.outcome, self.last_goal)
        return replace(self, runs=runs[-KEPT_RUNS:], last_goal=goal)


def schedules_after(
    known: Mapping[str, ScheduleState], event: Event
) -> Mapping[str, ScheduleState]:
    data = event.data
    match data:
        case schedules.ScheduleSet(schedule=new):
            old = known.get(new.name) or ScheduleState(new, event.at)
            same_times = (old.schedule.cron, old.schedule.timezone) == (new.cron, new.timezone)
            since = old.since if same_times else event.at
            same_work = (old.schedule.goal, old.schedule.probe) == (new.goal, new.probe)
            last = old.last_goal if same_work else None
            state = replace(old, schedule=new, since=since, left_out=data.left_out, last_goal=last)
            return {**known, new.name: state}
        case schedules.SchedulePaused():
            state = replace(known[data.name], paused=data.paused, since=event.at)
            return {**known, data.name: state}
        case schedules.ScheduleRan():
            return {**known, data.name: known[data.name].after(data)}
        case schedules.ScheduleDeleted():
            return {name: state for name, state in known.items() if name != data.name}
    return known


@dataclass(frozen=True)
class Fix:
    commit: str | None = None
    """The commit that is proposed as the fix."""
    applies: int = 0
    """How often `apply` was started. An approval is good for one start."""
    cut_off: bool = False
    """The last start has no end, so nobody knows what it did."""
    result: CommandRun | None = None

    def apply(self, event: Event) -> "Fix":
        data = event.data
        match data:
            case schedules.FixProposed():
                return replace(self, commit=data.commit)
            case schedules.ApplyStarted():
                return replace(self, applies=self.applies + 1, cut_off=True)
            case schedules.ApplyEnded():
                return replace(self, cut_off=False, result=data.run)
            case goals.GoalFailed():  # so that a person who resumes is asked to apply it anew
                return replace(self, result=None)
            case controls.Reworked() | goals.RoundOpened():
                return Fix(applies=self.applies)
        return self
