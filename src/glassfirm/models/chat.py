"""The Chat Completions format: a conversation as a request, and chunks as a reply."""

from base64 import b64encode
from dataclasses import dataclass, field
from typing import Any

from glassfirm.base.text import storable
from glassfirm.models.failures import ModelError, refusal
from glassfirm.models.stream import Stream
from glassfirm.models.types import (
    Conversation,
    ModelAnswer,
    Picture,
    Schema,
    Tokens,
    compact,
    sendable,
)
from glassfirm.records.transcript import ModelReplied, Part, Text, Thinking, ToolCall, ToolFinished

Json = dict[str, Any]


def request_body(conversation: Conversation, name: str, schema: Schema | None) -> Json:
    """The body of a request to the model `name`, which gets no other model's thinking."""
    messages: list[Json] = [{"role": "user", "content": conversation.brief}]
    if conversation.instructions:
        messages.insert(0, {"role": "system", "content": conversation.instructions})
    for index, message in enumerate(conversation.messages):
        if isinstance(message, ModelReplied):
            messages.append(_assistant(message, own=message.model == name))
        elif isinstance(message, ToolFinished):
            result = {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
            messages.append(result)
        elif messages[-1]["role"] == "user":
            # Many chat templates refuse two user turns in a row.
            messages[-1]["content"] += f"\n\n{message.text}"
        else:
            messages.append({"role": "user", "content": message.text})
        if pictures := conversation.pictures_after(index):
            said = [messages.pop()["content"]] if messages[-1]["role"] == "user" else []
            messages.append(_showing(pictures, said))
    body: Json = {"messages": messages}
    if conversation.tools:
        body["tools"] = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                },
            }
            for tool in conversation.tools
        ]
    if schema:
        constraint = {"name": "tool_call", "schema": schema}
        body["response_format"] = {"type": "json_schema", "json_schema": constraint}
    return body


def _showing(pictures: list[Picture], said: list[str]) -> Json:
    content: list[Json] = [{"type": "text", "text": text} for text in said]
    for picture in pictures:
        url = f"data:image/jpeg;base64,{b64encode(picture.jpeg).decode()}"
        content.append({"type": "text", "text": f"{picture.name}:"})
        content.append({"type": "image_url", "image_url": {"url": url}})
    return {"role": "user", "content": content}


def _assistant(reply: ModelReplied, *, own: bool) -> Json:
    message: Json = {"role": "assistant", "content": ""}
    for part in reply.parts:
        kept = part.provider if own and part.provider else {}
        if isinstance(part, Text):
            message["content"] += part.text
        elif isinstance(part, ToolCall):
            function = {"name": part.name, "arguments": sendable(part.arguments)}
            call = {"id": part.id, "type": "function", "function": function}
            if "extra_content" in kept:
                call["extra_content"] = kept["extra_content"]
            message.setdefault("tool_calls", []).append(call)
        elif "reasoning_details" in kept:
            message["reasoning_details"] = kept["reasoning_details"]
        elif "field" in kept:
            message[kept["field"]] = part.text
    return message


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    provider: Json | None = None


class Reader:
    """Puts a reply together. This runs for every chunk of every agent, so it does little."""

    def __init__(self, stream: Stream) -> None:
        self.finish: str | None = None
        self._stream = stream
        self._text: list[str] = []
        self._thinking: list[str] = []
        self._field: str | None = None
        self._details: list[Json] = []
        self._calls: list[_Call] = []
        self._open: dict[object, _Call] = {}

    def read(self, chunk: Json) -> None:
        if usage := chunk.get("usage"):
            details = usage.get("prompt_tokens_details") or {}
            cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
            counts = usage.get("prompt_tokens"), usage.get("completion_tokens"), cached
            self._stream.tokens = Tokens(*(max(0, int(count or 0)) for count in counts))
        error = chunk.get("error")
        if error or chunk.get("object") == "error":
            code = (error if isinstance(error, dict) else chunk).get("code")
            raise refusal(code if isinstance(code, int) and 400 <= code < 600 else None, chunk)
        choices = chunk.get("choices")
        if not choices:
            return
        choice = choices[0]
        if delta := choice.get("delta"):
            self._delta(delta)
        elif message := choice.get("message"):
            calls = enumerate(message.get("tool_calls") or ())
            self._delta(message | {"tool_calls": [call | {"index": n} for n, call in calls]})
        self.finish = choice.get("finish_reason") or self.finish

    def answer(self) -> ModelAnswer:
        if self.finish == "content_filter":
            raise ModelError("filtered", "a content filter stopped the reply")
        if self.finish in ("error", "abort", "insufficient_system_resource"):
            raise ModelError("server", f"the reply ended with the reason {self.finish}")
        if self.finish is None and not self._stream.full:
            raise ModelError("dropped", "the stream ended before the reply was complete")
        parts: list[Part] = []
        if self._thinking or self._details:
            kept = {"reasoning_details": self._details} if self._details else {"field": self._field}
            parts.append(Thinking(text=storable("".join(self._thinking)), provider=kept))
        if (text := "".join(self._text)).strip():
            parts.append(Text(text=storable(text)))
        for call in self._calls:
            name, arguments = storable(call.name), storable("".join(call.arguments))
            parts.append(
                ToolCall(id=call.id, name=name, arguments=arguments, provider=call.provider)
            )
        return ModelAnswer(parts, cut=self.finish in ("length", "model_length", None))

    def _delta(self, delta: Json) -> None:
        thought = delta.get("reasoning_content") or delta.get("reasoning")
        if thought and isinstance(thought, str):
            self._field = "reasoning_content" if delta.get("reasoning_content") else "reasoning"
            self._thinking.append(thought)
            self._stream.add("thinking", thought)
        for detail in delta.get("reasoning_details") or ():
            self._detail(detail)
        if text := delta.get("content") or delta.get("refusal"):
            if not isinstance(text, str):
                text = "".join(block.get("text", "") for block in text)
            self._text.append(text)
            self._stream.add("text", text)
        for piece in delta.get("tool_calls") or ():
            self._call(piece)

    def _call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        call_id, name = str(piece.get("id") or ""), str(function.get("name") or "")
        index = piece.get("index")
        call = self._open.get(index)
        # Some servers give every call the same index, or none: a named piece then starts the next.
        if call is None or (
            name and call.name and (call_id != call.id if call_id else index is None)
        ):
            call = self._open[index] = _Call()
            self._calls.append(call)
        call.id = call.id or call_id
        call.name = call.name or name
        if extra := piece.get("extra_content"):
            call.provider = {"extra_content": extra}
        if arguments := function.get("arguments"):
            text = arguments if isinstance(arguments, str) else compact(arguments)
            call.arguments.append(text)
            self._stream.add("tool_call", text)

    def _detail(self, detail: Json) -> None:
        """OpenRouter streams signed thinking in pieces, and needs each block back whole."""
        last = self._details[-1] if self._details else {}
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
        if key and all(last.get(same) == detail.get(same) for same in ("type", "index")):
            text = (last.get(key) or "") + (detail.get(key) or "")
            last |= {name: value for name, value in detail.items() if value} | {key: text}
        else:
            self._details.append(detail)
