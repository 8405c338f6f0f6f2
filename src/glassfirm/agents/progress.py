"""Noticing that an agent is getting nowhere: first a reminder, then the end of its attempt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from glassfirm.agents.transcript import Turn

MAX_SILENT = 3
MAX_REPEATS = 4
MAX_ERRORS = 8
_MEMORY = 12
LOOKS_BACK = _MEMORY + MAX_REPEATS
"""Of older turns, only those that handed something in matter."""


@dataclass(frozen=True)
class Stall:
    message: str
    final: bool


def stall(turns: Sequence[Turn], tries: Mapping[str, int]) -> Stall | None:
    """`tries` has each tool that hands work in, with the refusals that it allows."""
    since = _trailing(turns, lambda t: not any(r.name in tries and not r.error for r in t.results))
    for name, limit in tries.items():
        refusals = [r for turn in since for r in turn.results if r.name == name]
        if len(refusals) >= limit:
            return Stall(f"{name} was refused {limit} times. {refusals[-1].text}", final=True)
    if silent := _trailing(since, lambda turn: not turn.reply.calls):
        if len(silent) >= MAX_SILENT:
            return Stall(f"It replied {MAX_SILENT} times without calling a tool.", final=True)
        cut = "Your reply was cut off at the length limit; be shorter. " * silent[-1].reply.cut
        words = (
            f"{cut}Only tool calls count: that reply did nothing. End with {' or '.join(tries)}."
        )
        return Stall(words, final=False)
    if len(_trailing(since, lambda turn: all(r.error for r in turn.results))) >= MAX_ERRORS:
        return Stall(f"Its last {MAX_ERRORS} turns had nothing but errors.", final=True)
    repeats = _repeats(since)
    if repeats >= MAX_REPEATS:
        return Stall("It kept repeating the same calls.", final=True)
    if repeats >= MAX_REPEATS // 2:
        advice = (
            "The last one failed, and will fail again. Find the cause and change it."
            if any(result.error for result in since[-1].results)
            else f"If the work is done, call {' or '.join(tries)} now. If not, do something new."
        )
        return Stall(f"You are repeating the same calls. {advice}", final=False)
    return None


def _repeats(turns: Sequence[Turn]) -> int:
    """How many turns in a row have done only what a recent one did."""
    recent = turns[-LOOKS_BACK:]
    calls = [[(call.name, call.arguments) for call in turn.reply.calls] for turn in recent]
    count = 0
    while calls and calls.pop() in calls[-_MEMORY:]:
        count += 1
    return count


def _trailing(turns: Sequence[Turn], holds: Callable[[Turn], bool]) -> list[Turn]:
    return list(takewhile(holds, reversed(turns)))[::-1]
