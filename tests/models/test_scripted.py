import re
from pathlib import Path

import pytest

from glassfirm.base.errors import Invalid
from glassfirm.models import Models, ModelUnavailable
from tests.models.asking import Asker, results, talk

SCRIPT = """\
agents:
  coder:
    - when: {brief: repair}
      replies:
        - calls: [{name: mend}]
        - calls: [{name: finish}]
    - unless: {node: org-coder}
      calls: [{name: elsewhere}]
    - thinking: 想一想
      calls: [{name: write, arguments: {path: a.txt}}]
    - when: {last: [No such, file]}
      repeat: true
      calls: [{name: again}]
    - calls: [{name: finish}]
  "*":
    - text: Anyone
"""


@pytest.fixture
def scripted(tmp_path):
    def make(text):
        (tmp_path / "script.yaml").write_bytes(text.encode())
        return Asker(model=f"scripted:{tmp_path / 'script.yaml'}")

    return make


def names(ask, outputs, **who):
    messages = []
    for output in outputs:
        reply = ask.reply(talk(*messages, **who))
        messages += [reply, *results(reply, output)]
    return [message.name for message in messages[1::2]]


@pytest.mark.parametrize("text", [SCRIPT, "\ufeff" + SCRIPT.replace("\n", "\r\n")], ids=len)
def test_the_conversation_alone_chooses_the_reply(scripted, text):
    ask, missing = scripted(text), "No such file"
    assert names(ask, ["ok", "ok"]) == ["write", "finish"]
    assert names(ask, [missing, missing, "ok", "ok"]) == ["write", "again", "again", "finish"]
    assert names(ask, ["ok", "ok"], brief="Please repair it") == ["mend", "finish"]
    assert names(ask, ["ok"], node="org-writer") == ["elsewhere"]
    assert ask.reply(talk(agent="ceo")).parts[0].text == "Anyone"


def test_it_says_what_it_is_and_claims_no_price(scripted):
    ask = scripted(SCRIPT)
    reply = ask.reply()
    assert (reply.parts[0].text, reply.calls[0].arguments) == ("想一想", '{"path":"a.txt"}')
    assert (reply.usage.estimated, reply.usage.cost_usd) == (True, None)
    assert Models(ask.settings).scripted(ask.settings.model)
    assert scripted(SCRIPT + "price: {input: 1, output: 1}").reply().usage.cost_usd > 0


def test_a_missing_reply_is_named(scripted):
    with pytest.raises(ModelUnavailable, match=r"script\.yaml has no reply for turn 3 of coder"):
        names(scripted(SCRIPT), ["ok"] * 3)


def test_a_paced_reply_streams_and_can_be_stopped(scripted):
    ask = scripted(f"pace: 20\nagents: {{coder: [{{text: {'a' * 2000}}}]}}")
    assert ask.stopped_at_first_batch()
    assert 0 < len(ask.streamed) < 2000


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "agents: Field required"),
        ("agents:\n  coder: [{txet: Hi}]", "agents.coder.0.txet"),
        ("agents:\n  coder: [{text: Hi]", "line 2"),
        ("agents: &loop {coder: [*loop]}", "not valid"),
    ],
)
def test_a_broken_script_is_refused(scripted, text, said):
    ask = scripted(text)
    with pytest.raises(Invalid, match=rf"script\.yaml.*{said}"):
        Models(ask.settings).check(ask.settings.model)


def test_the_example_in_the_docs_runs(scripted):
    page = (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")
    example = re.search(r"```yaml \S+\n(.*?)```", page, re.DOTALL)[1].replace("pace: 400", "")
    assert names(scripted(example), ["ok", "ok"], agent="org-coder") == ["write_file", "finish"]
