import pytest

from glassfirm.agents.progress import stall
from glassfirm.agents.transcript import Turn
from glassfirm.records.transcript import ModelReplied, ToolCall, ToolFinished
from glassfirm.records.usage import Usage


@pytest.mark.parametrize(
    ("error", "said", "unsaid"),
    [(False, "call finish now", "failed"), (True, "Find the cause", "finish")],
)
def test_an_agent_that_repeats_itself_is_told_the_way_out(error, said, unsaid):
    call = ToolCall(id="1", name="run_command", arguments="{}")
    reply = ModelReplied(model="any", parts=(call,), usage=Usage(), seconds=0)
    turn = Turn(reply, [ToolFinished(call_id="1", name=call.name, text="", error=error)])
    reminder = stall([turn] * 3, {"finish": 3})
    assert not reminder.final
    assert said in reminder.message
    assert unsaid not in reminder.message
