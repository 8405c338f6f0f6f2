"""The attempts' conversations, as passages to read."""

import json
from collections import defaultdict
from collections.abc import AsyncIterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from glassfirm.api.report import limits
from glassfirm.base.output import clip
from glassfirm.records import transcript as said
from glassfirm.records.events import Event
from glassfirm.records.payload import Payload

TYPES = (
    *("attempt.prompted", "attempt.message", "attempt.compacted", "tool.finished"),
    *("model.replied", "model.retried", "model.failed"),
)


@dataclass(frozen=True)
class Passage:
    kind: str
    """One of the report's words."""
    text: str
    name: str = ""
    """Of the tool or model."""


@dataclass(frozen=True)
class Transcripts:
    passages: Mapping[str | None, Sequence[Passage]]
    """By attempt."""
    cut_at: int | None = None
    """The first event that there was no room for."""


async def read(events: AsyncIterable[Event]) -> Transcripts:
    passages: dict[str | None, list[Passage]] = defaultdict(list)
    room = limits.TRANSCRIPTS
    async for event in events:
        new = [replace(p, text=clip(p.text, limits.TEXT)) for p in _passages(event.data)]
        room -= sum(len(passage.text) for passage in new)
        if room < 0:
            return Transcripts(dict(passages), event.seq)
        passages[event.attempt_id] += new
    return Transcripts(dict(passages))


def _passages(data: Payload) -> Iterator[Passage]:
    match data:
        case said.Prompted():
            yield Passage("instructions", data.instructions)
            yield Passage("brief", data.brief)
        case said.MessageSent():
            yield Passage(data.kind, data.text)
        case said.Compacted():
            yield Passage("compacted", data.summary)
        case said.ModelRetried() | said.ModelFailed():
            yield Passage("error", data.error, data.model)
        case said.ToolFinished():
            yield Passage("error" if data.error else "result", data.output or data.text, data.name)
            if data.diff:
                yield Passage("change", data.diff)
        case said.ModelReplied():
            for part in data.parts:
                if isinstance(part, said.ToolCall):
                    yield Passage("call", _arguments(part.arguments), part.name)
                elif part.text:
                    yield Passage(part.kind, part.text, data.model)


def _arguments(written: str) -> str:
    """Text as text, with real line ends. What is no JSON object stays as it was written."""
    try:
        values = {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in json.loads(written).items()
        }
    except (ValueError, AttributeError, RecursionError):
        return written
    return "\n".join(f"{name}: {value}" for name, value in values.items())
