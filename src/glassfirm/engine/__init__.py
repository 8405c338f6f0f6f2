"""The engine drives goals, tasks and graphs, and takes people's controls."""

from glassfirm.runtime.engine import Engine

__all__ = ["Engine"]
