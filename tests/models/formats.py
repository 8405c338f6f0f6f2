"""One reply, with thinking and a tool call, as each provider streams it."""

import base64
import json

from tests.models.asking import sse

ARGUMENTS = '{"path":"报告.txt"}'
SIGNATURE = base64.b64encode(b"signed by the provider").decode()


def anthropic(cut=False):
    def block(index, start, *deltas):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}

    usage = {
        "input_tokens": 30,
        "cache_read_input_tokens": 60,
        "cache_creation_input_tokens": 10,
        "output_tokens": 1,
    }
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []}
    return sse(
        {"type": "message_start", "message": message | {"usage": usage}},
        *block(
            0,
            {"type": "thinking", "thinking": "", "signature": ""},
            {"type": "thinking_delta", "thinking": "Let me see."},
            {"type": "signature_delta", "signature": SIGNATURE},
        ),
        *block(1, {"type": "redacted_thinking", "data": "hidden"}),
        *block(
            2,
            {"type": "tool_use", "id": "toolu_1", "name": "write", "input": {}},
            {"type": "input_json_delta", "partial_json": ARGUMENTS[:5]},
            {"type": "input_json_delta", "partial_json": ARGUMENTS[5:]},
        ),
    ), sse(
        {
            "type": "message_delta",
            "delta": {"stop_reason": "max_tokens" if cut else "tool_use"},
            "usage": {"output_tokens": 20},
        },
        {"type": "message_stop"},
    )


def openai(cut=False):
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "output": []}
    thought = {"type": "reasoning", "id": "rs_1", "summary": []}
    summary = {"type": "summary_text", "text": "Let me see."}
    function = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "write"}
    first, second = {"item_id": "rs_1", "output_index": 0}, {"item_id": "fc_1", "output_index": 1}
    done = [
        thought | {"summary": [summary], "encrypted_content": SIGNATURE},
        function | {"arguments": ARGUMENTS, "status": "completed"},
    ]
    usage = {
        "input_tokens": 100,
        "input_tokens_details": {"cached_tokens": 60},
        "output_tokens": 20,
        "output_tokens_details": {"reasoning_tokens": 5},
        "total_tokens": 120,
    }
    status = "incomplete" if cut else "completed"
    end = response | {"status": status, "output": done, "usage": usage}
    end |= {"incomplete_details": {"reason": "max_output_tokens"}} if cut else {}
    added, finished = "response.output_item.added", "response.output_item.done"
    part = first | {"summary_index": 0}
    return sse(
        {"type": "response.created", "response": response | {"status": "in_progress"}},
        {"type": added, "output_index": 0, "item": thought},
        {"type": "response.reasoning_summary_part.added", **part, "part": summary | {"text": ""}},
        {"type": "response.reasoning_summary_text.delta", **part, "delta": "Let me see."},
        {"type": finished, "output_index": 0, "item": done[0]},
        {"type": added, "output_index": 1, "item": function | {"arguments": ""}},
        {"type": "response.function_call_arguments.delta", **second, "delta": ARGUMENTS},
        {"type": finished, "output_index": 1, "item": done[1]},
    ), sse({"type": f"response.{status}", "response": end})


def google(cut=False):
    def chunk(part, **rest):
        candidate = {"content": {"role": "model", "parts": [part]}, "index": 0, **rest}
        return {"candidates": [candidate], "modelVersion": "m", "responseId": "r1"}

    usage = {
        "promptTokenCount": 100,
        "cachedContentTokenCount": 60,
        "candidatesTokenCount": 15,
        "thoughtsTokenCount": 5,
    }
    function = {"name": "write", "args": json.loads(ARGUMENTS)}
    return sse(
        chunk({"text": "Let me see.", "thought": True}),
        chunk({"functionCall": function, "thoughtSignature": SIGNATURE}),
    ), sse(
        chunk({"text": ""}, finishReason="MAX_TOKENS" if cut else "STOP") | {"usageMetadata": usage}
    )


def deepseek(cut=False):
    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {"id": "1", "created": 1, "model": "m", "choices": [choice]}

    function = {"name": "write", "arguments": ARGUMENTS}
    usage = {
        "prompt_tokens": 100,
        "completion_tokens": 20,
        "total_tokens": 120,
        "prompt_tokens_details": {"cached_tokens": 60},
        "prompt_cache_hit_tokens": 60,
        "prompt_cache_miss_tokens": 40,
    }
    last = chunk({"content": ""}, "length" if cut else "tool_calls") | {"usage": usage}
    return sse(
        chunk({"role": "assistant", "content": None, "reasoning_content": "Let me see."}),
        chunk({"tool_calls": [{"index": 0, "id": "c0", "type": "function", "function": function}]}),
    ), [*sse(last), "data: [DONE]\n\n"]


STREAMS = {"anthropic": anthropic, "openai": openai, "google": google, "deepseek": deepseek}
"""Each gives the body of one reply, and apart from it the events that end the reply."""
