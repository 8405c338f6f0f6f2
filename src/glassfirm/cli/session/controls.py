"""What a command says once it has recorded a control."""

from glassfirm.cli.display import words
from glassfirm.cli.display.terminal import brief, err, out
from glassfirm.client.api import AT_WORK, Api


async def acknowledge(api: Api, goal_id: str, said: str, shown: object, *, as_json: bool) -> None:
    screen, goal = err if as_json else out, await api.goal(goal_id)
    if as_json:
        out.json(shown)
    reason = f"  {brief(goal.status_reason)}" if goal.status_reason else ""
    screen.say(f"{said}\nGoal {goal.id}: ", words.badge(goal.status), (reason, "dim"))
    held = goal.status in ("paused", "stopped") or goal.obstacle
    if held or (goal.status in AT_WORK and api.link.idle):
        why = "Continue" if held else "No server is running, so the work waits. Continue"
        screen.say(f"{why} with: ", (f"glassfirm resume {goal.id}", "cyan"))
