"""A trial tool call, to learn whether a model works and in which tool mode."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from pydantic_core import from_json

from glassfirm.models.endpoints import COMPATIBLE, SCRIPTED, Endpoint
from glassfirm.models.failures import ModelError
from glassfirm.models.retries import unavailable
from glassfirm.models.types import Conversation, sendable
from glassfirm.records.transcript import ModelReplied, ToolSpec
from glassfirm.settings import ToolMode

Ask = Callable[[Endpoint, Conversation], Awaitable[ModelReplied]]

TRIAL = Conversation(
    instructions="You act only by calling tools.",
    brief='Call the tool echo with the word "ready".',
    tools=[
        ToolSpec(
            name="echo",
            description="Repeat a word.",
            parameters={
                "type": "object",
                "properties": {"word": {"type": "string"}},
                "required": ["word"],
            },
        )
    ],
    headers={"X-Glassfirm-Agent": "doctor"},
)


@dataclass(frozen=True)
class ModelTest:
    ok: bool
    """The model works as it is set now."""
    tool_mode: ToolMode | None
    """The mode that worked, if any did."""
    message: str


async def probe(endpoint: Endpoint, ask: Ask) -> ModelTest:
    name, setting = endpoint.name, endpoint.setting("tool_mode")
    if endpoint.provider == SCRIPTED:
        return ModelTest(True, "native", f"{name} is a valid script, not a real model.")
    modes: list[ToolMode] = [endpoint.tool_mode]
    if endpoint.provider == COMPATIBLE or endpoint.tool_mode == "schema":
        modes.append("schema" if endpoint.tool_mode == "native" else "native")
    problem = f"{name} answered, but made no valid tool call. Choose a more capable model."
    for mode in modes:
        try:
            replied = await _adapting(ask, replace(endpoint, tool_mode=mode))
        except ModelError as failure:
            problem = str(unavailable(failure, replace(endpoint, tool_mode=mode), 1))
            if failure.cause in ("rejected", "empty", "server"):
                continue
            break
        if not any(
            call.name == "echo" and "word" in from_json(sendable(call.arguments))
            for call in replied.calls
        ):
            continue
        if mode == endpoint.tool_mode:
            took = f"{replied.seconds:.1f} s"
            return ModelTest(True, mode, f"{name} made a tool call in {mode} mode, in {took}.")
        advice = f"makes tool calls only in {mode} mode. Set {setting} to {mode}."
        return ModelTest(False, mode, f"{name} {advice}")
    return ModelTest(False, None, problem)


async def _adapting(ask: Ask, endpoint: Endpoint) -> ModelReplied:
    while True:
        try:
            return await ask(endpoint, TRIAL)
        except ModelError as failure:
            if failure.cause != "adapted":
                raise
