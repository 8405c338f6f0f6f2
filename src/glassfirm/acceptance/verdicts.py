"""Which items bind where, and whether they are met. No model has a say in this."""

from collections.abc import Collection, Iterable, Iterator

from glassfirm.acceptance.checks import as_check
from glassfirm.graph.routing import Failure
from glassfirm.records.items import Check
from glassfirm.records.tasks import SUBTASKS_INCOMPLETE
from glassfirm.state.items import ItemState
from glassfirm.state.task import TaskState


def binding(task: TaskState, nodes: Collection[str], builders: Collection[str]) -> list[str]:
    """The items that these org nodes answer for. The rest bind at the gate."""
    everything = len(builders) == 1 and set(builders) <= set(nodes)
    return [
        id
        for id, state in task.items.items()
        if state.waiver is None and (everything or state.item.node in nodes)
    ]


def next_item(task: TaskState, ids: Collection[str]) -> ItemState | None:
    """What the builder of an itemized task works on now."""
    waiting = (state for id, state in task.items.items() if id in ids and not state.advanced)
    return next(waiting, None) if task.plan.acceptance_mode == "itemized" else None


def unjudged(task: TaskState, ids: Collection[str]) -> list[ItemState]:
    return [
        state
        for state in task.items_now
        if state.item.id in ids and state.needs_judgement and state.judgement is None
    ]


def failed_commands(task: TaskState, ids: Collection[str]) -> Failure | None:
    states = [s for s in task.items_now if s.item.id in ids and s.check and not s.check.passed]
    return shortfall(states)


def failed_items(task: TaskState, ids: Collection[str]) -> Failure | None:
    return shortfall(s for s in task.items_now if s.item.id in ids and s.status == "failed")


def shortfall(states: Iterable[ItemState]) -> Failure | None:
    states = list(states)
    if not states:
        return None
    names = "; ".join(f"{state.item.id} ({state.item.title})" for state in states)
    output = "\n\n".join(
        f"Item {s.item.id}: {s.item.title}\n"
        + (f"$ {s.item.command}\n" if s.item.command else "")
        + (s.note or "It has no verdict.")
        for s in states
    )
    return Failure(reason=SUBTASKS_INCOMPLETE, detail=f"Items not met: {names}", output=output)


def nothing_built(task: TaskState, ids: Collection[str]) -> Failure | None:
    """No judge can accept new work that does not exist. A rework may find nothing to change."""
    owed = [s.item for id, s in task.items.items() if id in ids and not s.item.guard]
    if task.last_writer or task.reworks or not owed:
        return None
    names = "; ".join(f"{item.id} ({item.title})" for item in owed)
    return Failure(
        reason=SUBTASKS_INCOMPLETE, detail=f"No file was changed. Items not met: {names}"
    )


def proven_checks(tasks: Iterable[TaskState]) -> Iterator[tuple[TaskState, Check]]:
    """The commands of the completed tasks, which whatever comes next must keep passing."""
    for task in tasks:
        if task.completed and task.acceptance:
            for state in task.items.values():
                if state.item.command and state.waiver is None:
                    yield task, as_check(state.item, task.acceptance)
