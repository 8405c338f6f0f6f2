"""The file that a scripted model follows, and which of its replies a conversation has reached."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from glassfirm.base.config_files import parse_yaml, read_text, validated
from glassfirm.base.errors import Invalid
from glassfirm.models.types import Conversation
from glassfirm.records.transcript import ModelReplied
from glassfirm.settings import Price

MAX_SCRIPT = 20_000_000
"""Bytes. A script holds every file that its agents write."""

Phrases = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Moment:
    """What the model had seen when it was asked for a reply."""

    turn: int
    brief: str
    last: str
    node: str


class Condition(_Strict):
    brief: Phrases = ()
    last: Phrases = ()
    node: str | None = None
    turn: int | None = None

    def holds(self, moment: Moment) -> bool:
        return (
            all(phrase in moment.brief for phrase in self.brief)
            and all(phrase in moment.last for phrase in self.last)
            and self.node in (None, moment.node)
            and self.turn in (None, moment.turn)
        )


class ScriptedCall(_Strict):
    name: str
    arguments: dict[str, JsonValue] | str = {}
    """A string is sent as it is, to script broken JSON."""


class Reply(_Strict):
    when: Condition | None = None
    unless: Condition | None = None
    thinking: str = ""
    text: str = ""
    calls: tuple[ScriptedCall, ...] = ()
    repeat: bool = False
    replies: tuple["Reply", ...] = ()
    """A group that shares this entry's conditions."""

    def applies(self, moment: Moment) -> bool:
        excluded = self.unless is not None and self.unless.holds(moment)
        return not excluded and (self.when is None or self.when.holds(moment))


class ModelScript(_Strict):
    agents: dict[str, tuple[Reply, ...]]
    pace: Annotated[float, Field(gt=0)] | None = None
    """Characters a second."""
    price: Price | None = None

    def reply_for(self, agent: str, conversation: Conversation) -> Reply | None:
        """Replay the conversation: each turn takes the next reply whose conditions held then."""
        paths = list(_paths(self.agents.get(agent, self.agents.get("*", ()))))
        reply, place = None, 0
        for moment in moments(conversation):
            while place < len(paths) and not all(each.applies(moment) for each in paths[place]):
                place += 1
            if place == len(paths):
                return None
            reply = paths[place][-1]
            if not reply.repeat:
                place += 1
        return reply


def moments(conversation: Conversation) -> Iterator[Moment]:
    node = conversation.headers.get("X-Glassfirm-Node", "")
    turn, unread = 1, [conversation.brief]
    for message in conversation.messages:
        if isinstance(message, ModelReplied):
            yield Moment(turn, conversation.brief, "\n".join(unread), node)
            turn, unread = turn + 1, []
        else:
            unread.append(message.text)
    yield Moment(turn, conversation.brief, "\n".join(unread), node)


def load_script(path: str) -> ModelScript:
    """Read again whenever the file has changed, so that a person can mend it and resume."""
    try:
        status = os.stat(path)
    except OSError as error:
        raise Invalid(f"Cannot read the script {path}: {error.strerror}.") from None
    return _parsed(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=16)
def _parsed(path: str, *_version: int) -> ModelScript:
    name = f"The script {path}"
    text = read_text(Path(path), name, limit=MAX_SCRIPT)
    return validated(ModelScript, parse_yaml(text, name) or {}, name)


def _paths(replies: Sequence[Reply]) -> Iterator[tuple[Reply, ...]]:
    """Each reply, after the groups that it lies in."""
    for reply in replies:
        if reply.replies:
            yield from ((reply, *path) for path in _paths(reply.replies))
        else:
            yield (reply,)
