"""Whether a person has paused or stopped a goal or a task."""

from dataclasses import dataclass, replace

from glassfirm.records import controls
from glassfirm.records.events import Event


@dataclass(frozen=True)
class Switches:
    """What a person has said about running. A goal has them, and so has each task."""

    paused: bool = False
    stopped: bool = False
    stepping: bool = False

    def apply(self, event: Event) -> "Switches":
        match event.data:
            case controls.Paused():
                return replace(self, paused=True, stepping=False)
            case controls.Stepped():
                return replace(self, stepping=True)
            case controls.Stopped():
                return Switches(stopped=True)
        return Switches()

    def after_step(self) -> "Switches":
        return replace(self, stepping=False)
