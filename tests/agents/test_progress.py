import pytest

from glassfirm.agents.progress import stall
from glassfirm.agents.transcript import CUT_OFF, Turn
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


def ran(output, code=0, command="make test"):
    call = ToolCall(id="1", name="run_command", arguments=command)
    reply = ModelReplied(model="any", parts=(call,), usage=Usage(), seconds=0)
    text = f"{output}\n[exit {code}]"
    return Turn(reply, [ToolFinished(call_id="1", name=call.name, text=text, error=code != 0)])


def stalls(turns):
    return [stall(turns[:count], {"finish": 3}) for count in range(1, len(turns) + 1)]


def test_calls_that_crashes_cut_off_are_not_held_against_the_agent():
    failed = ran("No such file", 1)
    result = ToolFinished(call_id="1", name="run_command", text=CUT_OFF, error=True)
    cut_off = Turn(failed.reply, [result])
    assert not any(stalls([cut_off] * 30))
    assert stalls([failed, cut_off] * 4 + [failed])[-1].final


@pytest.mark.parametrize("code", [0, 1])
@pytest.mark.parametrize("output", ["{}", "{} failed in 0.31s", "row {} of 900 at 12:30:01"])
def test_new_output_is_progress(output, code):
    assert not any(stalls([ran(output.format(n), code) for n in range(30)]))


@pytest.mark.parametrize(
    "output",
    [
        "=== 1 failed in 0.{}s ===",
        "Duration {}ms, real 0m1.{}s\n# duration_ms: 4.{}",
        "2027-01-01T10:00:{}.120Z error, at 17987000{}",
        "<Row object at 0x7f3a9c{}10> in pid {} on 127.0.0.1:40{}",
        "/tmp/pytest-of-ann/pytest-{}/a.txt, work/tmpab{}cd_x and 0/copy-12ab34{}/a.py",
    ],
)
def test_output_that_differs_only_by_chance_is_repetition(output):
    assert stalls([ran(output.replace("{}", str(n)), 1) for n in range(10, 15)])[-1].final


@pytest.mark.parametrize(("output", "code"), [("", 1), ("{}: command not found", 127)])
def test_different_commands_that_fail_and_show_nothing_new_end_the_attempt(output, code):
    turns = [ran(output.format(n), code, f"try {n}") for n in range(9)]
    assert "nothing but errors" in stalls(turns)[-1].message
