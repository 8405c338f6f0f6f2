"""The providers' own formats, through their SDKs, against a local server."""

import json
import socket

import pytest

from glassfirm.models import ContextOverflow
from glassfirm.models.endpoints import KEYS
from glassfirm.records.transcript import MessageSent, ModelReplied, Thinking, ToolCall
from glassfirm.records.usage import Usage
from glassfirm.settings import OFFERS
from tests.model_server import ModelServer, Raw, Reply, call
from tests.models.asking import KEY, WRITE, Asker, in_turn, results, sse, talk
from tests.models.formats import ARGUMENTS, SIGNATURE, STREAMS

MODELS = {model.partition(":")[0]: model for model in OFFERS}


every_provider = pytest.mark.parametrize("provider", STREAMS)


def whole(provider, cut=False):
    body, end = STREAMS[provider](cut)
    return Raw(body + end)


def error(status, body, **headers):
    return Raw(json.dumps(body), "application/json", status, headers)


def table(provider, url):
    model = MODELS[provider].replace("openai:", "openai-responses:")
    base = url if provider == "openai" else url.removesuffix("/v1")
    return {"model": model, "base_url": base, "api_key": KEY}


def asker(provider, server, **settings):
    return Asker(model=provider, models={provider: table(provider, server.url)}, **settings)


def two_turns(provider):
    with ModelServer(lambda request: whole(provider)) as server:
        ask = asker(provider, server)
        first = ask.reply()
        ask.reply(talk(first, *results(first)))
    return first, *server.requests


@every_provider
def test_a_reply_has_its_thinking_call_and_tokens(provider):
    reply, request, _ = two_turns(provider)
    assert (reply.parts[0].kind, reply.parts[0].text) == ("thinking", "Let me see.")
    assert [(each.name, each.arguments) for each in reply.calls] == [("write", ARGUMENTS)]
    assert reply.usage == Usage(
        input_tokens=100, output_tokens=20, cached_tokens=60, model_calls=1, cost_usd=None
    )
    assert not reply.cut
    assert (request.agent, request.node) == ("coder", "org-coder")
    assert any(KEY in value for value in request.headers.values())
    assert "You build things." in json.dumps(request.body)


def test_anthropic_gets_signed_thinking_back_and_is_asked_to_cache():
    _, first, second = two_turns("anthropic")
    assert first.path.startswith("/v1/messages")
    _, assistant, result = second.messages
    assert assistant["content"][:2] == [
        {"type": "thinking", "thinking": "Let me see.", "signature": SIGNATURE},
        {"type": "redacted_thinking", "data": "hidden"},
    ]
    assert result["content"][0]["tool_use_id"] == assistant["content"][2]["id"] == "toolu_1"
    assert second.body["cache_control"]["type"] == "ephemeral"
    assert second.body["system"][-1]["cache_control"]["type"] == "ephemeral"
    assert all(first.body[key] == second.body[key] for key in ("system", "tools"))
    assert first.body["max_tokens"] >= 16_000


def test_openai_gets_encrypted_reasoning_back_and_stores_nothing():
    _, first, second = two_turns("openai")
    assert first.path == "/v1/responses"
    assert first.body["store"] is False
    assert "reasoning.encrypted_content" in first.body["include"]
    thought, function, result = second.body["input"][-3:]
    assert (thought["id"], thought["encrypted_content"]) == ("rs_1", SIGNATURE)
    assert function["call_id"] == result["call_id"] == "call_1"
    assert second.body["input"][:-3] == first.body["input"]


def test_google_gets_the_signature_back_on_its_call():
    _, first, second = two_turns("google")
    assert ":streamGenerateContent" in first.path
    _, model, result = second.body["contents"]
    assert [part["thoughtSignature"] for part in model["parts"] if "functionCall" in part] == [
        SIGNATURE
    ]
    assert result["parts"][0]["functionResponse"]["name"] == "write"


def test_deepseek_gets_its_reasoning_back():
    _, _, second = two_turns("deepseek")
    assert second.messages[-2]["reasoning_content"] == "Let me see."


