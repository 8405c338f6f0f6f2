"""What an undo, and delivering again after one, do to the guards that a company keeps."""

from glassfirm.base.errors import NotFound
from glassfirm.base.frozen import Record
from glassfirm.journal import Journal
from glassfirm.records.companies import GuardRetired, GuardsKept
from glassfirm.records.items import Check
from glassfirm.records.payload import Payload
from glassfirm.state.company import company_stream
from glassfirm.state.goal import GoalState


class GuardChanges(Record):
    retired: tuple[str, ...] = ()
    kept: tuple[Check, ...] = ()

    def events(self) -> list[Payload]:
        """For the company's stream. Appending them twice does no harm."""
        retired: list[Payload] = [GuardRetired(guard_id=id) for id in self.retired]
        return [*retired, GuardsKept(guards=self.kept)] if self.kept else retired


async def left_and_displaced(journal: Journal, goal: GoalState) -> tuple[list[Check], list[Check]]:
    """The guards that the company has from this goal, and the earlier ones that they displaced."""
    now = (await journal.company(goal.company_id)).guards
    revisions = {check.lasting(None).id for check in goal.checks.revised.values()}
    left = {id: c for id, c in now.items() if c.from_goal == goal.id or id in revisions}
    retired = {*goal.checks.retired, *goal.checks.revised} - now.keys()
    earlier: dict[str, list[Check]] = {id: [] for id in (*left, *sorted(retired))}
    stream = company_stream(goal.company_id)
    for event in await journal.read.events(stream, types=["guard.kept", "guard.retired"]):
        if isinstance(event.data, GuardsKept):
            for check in event.data.guards:
                if check.id in earlier and check.from_goal != goal.id:
                    earlier[check.id].append(check)
        elif isinstance(event.data, GuardRetired) and event.data.guard_id in left:
            earlier[event.data.guard_id].clear()
    displaced = []
    for id in earlier.keys() - revisions:
        standing = [check for check in earlier[id] if not await _is_undone(journal, check)]
        displaced += standing[-1:]
    return list(left.values()), displaced


def after_redelivery(goal: GoalState) -> GuardChanges:
    undone = goal.deliveries.undone
    if not (undone and goal.accepted):
        return GuardChanges()
    return GuardChanges(retired=undone.restored, kept=undone.dropped)


async def _is_undone(journal: Journal, check: Check) -> bool:
    try:
        return (await journal.read.goal(check.from_goal or "")).undo is not None
    except NotFound:
        return False
