"""Runs the engine in a process: dispatch, workers, logs, traces, backups and the table of jobs.

    async with Engine.running(settings) as engine:
        goal_id = await engine.goals.create(company_id, request, user)

`Engine` is all that the API may ask for. A process has at most one.
"""

from glassfirm.runtime.engine import Engine

__all__ = ["Engine"]
