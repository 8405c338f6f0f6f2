"""Reports as real agents send them."""

from pathlib import Path

from acp import schema
from acp.utils import validate_model

from glassfirm.agents.outside.recorder import Recorder
from glassfirm.base.secrets import Mask


def test_calls_in_parallel_keep_their_late_arguments_their_diffs_and_their_output():
    def report(id, news="tool_call_update", **fields):
        update = {"sessionUpdate": news, "toolCallId": id} | fields
        message = {"sessionId": "s", "update": update}
        recorder.hear(validate_model(message, schema.SessionNotification).update)
        recorder.settle()

    events = []
    recorder = Recorder("agent", Path("/copy"), Mask(['se"cret']), events.append, calls=7)
    diff = {"type": "diff", "path": "/copy/a.txt", "oldText": "old\n", "newText": 'se"cret\n'}
    done = {"type": "content", "content": {"type": "text", "text": "写好了 \ud800"}}
    report("a", "tool_call", title="Run", kind="execute", rawInput={})
    report("a", status="in_progress", rawInput={"command": 'echo se"cret'})
    report("b", "tool_call", title="Edit", kind="edit", status="in_progress", content=[diff])
    for piece in ("is se", '"cret\n'):
        report("a", _meta={"terminal_output_delta": {"data": piece}})
    report("a", status="failed")
    report("b", status="completed", content=[done])
    report("b", status="completed")

    first, second, ran, edited = events
    assert [(call.id, call.arguments) for call in first.calls] == [("c8", '{"command":"echo ***"}')]
    assert (ran.call_id, ran.text, ran.error) == ("c8", "is ***\n", True)
    assert (edited.call_id, edited.text) == (second.calls[0].id, "写好了 \ufffd")
    assert edited.diff == "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-old\n+***\n"
