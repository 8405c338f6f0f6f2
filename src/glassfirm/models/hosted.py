"""Anthropic, OpenAI, Google, DeepSeek and the other providers of Pydantic AI."""

import warnings
from contextlib import AsyncExitStack
from typing import Any

from pydantic_ai import exceptions as raised
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters, infer_model
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from glassfirm.models.endpoints import Endpoint
from glassfirm.models.failures import Cause, ModelError, refusal
from glassfirm.models.history import to_messages, to_parts, written
from glassfirm.models.stream import Stream
from glassfirm.models.types import Conversation, ModelAnswer, Schema, Tokens

_CAUSES: dict[type[Exception], Cause] = {
    raised.ModelQuotaExceededError: "account",
    raised.ModelAuthenticationError: "key",
    raised.ModelContextWindowExceededError: "overflow",
    raised.ModelNotFoundError: "unknown",
    raised.ModelRateLimitError: "limited",
    raised.ModelEmptyResponseError: "empty",
    raised.ContentFilterError: "filtered",
    raised.UserError: "rejected",
}

_NEVER = 24 * 3600
"""Seconds. The SDKs' own timeout must not come before the idle timeout."""

# Compaction changes the prefix that Anthropic's thinking is bound to. That is no news to a person.
warnings.filterwarnings("ignore", message=".*thinking block.*", module=r"pydantic_ai\.")


class Hosted:
    def __init__(self, endpoint: Endpoint) -> None:
        self._name = endpoint.name
        options: dict[str, Any] = {}
        if endpoint.key:
            options["api_key"] = endpoint.key.get_secret_value()
        if endpoint.base_url:
            options["base_url"] = endpoint.base_url
        try:
            self._model = infer_model(
                f"{endpoint.provider}:{endpoint.model}",
                lambda provider: infer_provider_class(provider)(**options),
            )
        except Exception as error:  # A missing package, or credentials that an SDK cannot find.
            raise ModelError(
                "setup", f"The model {endpoint.name} cannot be used: {error}"
            ) from None
        settings: dict[str, Any] = {"max_retries": 0, "timeout": _NEVER, "cache": True}
        if endpoint.max_output_tokens:
            settings["max_tokens"] = endpoint.max_output_tokens
        if endpoint.provider in ("openai", "openai-responses", "azure-responses"):
            # The journal holds the conversation. Summaries would need a verified organisation.
            settings["openai_store"] = False
        else:
            settings["thinking_summary"] = True
        self._settings = ModelSettings(**settings)  # type: ignore[typeddict-item]
        self._open: AsyncExitStack | None = None

    async def ask(
        self, conversation: Conversation, stream: Stream, schema: Schema | None = None
    ) -> ModelAnswer:
        if self._open is None:
            self._open = AsyncExitStack()
            await self._open.enter_async_context(self._model)
        try:
            async with model_request_stream(
                self._model,
                to_messages(conversation, self._name),
                model_settings=self._settings | {"extra_headers": conversation.labels},
                model_request_parameters=_parameters(conversation, schema),
                instrument=False,
            ) as events:
                try:
                    async for event in events:
                        _show(event, stream)
                        if stream.full:
                            break
                finally:
                    used = events.usage
                    if used.input_tokens or used.output_tokens:
                        stream.tokens = Tokens(
                            used.input_tokens,
                            used.output_tokens,
                            used.cache_read_tokens,
                            used.cache_write_tokens,
                        )
                response = events.get()
        except Exception as error:  # The SDKs let errors of many kinds through from a bad stream.
            raise _failure(error) from None
        if response.finish_reason == "content_filter":
            raise ModelError("filtered", "a content filter stopped the reply")
        # The provider's own word: where there is none, Pydantic AI may assume a normal end.
        reason = (response.provider_details or {}).get("finish_reason")
        if self._model.system == "xai":  # Its own word is not passed on.
            reason = response.finish_reason
        if response.finish_reason == "error":
            raise ModelError("server", f"the reply ended with the reason {reason}")
        if reason is None and not stream.full:
            raise ModelError("dropped", "the stream ended before the reply was complete")
        return ModelAnswer(
            list(to_parts(response)), cut=response.finish_reason == "length" or stream.full
        )

    async def aclose(self) -> None:
        if self._open:
            await self._open.aclose()


def _parameters(conversation: Conversation, schema: Schema | None) -> ModelRequestParameters:
    if schema:
        shape = OutputObjectDefinition(schema, name="tool_call", strict=False)
        return ModelRequestParameters(output_mode="native", output_object=shape)
    tools = [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=tool.parameters,
            strict=False,
        )
        for tool in conversation.tools
    ]
    return ModelRequestParameters(function_tools=tools)


def _show(event: ai.ModelResponseStreamEvent, stream: Stream) -> None:
    stream.alive()
    match event:
        case ai.PartStartEvent(part=ai.TextPart(content=text)):
            stream.add("text", text)
        case ai.PartStartEvent(part=ai.ThinkingPart(content=text)):
            stream.add("thinking", text)
        case ai.PartStartEvent(part=ai.ToolCallPart(args=arguments)):
            stream.add("tool_call", written(arguments))
        case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)):
            stream.add("text", text)
        case ai.PartDeltaEvent(delta=ai.ThinkingPartDelta(content_delta=thought)):
            stream.add("thinking", thought or "")
        case ai.PartDeltaEvent(delta=ai.ToolCallPartDelta(args_delta=arguments)):
            stream.add("tool_call", written(arguments))


def _failure(error: Exception) -> ModelError:
    if isinstance(error, raised.ModelConnectionError):
        cause: Cause = "unreachable" if error.phase == "connect" else "dropped"
        return ModelError(cause, error.message)
    if isinstance(error, raised.ModelHTTPError):
        status = error.status_code if error.status_code >= 400 else None
        failure = refusal(status, error.body, error.headers)
    elif isinstance(error, raised.ModelAPIError):
        failure = refusal(None, error.body or error.message)
    else:
        failure = ModelError("server", f"{type(error).__name__}: {error}")
    if failure.cause in ("server", "rejected", "limited"):
        known = (cause for kind, cause in _CAUSES.items() if isinstance(error, kind))
        failure.cause = next(known, failure.cause)
    if failure.retry_after is None and isinstance(error, raised.ModelAPIError):
        failure.retry_after = error.retry_after  # Google gives it in the body.
    return failure
