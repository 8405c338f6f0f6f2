from typing import Literal

import pytest
from pydantic import BaseModel, Field

from glassfirm.records.transcript import MessageSent, ToolSpec
from tests.model_server import Call, Fault, ModelServer, Reply, call
from tests.models.asking import WRITE, Asker, results, talk


class Item(BaseModel):
    title: str = Field(description="One line.", max_length=5000)
    kind: Literal["check", "guard"] | None = None
    parts: list["Item"] = []


class Plan(BaseModel):
    items: list[Item]


PLAN = ToolSpec(name="plan", description="Submit items.", parameters=Plan.model_json_schema())


def test_tools_become_a_schema_and_history_becomes_plain_turns():
    with ModelServer(lambda request: call("write", path="报告")) as server:
        ask = Asker(server, tool_mode="schema")
        reply = ask.reply()
        ask.reply(talk(reply, *results(reply), MessageSent(kind="steer", text="Hurry.")))
    assert [(part.name, part.arguments) for part in reply.parts] == [("write", '{"path":"报告"}')]
    first, second = server.requests
    assert "tools" not in first.body
    assert "write: Write a file.\n  path (string) Where to." in first.instructions
    assert second.messages[2:] == [
        {"role": "assistant", "content": '{"call":{"tool":"write","arguments":{"path":"报告"}}}'},
        {"role": "user", "content": "Result of write:\ndone\n\nHurry."},
    ]


def test_nested_types_are_described_and_constrained():
    with ModelServer(lambda request: call("plan", items=[])) as server:
        Asker(server, tool_mode="schema").reply(talk(tools=[WRITE, PLAN]))
    request = server.requests[0]
    assert request.instructions.endswith(
        "  items (list of object)\n"
        "    title (string) One line.\n"
        '    kind? ("check" | "guard")\n'
        "    parts? (list of any)"
    )
    arguments = request.schema["properties"]["call"]["anyOf"][1]["properties"]["arguments"]
    item = arguments["properties"]["items"]["items"]
    assert (item["properties"]["title"], item["required"]) == ({"type": "string"}, ["title"])
    assert "$ref" not in str(request.schema)


@pytest.mark.parametrize(
    ("answer", "arguments"),
    [
        (Reply(calls=[Call("write", '{"path": "a')], cut=True), '{"path": "a'),
        ('Sure:\n```json\n{"tool": "write", "arguments": {}}\n```', "{}"),
        ("I wrote the file {path}.", None),
    ],
)
def test_a_reply_that_misses_the_schema(answer, arguments):
    with ModelServer(lambda request: answer) as server:
        [part] = Asker(server, tool_mode="schema").reply().parts
    assert getattr(part, "arguments", None) == arguments


def test_without_tools_the_reply_is_prose():
    with ModelServer(lambda request: '{"tool": "write"}') as server:
        assert not Asker(server, tool_mode="schema").reply(talk(tools=())).calls
    assert server.requests[0].schema is None


@pytest.mark.parametrize(
    ("native", "schema", "ok", "mode", "said"),
    [
        (call("echo", word="ready"), None, True, "native", "native mode"),
        ("ready", call("echo", word="x"), False, "schema", "Set GLASSFIRM_TOOL_MODE to schema"),
        (Fault(400, "No tools"), call("echo", word="x"), False, "schema", "to schema"),
        ("ready", "ready", False, None, "no valid tool call"),
        (Fault(401), None, False, None, "GLASSFIRM_API_KEY"),
    ],
)
def test_the_probe_recommends_a_mode(native, schema, ok, mode, said):
    with ModelServer(lambda request: schema if request.schema else native) as server:
        probe = Asker(server).probe()
    assert (probe.ok, probe.tool_mode) == (ok, mode)
    assert said in probe.message
