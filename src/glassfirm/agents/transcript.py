"""An attempt's conversation, rebuilt from its events. Starting and resuming are the same."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from glassfirm.records.payload import Payload
from glassfirm.records.transcript import (
    Compacted,
    Message,
    MessageSent,
    ModelReplied,
    Prompted,
    ToolCall,
    ToolFinished,
    ToolStarted,
)

TYPES = tuple(
    kind.model_fields["type"].default
    for kind in (Prompted, MessageSent, ModelReplied, ToolStarted, ToolFinished, Compacted)
)
"""The events that a transcript is made of."""


@dataclass
class Turn:
    reply: ModelReplied
    results: list[ToolFinished] = field(default_factory=list)
    notes: list[MessageSent] = field(default_factory=list)
    started: str | None = None
    """The last call that was recorded as begun."""

    @property
    def pending(self) -> ToolCall | None:
        return next(iter(self.reply.calls[len(self.results) :]), None)

    @property
    def messages(self) -> Iterator[Message]:
        yield self.reply
        yield from self.results
        yield from self.notes


class Transcript:
    def __init__(self, history: Iterable[Payload]) -> None:
        self.prompt: Prompted | None = None
        self.opening: list[MessageSent] = []
        self.turns: list[Turn] = []
        self.compacted = Compacted(replies=0, summary="")
        self.just_compacted = False
        self.steered = 0
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        """The turns in which each tool gave a result."""
        for data in history:
            self.add(data)

    def add(self, data: Payload) -> None:
        match data:
            case Prompted():
                self.prompt = data
            case ModelReplied():
                self.turns.append(Turn(data))
                self.just_compacted = False
            case ToolStarted():
                self.turns[-1].started = data.call_id
            case ToolFinished():
                # The whole output can be megabytes, and no model reads it.
                kept = data.model_copy(update={"output": None}) if data.output else data
                self.turns[-1].results.append(kept)
                self._places[data.name].append(len(self.turns) - 1)
            case MessageSent():
                (self.turns[-1].notes if self.turns else self.opening).append(data)
                self.steered += data.kind == "steer"
            case Compacted():
                self.compacted, self.just_compacted = data, True

    def latest(self, count: int, tools: Iterable[str]) -> list[Turn]:
        """The last `count` turns, and each tool's last `count` however long ago, in order."""
        places = {*range(len(self.turns))[-count:]}
        places.update(*(self._places[name][-count:] for name in tools))
        return [self.turns[place] for place in sorted(places)]

    @property
    def brief(self) -> str:
        assert self.prompt
        return "\n\n".join(filter(None, [self.prompt.brief, self.compacted.summary]))

    @property
    def messages(self) -> list[Message]:
        kept = self.turns[self.compacted.replies :]
        return [*self.opening, *(message for turn in kept for message in turn.messages)]
