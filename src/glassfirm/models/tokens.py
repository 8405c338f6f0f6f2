"""Estimating tokens where the provider has not counted them."""

from collections.abc import Iterable

from glassfirm.models.types import Conversation, compact
from glassfirm.records.transcript import Message, ModelReplied, ToolCall

BYTES_PER_TOKEN = 3
"""For making a text fit: this many bytes of English, code or Chinese come to a token or less."""
_FRAMING = 4
"""The tokens that a provider puts around each text of a request."""


def estimate_tokens(text: str) -> int:
    """About four ASCII characters make a token, and any other character makes one."""
    plain = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
    return (plain + 3) // 4 + len(text) - plain


def estimate_messages(messages: Iterable[Message]) -> int:
    return _estimate_all(text for message in messages for text in _texts(message))


def estimate_request(conversation: Conversation) -> int:
    tools = [tool.name + tool.description + compact(tool.parameters) for tool in conversation.tools]
    prompt = _estimate_all([conversation.instructions, conversation.brief, *tools])
    return prompt + estimate_messages(conversation.messages)


def _estimate_all(texts: Iterable[str]) -> int:
    return sum(estimate_tokens(text) + _FRAMING for text in texts)


def _texts(message: Message) -> list[str]:
    if not isinstance(message, ModelReplied):
        return [message.text]
    return [
        part.name + part.arguments if isinstance(part, ToolCall) else part.text
        for part in message.parts
    ]
