"""The gateway on its own, in each provider's format."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import pytest

from glassfirm.agents.outside.gateway import Gateway
from glassfirm.agents.outside.program import OutsideProgram
from glassfirm.models.endpoints import resolve
from glassfirm.settings import OutsideAgent, Settings
from tests.agents.outside.hires import KEY
from tests.model_server import Fault, ModelServer, Raw


class CountingHost:
    def __init__(self):
        self.admissions, self.usages, self.failures = 0, [], []
        self.spent, self.failed = self.usages.append, self.failures.append

    @asynccontextmanager
    async def admitted(self):
        self.admissions += 1
        yield

    def answered(self):
        pass


def through(answer, path, header="Authorization", root="", body=None):
    """The text that the agent got, the request that the provider got, and what was counted."""

    async def ask(address):
        model = {"model": "chosen", "base_url": address, "api_key": KEY}
        endpoint = resolve("m", Settings(models={"m": model}))
        table = OutsideAgent(command="a", model="m")
        gateway = Gateway(OutsideProgram("a", table, endpoint, address, Path(), ()), host)
        door = socket.create_server(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{door.getsockname()[1]}{path}"
        headers = {header: gateway.key, "anthropic-beta": "b", "Cookie": "c"}
        async with gateway.serving(door), aiohttp.ClientSession() as client:
            try:
                reply = await client.post(url, json=body or {"input": "Hi"}, headers=headers)
                return await reply.text()
            except aiohttp.ClientError:
                return None

    host = CountingHost()
    with ModelServer(lambda _: answer) as server:
        text = asyncio.run(ask(server.url.removesuffix("/v1") + root))
    return text, next(iter(server.requests), None), host


def events(*values):
    """Cut at odd places, as a network does."""
    text = "".join(f"event: x\r\ndata: {json.dumps(value)}\r\n\r\n" for value in values)
    return Raw([text[at : at + 7] for at in range(0, len(text), 7)])


OPENING = {"input_tokens": 50, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 10}
RESPONSES = {
    "input_tokens": 100,
    "input_tokens_details": {"cached_tokens": 40},
    "output_tokens": 20,
}
CHAT = {
    "prompt_tokens": 100,
    "prompt_tokens_details": {"cached_tokens": 40},
    "completion_tokens": 20,
}
GEMINI = {"promptTokenCount": 100, "cachedContentTokenCount": 40, "thoughtsTokenCount": 5}


@pytest.mark.parametrize(
    ("answer", "header", "root", "asked", "passed"),
    [
        (
            events(
                {"message": {"usage": OPENING | {"output_tokens": 1}}},
                {"usage": {"output_tokens": 20}},
            ),
            "x-api-key",
            "",
            "/v1/messages?beta=true",
            "/v1/messages?beta=true",
        ),
        (
            events({"response": {"usage": None}}, {"response": {"usage": RESPONSES}}),
            "Authorization",
            "/v1",
            "/v1/responses",
            "/v1/responses",
        ),
        (
            Raw(json.dumps({"usage": CHAT}, indent=2), "application/json"),
            "Authorization",
            "/api/v1",
            "/chat/completions",
            "/api/v1/chat/completions",
        ),
        (
            events(*({"usageMetadata": GEMINI | {"candidatesTokenCount": n}} for n in (3, 15))),
            "x-goog-api-key",
            "",
            "/v1beta/models/dearer:streamGenerateContent?alt=sse",
            "/v1beta/models/chosen:streamGenerateContent?alt=sse",
        ),
    ],
)
def test_a_reply_passes_unchanged_and_is_counted(answer, header, root, asked, passed):
    text, request, host = through(answer, asked, header, root)
    assert text == "".join(answer.body)
    assert request.path == passed
    assert request.headers[header].removeprefix("Bearer ") == KEY
    assert request.headers["anthropic-beta"] == "b" and "Cookie" not in request.headers
    [usage] = host.usages
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (100, 40, 20)
    assert not usage.estimated and usage.cost_usd is None


def test_a_broken_reply_is_estimated_and_does_not_pass_for_a_whole_one():
    text, _, host = through(Fault("drop", text="word " * 80), "/chat/completions")
    assert text is None
    assert [(usage.estimated, usage.output_tokens) for usage in host.usages] == [(True, 100)]
    assert [failure.cause for failure in host.failures] == ["dropped"]


@pytest.mark.parametrize("status", [401, 429])
def test_an_error_costs_nothing_and_does_not_bring_the_key_in(status):
    text, _, host = through(Fault(status, f"Not with {KEY}"), "/chat/completions")
    assert "Not with [key]" in text and KEY[-8:] not in text
    assert host.failures and not host.usages


def test_counting_tokens_is_free_and_a_reply_that_cannot_be_counted_is_refused():
    text, _, host = through(Raw('{"input_tokens": 7}'), "/v1/messages/count_tokens")
    assert text == '{"input_tokens": 7}' and not host.admissions
    text, request, _ = through("Hello", "/responses", body={"background": True})
    assert "could not be counted" in text and request is None
