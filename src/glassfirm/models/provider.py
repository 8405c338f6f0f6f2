"""What each kind of provider implements."""

from typing import Protocol

from glassfirm.models.stream import Stream
from glassfirm.models.types import Conversation, ModelAnswer, Schema


class Provider(Protocol):
    async def ask(
        self, conversation: Conversation, stream: Stream, schema: Schema | None = None
    ) -> ModelAnswer:
        """Make one request, and never retry it. Fails only by raising `ModelError`.

        Text and token counts go to `stream` as they arrive. With `schema`, the text must match it.
        """

    async def aclose(self) -> None: ...
