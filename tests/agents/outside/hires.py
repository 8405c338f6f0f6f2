"""The outside agents of these tests, as the settings name them."""

import json
import shlex
import sys
import uuid
from pathlib import Path

from tests.cast import ADD, CODER
from tests.model_server import call

HERE = Path(__file__).parent
OPENCODE = HERE.parents[1] / "outside/node_modules/.bin/opencode"
KEY = "sk-the-providers-own-key-0123456789"
GIVEN = "a-token-that-the-person-gave"
OURS = uuid.uuid4().hex
"""In the scripted agents' command lines, to tell them from those of tests that run in parallel."""


def sh(command, **more):
    return call("sh", command=command, **more)


def put(path, content):
    return f"printf %s {shlex.quote(content)} > {path}"


BUILD = sh(put("add.py", ADD))


def scripted(*args, **more):
    return {
        "command": sys.executable,
        "args": ["-I", str(HERE / "agent.py"), OURS, *args],
        "mounts": [sys.prefix, str(HERE / "agent.py")],
        "model": "priced",
        "env": {"MODEL_URL": "{url}", "MODEL_KEY": "{key}", "GIVEN_TOKEN": GIVEN},
    } | more


def shell(script, **more):
    return {"command": "bash", "args": ["-c", script], "model": "priced"} | more


def answering(*answers, then="sleep 1000", **more):
    """Gives these answers to the first requests, whatever those are."""
    lines = [json.dumps({"jsonrpc": "2.0", "id": n} | answer) for n, answer in enumerate(answers)]
    return shell("".join(f"read; echo '{line}'; " for line in lines) + then, **more)


def canned(then, **more):
    """Opens a session, reads its prompt, and then runs this."""
    opening = ({"result": {"protocolVersion": 1}}, {"result": {"sessionId": "s"}})
    return answering(*opening, then=f"read; {then}", **more)


def says(text):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    params = {"sessionId": "s", "update": update}
    return shlex.quote(json.dumps({"method": "session/update", "params": params}))


def hired(firm, name, **fields):
    return firm.goal(graph=CODER, agentModels={"org-coder": name}, **fields)


def parts(goal, kind):
    replies = (e["data"] for e in goal.events("model.replied") if e["source"] == "org-coder")
    return [part for reply in replies for part in reply["parts"] if part["kind"] == kind]


def results(goal):
    return [e["data"] for e in goal.events("tool.finished") if e["source"] == "org-coder"]


def processes(mark):
    """How many have this in their command line."""
    count = 0
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            count += mark.encode() in path.read_bytes()
        except OSError:
            continue
    return count
