"""The provider that reads its replies from a file."""

import asyncio

from glassfirm.base.errors import Invalid
from glassfirm.models.failures import ModelError
from glassfirm.models.script import load_script, moments
from glassfirm.models.stream import Stream
from glassfirm.models.types import Conversation, ModelAnswer, Schema, compact
from glassfirm.records.transcript import Part, Text, Thinking, ToolCall

_TICK = 0.05


class Scripted:
    def __init__(self, path: str) -> None:
        self._path = path

    async def ask(
        self, conversation: Conversation, stream: Stream, schema: Schema | None = None
    ) -> ModelAnswer:
        try:
            script = await asyncio.to_thread(load_script, self._path)
        except Invalid as error:
            raise ModelError("setup", str(error)) from None
        agent = conversation.headers.get("X-Glassfirm-Agent", "")
        reply = script.reply_for(agent, conversation)
        if reply is None:
            *_, now = moments(conversation)
            raise ModelError(
                "setup",
                f"The script {self._path} has no reply for turn {now.turn} of {agent}."
                f" Add one under agents.{agent}. The last message began: {now.last[:150]}",
            )
        parts: list[Part] = []
        if reply.thinking:
            parts.append(Thinking(text=reply.thinking))
        if reply.text:
            parts.append(Text(text=reply.text))
        for call in reply.calls:
            written = call.arguments if isinstance(call.arguments, str) else compact(call.arguments)
            parts.append(ToolCall(id="", name=call.name, arguments=written))
        for part in parts:
            text = part.arguments if isinstance(part, ToolCall) else part.text
            if script.pace is None:
                stream.add(part.kind, text)
                continue
            step = max(1, int(min(len(text), script.pace * _TICK)))
            for start in range(0, len(text), step):
                stream.alive()
                stream.add(part.kind, text[start : start + step])
                await asyncio.sleep(step / script.pace)
        return ModelAnswer(parts)

    async def aclose(self) -> None:
        """It holds nothing open."""
