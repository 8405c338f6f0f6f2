"""Keeping a long conversation inside the model's window.

The oldest turns give way to a record of them. It is made from the transcript, not by a model, so
it costs nothing and invents nothing. The brief, with the task and its items, is never touched.
"""

import json
from collections.abc import Collection, Iterator, Sequence

from glassfirm.agents.transcript import Transcript, Turn
from glassfirm.base.output import clip
from glassfirm.records.transcript import Compacted, Text, ToolCall, ToolFinished

BYTES_PER_TOKEN = 3
"""Cautious for English and code, and about right for Chinese."""
DEFAULT_WINDOW = 128_000
MAX_RESULT = 30_000


def result_limit(window: int) -> int:
    """How many characters of one tool result the model gets."""
    return min(MAX_RESULT, window // 3)


def turn_size(turn: Turn) -> int:
    said = (p.arguments if isinstance(p, ToolCall) else p.text for p in turn.reply.parts)
    heard = [result.text for result in turn.results] + [note.text for note in turn.notes]
    return sum(len(text.encode()) + 60 for text in (*said, *heard)) // BYTES_PER_TOKEN


def is_full(transcript: Transcript, window: int) -> bool:
    """By the provider's count for the last request, plus an estimate for what came since."""
    if not transcript.turns or transcript.just_compacted:
        return False
    last = transcript.turns[-1]
    return last.reply.usage.input_tokens + turn_size(last) > window * 0.7


def compact(transcript: Transcript, window: int, handing_in: Collection[str]) -> Compacted | None:
    """Drop at least half of what is kept. None if nothing is left to drop."""
    turns, start = transcript.turns, transcript.compacted.replies
    if start == len(turns):
        return None
    sizes = [turn_size(turn) for turn in turns[start:]]
    room, keep = min(window // 5, sum(sizes) // 2), 0
    for size in reversed(sizes):
        if (room := room - size) < 0:
            break
        keep += 1
    dropped = turns[: len(turns) - keep]
    summary = "\n\n".join(_record(dropped, min(window // 8, 8000), handing_in))
    return Compacted(replies=len(dropped), summary=summary)


def _record(turns: Sequence[Turn], room: int, handing_in: Collection[str]) -> Iterator[str]:
    pairs = [pair for turn in turns for pair in zip(turn.reply.calls, turn.results, strict=False)]
    yield f"# Your first {len(turns)} turns, shortened\nRead a file again if you need it."
    if written := dict.fromkeys(_subject(call) for call, result in pairs if result.diff):
        yield clip(f"Files that you wrote: {', '.join(written)}", room // 2)
    steps = "\n".join(line for turn in turns[-30:] for line in _lines(turn))
    yield f"The last of those turns:\n{steps[-room:]}"
    for note in (note for turn in turns for note in turn.notes if note.kind == "steer"):
        yield note.text
    results = [result for _, result in pairs]
    if handed := [r for r in results if r.name in handing_in and not r.error]:
        yield f"The last accepted {handed[-1].name}:\n{clip(handed[-1].text, room)}"
    if failures := [result for result in results if result.error]:
        yield f"The last failure, from {failures[-1].name}:\n{clip(failures[-1].text, room)}"


def _lines(turn: Turn) -> Iterator[str]:
    yield from (f"- you said: {_line(p.text)}" for p in turn.reply.parts if isinstance(p, Text))
    for call, result in zip(turn.reply.calls, turn.results, strict=False):
        yield f"- {call.name} {_subject(call)}: {_outcome(result)}"


def _outcome(result: ToolFinished) -> str:
    return _line(result.text) if result.error else "ok"


def _subject(call: ToolCall) -> str:
    try:
        arguments = dict(json.loads(call.arguments))
    except (ValueError, TypeError):
        return ""
    return _line(str(arguments.get("path") or next(iter(arguments.values()), "")))


def _line(text: str) -> str:
    return " ".join(text[:160].split())
