"""Stored ids are hashes. These values were made by released code, and may never change."""

from glassfirm.base.ids import key
from glassfirm.library.definitions import Definition
from glassfirm.records.items import Acceptance, Check, CheckFile, Item
from glassfirm.records.tasks import TaskPlan
from glassfirm.state.task import TaskState

FILES = (CheckFile(path="check.py", content="print('中')\n"),)
ACCEPTANCE = Acceptance(
    items=(
        Item(id="1", title="Adds 两个", command="python3 $CHECKS/check.py"),
        Item(id="2", title="Tidy", owner="person"),
    ),
    files=FILES,
    setup=("true",),
)
ARTIST = {"description": "Draws 图标.", "tools": ("read_file", "finish"), "instructions": "Draw."}


def test_a_tasks_fingerprint():
    plan = TaskPlan(seq=1, title="T")
    task = TaskState("g1-t1", plan, commit="abc", artifacts={"a.md": "A"}, acceptance=ACCEPTANCE)
    assert task.fingerprint == "cbe9756e0b335c67"


def test_a_guards_id():
    assert Check(id="", title="", command="true", files=FILES).lasting(None).id == "check-b916a021"


def test_an_agents_version():
    assert Definition(**ARTIST).version == "6e2588858e05"


def test_a_cases_digest():
    parts = "Title", "Words", False, ACCEPTANCE.identifying_dump(), [("a.py", False, "00")]
    assert key(*parts) == "eb48d8d545fd655247bb"


def test_a_new_field_counts_only_where_it_is_set():
    class Later(Definition):
        colour: str | None = None

    assert Later(**ARTIST).version == Definition(**ARTIST).version
    assert Later(**ARTIST, colour="red").version != Definition(**ARTIST).version
