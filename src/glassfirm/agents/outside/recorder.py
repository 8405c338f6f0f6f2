"""Turning what an outside agent reports, and what the gateway counts, into transcript events."""

import difflib
import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from acp import schema

from glassfirm.agents.compaction import MAX_RESULT
from glassfirm.base.output import OUTPUT_LIMIT, Capture, clip
from glassfirm.base.secrets import Mask
from glassfirm.models.types import compact
from glassfirm.records.payload import Payload
from glassfirm.records.transcript import (
    ModelReplied,
    ModelStreamed,
    Part,
    Text,
    Thinking,
    ToolCall,
    ToolFinished,
)
from glassfirm.records.usage import Usage

MAX_SAID = 8_000_000
_MAX_HELD = 256_000_000
"""The most characters in calls that have not ended, counting pictures, which are not recorded."""
_QUIET_SECONDS = 1
_MAX_DIFFED = 2000
"""The most lines that are compared: difflib can take quadratic time, on the event loop."""
_FIELDS = ("title", "name", "kind", "status", "content", "locations", "raw_input", "raw_output")

Report = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate


@dataclass(eq=False)
class ReportedCall:
    """A tool call, which the agent describes bit by bit."""

    id: str
    told: dict[str, Any] = field(default_factory=dict)
    began: float = field(default_factory=time.monotonic)
    asked: bool = False
    edits: list[schema.FileEditToolCallContent] = field(default_factory=list)
    """The changes to files. They are kept apart from `told`, where the result replaces them."""
    printed: Capture = field(default_factory=Capture)
    weight: int = 0
    """Roughly the characters that it holds."""

    @property
    def kind(self) -> str:
        return str(self.told.get("kind", "other"))

    @property
    def name(self) -> str:
        return str(self.told.get("name") or self.kind)[:100]

    @property
    def ended(self) -> bool:
        return self.told.get("status") in ("completed", "failed")

    @property
    def ready(self) -> bool:
        """Whether its arguments are complete. While it is pending, they are still arriving."""
        return self.asked or self.told.get("status", "pending") != "pending"

    @property
    def arguments(self) -> dict[str, Any]:
        given = self.told.get("raw_input")
        if given and isinstance(given, dict):
            return given
        paths = [location.path for location in self.told.get("locations", ())]
        known = {"title": self.told.get("title"), "paths": paths, "input": given}
        return {name: value for name, value in known.items() if value}


@dataclass(eq=False)
class _Words:
    kind: Literal["text", "thinking"]
    pieces: list[str] = field(default_factory=list)


