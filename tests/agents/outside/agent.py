"""A small outside agent, built on the protocol's own library. It runs in the sandbox.

It does as its model says, so a test scripts it like any other builder. Its tools are `sh`, which
with `ask` first wants permission, and `recite`, which says a variable one character at a time.
"""

import asyncio
import json
import os
import sys
import uuid
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pydantic

# It starts for every turn, and building each of the protocol's types would take a second.
pydantic.BaseModel.model_config["defer_build"] = True
import acp  # noqa: E402
from acp import schema  # noqa: E402

REMEMBERS = "--forgets" not in sys.argv
OPTIONS = [
    schema.PermissionOption(option_id=kind, name=kind, kind=kind)
    for kind in ("allow_always", "allow_once", "reject_once")
]


def block(text):
    return schema.TextContentBlock(type="text", text=text)


def message(text):
    return schema.AgentMessageChunk(session_update="agent_message_chunk", content=block(text))


def progress(**news):
    return schema.ToolCallProgress(session_update="tool_call_update", tool_call_id="same", **news)


def complete(messages):
    body = json.dumps({"model": "its-own-choice", "stream": True, "messages": messages})
    headers = {"Authorization": f"Bearer {os.environ['MODEL_KEY']}"}
    request = Request(f"{os.environ['MODEL_URL']}/chat/completions", body.encode(), headers)
    with urlopen(request) as response:
        events = [json.loads(line[5:]) for line in response if line.startswith(b"data: {")]
    deltas = [choice["delta"] for event in events for choice in event["choices"]]
    calls = {}
    for call in (call for delta in deltas for call in delta.get("tool_calls", ())):
        known = calls.setdefault(call["index"], {"name": call["function"].get("name"), "json": ""})
        known["json"] += call["function"]["arguments"]
    thought, text = (
        "".join(d.get(k, "") for d in deltas) for k in ("reasoning_content", "content")
    )
    return thought, text, [(call["name"], json.loads(call["json"])) for call in calls.values()]


class Agent:
    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        return schema.InitializeResponse(
            protocol_version=protocol_version,
            agent_capabilities=schema.AgentCapabilities(load_session=REMEMBERS),
            agent_info=schema.Implementation(name="scripted", version="1.0"),
        )

    async def new_session(self, **_):
        self.id, self.messages = uuid.uuid4().hex, []
        return schema.NewSessionResponse(session_id=self.id)

    async def load_session(self, session_id, **_):
        self.id, self.messages = session_id, json.loads((Path.home() / session_id).read_text())
        await self.tell(message("A replay of what was said before"))
        return schema.LoadSessionResponse()

    async def cancel(self, **_):
        os._exit(0)

    async def prompt(self, prompt, **_):
        self.note("user", prompt[0].text)
        while True:
            try:
                thought, text, calls = await asyncio.to_thread(complete, self.messages)
            except HTTPError as error:
                await self.tell(message(error.read().decode()))
                continue
            self.note("assistant", text)
            await self.tell(
                schema.AgentThoughtChunk(
                    session_update="agent_thought_chunk", content=block(thought)
                )
            )
            await self.tell(message(text))
            done = [await getattr(self, name)(**arguments) for name, arguments in calls]
            if not (done and all(done)):
                return schema.PromptResponse(stop_reason="end_turn")

    async def sh(self, command, ask=False):
        described = {"title": command, "kind": "execute", "raw_input": {"command": command}}
        await self.tell(
            schema.ToolCallStart(session_update="tool_call", tool_call_id="same", **described)
        )
        if ask:
            answer = await self.client.request_permission(
                session_id=self.id,
                tool_call=schema.ToolCallUpdate(tool_call_id="same"),
                options=OPTIONS,
            )
            assert answer.outcome.option_id != "allow_always"
            if answer.outcome.option_id != "allow_once":
                await self.tell(progress(status="failed", raw_output="Denied"))
                return False
        await self.tell(progress(status="in_progress"))
        pipe, merged = asyncio.subprocess.PIPE, asyncio.subprocess.STDOUT
        process = await asyncio.create_subprocess_exec(
            "bash", "-c", command, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=merged
        )
        output = (await process.communicate())[0].decode()
        self.note("tool", output)
        status = "failed" if process.returncode else "completed"
        content = [schema.ContentToolCallContent(type="content", content=block(output))]
        await self.tell(progress(status=status, content=content))
        return True

    async def recite(self, variable):
        for character in os.environ[variable]:
            await self.tell(message(character))
            await asyncio.sleep(0.02)
        return True

    def note(self, role, content):
        self.messages.append({"role": role, "content": content})
        (Path.home() / self.id).write_text(json.dumps(self.messages))

    async def tell(self, update):
        await self.client.session_update(session_id=self.id, update=update)


asyncio.run(acp.run_agent(Agent()))