@every_provider
def test_a_conversation_moves_here_from_every_other_provider(provider):
    with ModelServer(lambda request: whole(request.agent)) as server:
        tables = {name: table(name, server.url) for name in STREAMS}
        ask, messages = Asker(models=tables), []
        for name in [*(other for other in STREAMS if other != provider), provider]:
            reply = ask.reply(talk(*messages, agent=name), name)
            messages += [reply, *results(reply)]
    sent = json.dumps(server.requests[-1].body, ensure_ascii=False)
    assert sent.count("报告.txt") == 3
    assert SIGNATURE not in sent
    assert "Let me see." not in sent


def test_a_conversation_moves_to_a_compatible_server():
    reply, *_ = two_turns("anthropic")
    with ModelServer(lambda request: Reply(calls=[call("write", path="b")])) as server:
        Asker(server).reply(talk(reply, *results(reply)))
    assert set(server.requests[0].messages[2]) == {"role", "content", "tool_calls"}


@every_provider
def test_broken_arguments_and_unfinished_thinking_can_be_sent_back(provider):
    def replied(part):
        return ModelReplied(model=provider, parts=(part,), usage=Usage(), seconds=0, cut=True)

    broken = replied(ToolCall(id="c1", name="write", arguments='{"path": "a'))
    reminder = MessageSent(kind="reminder", text="Go on.")
    with ModelServer(lambda request: whole(provider)) as server:
        conversation = talk(replied(Thinking(text="Hmm")), reminder, broken, *results(broken))
        asker(provider, server).reply(conversation)
    sent = json.dumps(server.requests[0].body)
    assert "INVALID_JSON" in sent
    assert "Hmm" not in sent


@every_provider
def test_a_reply_at_the_token_limit_is_marked(provider):
    with ModelServer(lambda request: whole(provider, cut=True)) as server:
        assert asker(provider, server).reply().cut


@every_provider
def test_every_retry_is_ours_and_is_reported(provider):
    body, _ = STREAMS[provider]()
    answers = [
        error(429, {"error": {"message": "Slow down", "code": 429}}, **{"Retry-After": "0.25"}),
        error(500, {"error": {"message": "Broken", "code": 500}}),
        Raw(body),
        Raw(""),
        whole(provider),
    ]
    with ModelServer(in_turn(*answers)) as server:
        ask = asker(provider, server)
        assert len(ask.reply().calls) == 1
    assert (len(server.requests), len(ask.retries)) == (5, 4)
    assert ask.retries[0].wait_seconds == 0.25
    assert ask.retries[2].usage.output_tokens > 0


@every_provider
def test_a_silent_stream_fails_in_the_end(provider):
    with ModelServer(lambda request: Raw(STREAMS[provider]()[0], hang=True)) as server:
        ask = asker(provider, server, model_idle_timeout=0.1, model_retries=1)
        assert "GLASSFIRM_MODEL_IDLE_TIMEOUT" in str(ask.failure())
    assert len(ask.retries) == 1


@every_provider
def test_cancelling_hangs_up(provider):
    with ModelServer(lambda request: Raw(STREAMS[provider]()[0], hang=True)) as server:
        ask = asker(provider, server)
        assert ask.stopped_at_first_batch()
        assert server.requests[0].aborted.wait(30)
    assert ask.streamed.startswith("Let me see.")


@every_provider
def test_a_refused_connection_is_given_up_on(provider):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}/v1"
        ask = Asker(model="m", models={"m": table(provider, url)})
        assert "cannot be reached after 4 tries" in str(ask.failure())


