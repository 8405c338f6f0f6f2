"""What outside agents do, beyond what the transcript's own events say."""

from typing import Literal

from glassfirm.records.payload import Payload


class SessionOpened(Payload):
    """The agent's program has started, for one turn."""

    folded = False
    type: Literal["outside.opened"] = "outside.opened"
    program: str
    """Its name and version, by its own word."""
    session: str
    restored: bool
    """It remembers its earlier turns. Otherwise it is given the brief again."""


class Permitted(Payload):
    """The answer that the agent got to a request for permission."""

    folded = False
    type: Literal["outside.permitted"] = "outside.permitted"
    call_id: str
    action: str
    """A digest of what it asked to do. An approval counts for one such action."""
    allowed: bool
    message: str = ""
    """What the person said with their answer."""


class TurnEnded(Payload):
    """The agent has ended its turn by itself, and its program is gone."""

    folded = False
    type: Literal["outside.ended"] = "outside.ended"
    reason: str


class HandedIn(Payload):
    """The checks have run on what a turn left, and there is more to do."""

    folded = False
    type: Literal["outside.handed_in"] = "outside.handed_in"
    accepted: bool
