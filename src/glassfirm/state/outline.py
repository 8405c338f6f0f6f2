"""A goal's plan in a few lines, for the person who is asked to approve it."""

from glassfirm.state.goal import GoalState


def outline(goal: GoalState) -> str:
    lines = []
    for task in sorted(goal.tasks.values(), key=lambda task: task.plan.seq):
        lines.append(f"{task.plan.seq}. {task.plan.title}")
        lines += [f"   - {state.item.title}" for state in task.items.values()]
    return "\n".join(lines)
