"""Files attached to a goal: from the upload to agents, commands, checks and models."""

import hashlib
import json
from base64 import b64decode

import pytest
from pydantic_ai.messages import BinaryContent

from glassfirm.models import Conversation
from glassfirm.models.history import to_messages
from glassfirm.models.types import Picture
from glassfirm.records.transcript import ModelReplied, ToolCall, ToolFinished
from glassfirm.records.usage import Usage
from tests.cast import CODER, DONE, turns, write
from tests.model_server import Fault, call
from tests.needs import need
from tests.tools.errands import FINISH, errand, read, results, run, texts
from tests.tools.samples import SALES, png, xlsx


@pytest.fixture(autouse=True)
def sandbox():
    need("bwrap")


def send(firm, company, name, content):
    path = f"/companies/{company['id']}/inputs"
    return firm.http.post(path, params={"name": name}, content=content)


def upload(firm, company, name, content):
    return send(firm, company, name, content).raise_for_status().json()


def test_inputs_reach_agents_commands_and_checks_and_are_not_delivered(firm):
    company, book = firm.company(CODER), xlsx(Q1=SALES)
    attached = upload(firm, company, "销售 1.xlsx", book)
    assert attached == {"name": "销售 1.xlsx", "id": hashlib.sha256(book).hexdigest()}
    sheet = "$INPUTS/plain/销售 1.xlsx/Q1.csv"
    calls = [
        read("$INPUTS/销售 1.xlsx"),
        call("search_files", pattern="华东", path="$INPUTS"),
        call("list_files", path="$INPUTS"),
        write("$INPUTS/new.txt", "x"),
        read("$INPUTS/../../../../../token"),
        run(f'touch "$INPUTS/new.txt" || chmod u+w "{sheet}" || tail -1 "{sheet}" > last.txt'),
    ]
    check = f'test "$(tail -1 "{sheet}")" = "$(cat last.txt)" && grep -q 30 last.txt'
    goal = errand(firm, company, calls, inputs=[attached], checks=[check])
    assert sorted(goal.rests("completed")["delivery"]["paths"]) == ["done.txt", "last.txt"]
    assert f"plain: {sheet} (2 rows under the header region,units)" in firm.calls()[0].brief
    table, found, listed, written, outside, command = texts(goal)
    assert table == "region,units\nNorth,12\n华东,30\n"
    assert found == f"{sheet}:3: 华东,30"
    assert set(listed.split("\n")) == {sheet, "$INPUTS/销售 1.xlsx"}
    assert "read-only" in written and "leads outside" in outside
    assert command.count("Read-only file system") == 2
    assert firm.http.get(f"{goal.path}/inputs/销售 1.xlsx").content == book
    assert [each["size"] for each in firm.get(f"{goal.path}/inputs")] == [len(book)]
    assert [each["passed"] for each in goal.do("verify")] == [True, True]

    # The check stays on as a guard, with the inputs of the goal that it came from.
    firm.play(org_coder=turns([write("more.txt", "ok"), DONE]))
    later = firm.goal(company, quick=True, checks=["grep -q ok more.txt"])
    later.rests("completed")
    assert [r["exitCode"] for r in later.data("check.ran") if r["command"] == check] == [0, 0]
    assert "INPUTS" not in json.dumps(firm.calls()[-1].body).replace("$INPUTS/plain", "")

    # A newer version of the file replaces them, so the old figures do not bind.
    newer = upload(firm, company, "销售 1.xlsx", xlsx(Q1=[*SALES, ["South", 5]]))
    firm.play(org_coder=turns([write("last.txt", "South,5\n"), DONE]))
    third = firm.goal(company, quick=True, checks=["grep -q South last.txt"], inputs=[newer])
    third.rests("completed")


def test_bad_uploads_and_references_are_refused(firm):
    company, other = firm.company(CODER), firm.company(CODER)
    for name in ("../a.txt", "a\\b", "..", " ", "a\nb", "字" * 70, "Plain"):
        assert send(firm, company, name, b"x").status_code == 400
    assert "a.xlsx cannot be read: it is damaged" in send(firm, company, "a.xlsx", b"x").text
    too_large = send(firm, company, "a.bin", (bytes(2**20) for _ in range(51)))
    assert (too_large.status_code, "50 MiB" in too_large.text) == (413, True)
    big = upload(firm, company, "a.bin", b"\xef\xbb\xbf\xff" + bytes(9 * 2**20))
    for owner, inputs, why in [
        (other, [big], "not uploaded"),
        (company, [big, big | {"name": "A.BIN"}], "two files"),
        (company, [big | {"name": "../a"}], "cannot name"),
    ]:
        body = {"title": "Read it", "inputs": inputs}
        assert why in firm.http.post(f"/companies/{owner['id']}/goals", json=body).text


def pictures(request):
    parts = [p for m in request.messages if isinstance(m["content"], list) for p in m["content"]]
    return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]


def test_a_picture_goes_to_the_model_and_not_into_the_journal(firm):
    company = firm.company(CODER)
    inputs = [upload(firm, company, "logo.png", png())]
    goal = errand(firm, company, [read("$INPUTS/logo.png"), call("list_files")], inputs=inputs)
    goal.rests("completed")
    last = firm.calls()[-1]
    assert [message["role"] for message in last.messages[-3:]] == ["tool", "tool", "user"]
    [url] = pictures(last)
    data = url.removeprefix("data:image/jpeg;base64,")
    assert b64decode(data).startswith(b"\xff\xd8")
    assert results(goal)[0]["picture"] == "logo.png"
    assert data[:60] not in json.dumps(goal.events())


def test_a_model_that_refuses_pictures_is_told_so(firm):
    company = firm.company(CODER)
    inputs = [upload(firm, company, "logo.png", png(colour="blue"))]
    script = turns(read("$INPUTS/logo.png"), call("list_files"), FINISH)
    refusal = Fault(500, "image input is not supported")
    firm.play(org_coder=lambda request: refusal if pictures(request) else script(request))
    goal = firm.goal(company, quick=True, checks=["grep -q ok done.txt"], inputs=inputs)
    goal.rests("completed")
    assert [len(pictures(request)) for request in firm.calls()] == [0, 1, 0, 0]
    assert "your model does not take it" in firm.calls()[2].last
    assert "does not take the picture" in goal.data("model.retried")[0]["error"]


def test_hosted_models_get_the_picture_after_all_the_results():
    calls = [ToolCall(id=id, name="read_file", arguments="{}") for id in "ab"]
    messages = [ModelReplied(model="m", parts=calls, usage=Usage(), seconds=0)]
    messages += [ToolFinished(call_id=id, name="read_file", text="") for id in "ab"]
    conversation = Conversation("", "Look", messages, pictures={1: Picture("1", "a.png", b"jpeg")})
    *returns, shown = to_messages(conversation, "m")[-1].parts
    assert [part.tool_call_id for part in returns] == ["a", "b"]
    assert shown.content == ["a.png:", BinaryContent(b"jpeg", media_type="image/jpeg")]