class Recorder:
    """Gathers what the agent reports, and emits it as events when `settle` is called."""

    def __init__(
        self, model: str, root: Path, mask: Mask, emit: Callable[[Payload], None], calls: int
    ) -> None:
        self.size = 0
        """Characters for the journal, since this was last set."""
        self._held = 0
        self.heard = time.monotonic()
        self._model, self._root, self._mask, self._emit = model, root, mask, emit
        self._numbers = itertools.count(calls + 1)
        self._calls: dict[str, ReportedCall] = {}
        self._parts: list[_Words | ReportedCall] = []
        self._ended: list[ReportedCall] = []
        self._usage: Usage | None = None
        self._unstreamed = _Words("text")
        self._since = time.monotonic()

    def hear(self, update: object) -> None:
        self.heard = time.monotonic()
        match update:
            case schema.AgentMessageChunk(content=content):
                self._say("text", _text(content))
            case schema.AgentThoughtChunk(content=content):
                self._say("thinking", _text(content))
            case schema.AgentPlanUpdate(entries=entries):
                self._say("thinking", "".join(f"\n- [{e.status}] {e.content}" for e in entries))
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self.call(update)

    def call(self, report: Report) -> ReportedCall:
        call = self._calls.get(report.tool_call_id)
        if call is None or (call.ended and not isinstance(report, schema.ToolCallProgress)):
            # Ids of our own, because an agent's are unique only within one session, if that.
            call = ReportedCall(f"c{next(self._numbers)}", printed=Capture(self._mask))
            self._calls[report.tool_call_id] = call
            self._parts.append(call)
            self.size += 1000
        if not call.ended:
            told = {name: getattr(report, name, None) for name in _FIELDS}
            call.told |= {name: value for name, value in told.items() if value is not None}
            edits = [
                c for c in report.content or () if isinstance(c, schema.FileEditToolCallContent)
            ]
            call.edits = edits or call.edits
            match report.field_meta:  # Codex sends a command's output in no other way
                case {"terminal_output_delta": {"data": str(data)}}:
                    call.printed.add(data.encode(errors="replace"))
            weight = len(repr((call.told, call.edits)))
            if report.field_meta:
                weight += OUTPUT_LIMIT
            self._held, call.weight = self._held + weight - call.weight, weight
            if call.ended:
                self._ended.append(call)
        return call

    def spent(self, usage: Usage) -> None:
        self.heard = time.monotonic()
        self._usage = self._usage + usage if self._usage else usage

    @property
    def unsure(self) -> bool:
        """Whether the agent may be in the middle of saying a secret."""
        last = self._parts[-1] if self._parts else None
        if not isinstance(last, _Words):
            return False
        _, held = self._mask.split("".join(last.pieces))
        return bool(held)

    @property
    def flooded(self) -> bool:
        return self.size > MAX_SAID or self._held > _MAX_HELD

    @property
    def due(self) -> bool:
        """Whether to settle now. An agent reports a reply just after the gateway has counted it."""
        quiet = time.monotonic() - self.heard > _QUIET_SECONDS
        return bool(self._ended or quiet) and not self.unsure

    def stream(self, *, whole: bool = False) -> None:
        words = self._unstreamed
        text = "".join(words.pieces)
        ready, held = (text, "") if whole else self._mask.split(text)
        words.pieces = [held]
        if ready:
            self._emit(ModelStreamed(kind=words.kind, text=self._mask(ready)))

    def settle(self, *, whole: bool = False) -> None:
        """Record a reply with what has gathered, and then the results of its calls."""
        waiting: list[_Words | ReportedCall] = [
            part
            for part in self._parts
            if isinstance(part, ReportedCall) and not (whole or part.ready)
        ]
        unsure = self.unsure and not whole
        if unsure:
            waiting.append(self._parts[-1])
        parts = [self._part(part) for part in self._parts if part not in waiting]
        parts = [part for part in parts if isinstance(part, ToolCall) or part.text.strip()]
        if parts or self._usage:
            self._emit(
                ModelReplied(
                    model=self._model,
                    parts=tuple(parts),
                    usage=self._usage or Usage(),
                    seconds=round(time.monotonic() - self._since, 3),
                )
            )
            if not unsure:
                self._unstreamed = _Words("text")
        for call in self._ended:
            self._emit(self._result(call))
            self._held -= call.weight
            call.told, call.edits, call.printed = {"status": call.told["status"]}, [], Capture()
        self._parts, self._ended, self._usage = waiting, [], None
        self._since = time.monotonic()

    def describe(self, call: ReportedCall) -> str:
        """All that the agent has said of what the call will do."""
        lines = [
            f"{name}: {value if isinstance(value, str) else compact(value)}"
            for name, value in call.arguments.items()
        ]
        return self._mask("\n".join([*lines, self._diff(call)]).strip())

    def _say(self, kind: Literal["text", "thinking"], text: str) -> None:
        self.size += len(text)
        last = self._parts[-1] if self._parts else None
        if not (isinstance(last, _Words) and last.kind == kind):
            last = _Words(kind)
            self._parts.append(last)
        last.pieces.append(text)
        if self._unstreamed.kind != kind:
            self.stream(whole=True)
            self._unstreamed = _Words(kind)
        self._unstreamed.pieces.append(text)

    def _part(self, part: _Words | ReportedCall) -> Part:
        if isinstance(part, _Words):
            text = self._mask("".join(part.pieces))
            return Text(text=text) if part.kind == "text" else Thinking(text=text)
        arguments = clip(self._mask(compact(part.arguments)), OUTPUT_LIMIT)
        self.size += len(arguments)
        return ToolCall(id=part.id, name=self._mask(part.name), arguments=arguments)

    def _result(self, call: ReportedCall) -> ToolFinished:
        content, raw = call.told.get("content", ()), call.told.get("raw_output", "")
        texts = [_text(c.content) for c in content if isinstance(c, schema.ContentToolCallContent)]
        raw = raw if isinstance(raw, str) else compact(raw)
        whole = "\n".join(texts) or call.printed.text() or raw
        whole = clip(self._mask(whole), OUTPUT_LIMIT)
        failed = call.told["status"] == "failed"
        diff = "" if failed else clip(self._mask(self._diff(call)), OUTPUT_LIMIT)
        self.size += len(whole) + len(diff)
        return ToolFinished(
            call_id=call.id,
            name=self._mask(call.name),
            text=clip(whole, MAX_RESULT),
            error=failed,
            seconds=round(time.monotonic() - call.began, 3),
            output=whole if len(whole) > MAX_RESULT else None,
            diff=diff or None,
        )

    def _diff(self, call: ReportedCall) -> str:
        return "".join(f"{line}\n" for edit in call.edits for line in self._changes(edit))

    def _changes(self, edit: schema.FileEditToolCallContent) -> Iterator[str]:
        path = edit.path.removeprefix(f"{self._root}/")
        old, new = (edit.old_text or "").splitlines(), edit.new_text.splitlines()
        if min(len(old), len(new)) > _MAX_DIFFED:
            return iter([f"--- a/{path}", f"+++ b/{path}", "[too long to compare here]"])
        return difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm="")


def _text(block: object) -> str:
    if isinstance(block, schema.TextContentBlock):
        return block.text
    return f"[{getattr(block, 'uri', None) or getattr(block, 'type', 'content')}]"