@pytest.mark.parametrize(
    ("provider", "status", "body", "said"),
    [
        ("anthropic", 401, {"type": "authentication_error", "message": KEY}, "refused the key"),
        ("anthropic", 400, {"message": "Your credit balance is too low"}, "no credit"),
        ("anthropic", 404, {"type": "not_found_error", "message": "model: x"}, "not found"),
        ("anthropic", 400, {"message": "prompt is too long: 9 tokens > 8 maximum"}, "this long"),
        ("openai", 401, {"message": f"Incorrect API key provided: {KEY}"}, "refused the key"),
        ("openai", 429, {"message": "Over quota", "code": "insufficient_quota"}, "no credit"),
        ("openai", 400, {"message": "Too big", "code": "context_length_exceeded"}, "this long"),
        ("google", 400, {"code": 400, "message": "API key not valid."}, "refused the key"),
        ("google", 400, {"message": "The input token count (9) exceeds the maximum"}, "this long"),
        ("deepseek", 402, {"message": "Insufficient Balance"}, "no credit"),
        ("deepseek", 400, {"message": "Model Not Exist"}, "not found"),
    ],
)
def test_what_a_retry_cannot_mend_fails_at_once(provider, status, body, said):
    with ModelServer(lambda request: error(status, {"error": body})) as server:
        failure = asker(provider, server).failure()
    assert said in str(failure)
    assert isinstance(failure, ContextOverflow) == (said == "this long")
    assert KEY not in str(failure)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("provider", "address", "suffix"),
    [
        ("anthropic", "ANTHROPIC_BASE_URL", ""),
        ("openai", "OPENAI_BASE_URL", "/v1"),
        ("google", "GOOGLE_GEMINI_BASE_URL", ""),
    ],
)
def test_the_usual_variables_are_enough(provider, address, suffix, monkeypatch):
    with ModelServer(lambda request: whole(provider)) as server:
        monkeypatch.setenv(address, server.url.removesuffix("/v1") + suffix)
        monkeypatch.setenv(KEYS[provider][-1], KEY)
        reply = Asker(model=MODELS[provider]).reply()
    assert reply.calls[0].name == "write"
    assert reply.usage.cost_usd is None
    assert any(KEY in value for value in server.requests[0].headers.values())


def test_the_key_variables_are_those_that_pydantic_ai_reads():
    from pydantic_ai.providers import infer_provider_class

    compared = 0
    for provider, variables in KEYS.items():
        try:
            theirs = infer_provider_class(provider).credential_env_vars
        except ImportError:
            continue
        compared += 1
        assert variables in ((), theirs), provider
    assert compared > 10


@pytest.mark.filterwarnings("ignore:.*replayed thinking block")
def test_anthropic_is_told_only_once_that_compaction_made_its_thinking_stale():
    stale = "Invalid signature. The block is bound to a different conversation."
    note = {"type": "thinking_dropped", "reason": "prefix_binding_mismatch", "path": "messages.1"}

    def answer(request):
        if request.turn and "block_binding" not in request.body.get("thinking", {}):
            return error(400, {"error": {"type": "invalid_request_error", "message": stale}})
        start, *rest = whole("anthropic").body
        event = json.loads(start.partition("data: ")[2])
        event["message"]["input_transformations"] = [note] if request.turn else []
        return Raw([*sse(event), *rest])

    with ModelServer(answer) as server:
        binding = table("anthropic", server.url) | {"model": "anthropic:claude-sonnet-5-5"}
        ask, messages = Asker(model="m", models={"m": binding}), []
        for _ in range(3):
            reply = ask.reply(talk(*messages))
            messages += [reply, *results(reply)]
    assert [request.turn for request in server.requests] == [0, 1, 1, 2]


def test_schema_mode_works_through_a_provider_too():
    read = WRITE.model_copy(update={"name": "read"})
    with ModelServer(lambda request: call("write", path="a")) as server:
        chat = {"model": "openai-chat:gpt-6.2-sol", "api_key": KEY, "tool_mode": "schema"}
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OPENAI_BASE_URL", server.url)
            patch.setenv("OPENAI_API_KEY", "sk-other")
            reply = Asker(model="m", models={"m": chat}).reply(talk(tools=[WRITE, read]))
    assert [(each.name, each.arguments) for each in reply.calls] == [("write", '{"path":"a"}')]
    assert server.requests[0].tools == ["write", "read"]
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
