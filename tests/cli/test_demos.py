import json
import signal
import subprocess
import sys

import httpx
import pytest

from tests.firm import evidence


@pytest.fixture
def newcomer(alone, tmp_path):
    """The demo must not mind these settings, nor touch that data folder."""
    (tmp_path / "tmp").mkdir()
    yield alone.setting(TMPDIR=tmp_path / "tmp", GLASSFIRM_URL="nonsense", GLASSFIRM_MODEL="wrong")
    assert not (tmp_path / "home").exists() and not any(alone.folder.iterdir())


def test_the_demo_proves_four_items_after_two_bugs_even_with_no_sandbox(newcomer, model):
    ran = newcomer.setting(GLASSFIRM_SANDBOX="none")("demo", "--json")

    goal = json.loads(ran.stdout)
    assert goal["scripted"] and evidence(goal) == ["checked"] * 4 and not model.requests
    story = [
        "No sandbox",
        "✗ item export failed",
        "triager reports impl_bug",
        "item export checked",
        "✗ item month failed its sealed case",
        "one month of one year",
        "item month checked",
    ]
    places = [ran.stderr.index(words) for words in story]
    assert places == sorted(places) and "A script plays the model" in ran.stderr
    # How many faults fit into the default time depends on the machine. Only one can survive.
    task = goal["tasks"][0]
    assert all(item["sealedCommand"] for item in task["items"])
    assert "Strength: caught {caught} of {seeded}".format(**task["strength"]) in ran.stderr
    assert all("equal totals" in survivor["harmless"] for survivor in task["survivors"])
    assert task["strength"] == {"caught": 19, "seeded": 20} or "not fit" in task["strengthNote"]
    command = [sys.executable, "expenses.py", "sample.csv", "--month", "2025-04"]
    report = subprocess.check_output(command, cwd=goal["delivery"]["folder"], text=True)
    assert report.split()[-2:] == ["Total", "106.10"]


def test_the_demo_opens_the_control_room_until_ctrl_c(newcomer):
    with newcomer.setting(BROWSER="echo opened %s").started("demo") as demo:
        link = next(line for line in demo.stdout if line.startswith("opened ")).split()[1]
        page, _, token = link.partition("#token=")
        headers = {"Authorization": f"Bearer {token}"}
        goal = httpx.get(page.replace("/goals", "/api/goals"), headers=headers, trust_env=False)
        demo.send_signal(signal.SIGINT)
        said, trouble = demo.communicate()

    assert goal.json()["scripted"] and goal.json()["status"] != "completed"
    assert demo.returncode == 3 and "The demo was stopped" in said and not trouble


def test_the_snake_demo_says_what_is_missing(newcomer, tmp_path):
    message = newcomer.setting(GLASSFIRM_SANDBOX="nono").refuses("demo", "snake")

    assert "real browser" in message and "Chromium" in message
    assert not any((tmp_path / "tmp").iterdir())
