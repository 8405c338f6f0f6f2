import re
from html.parser import HTMLParser
from typing import get_args

import pytest
from playwright.sync_api import sync_playwright

from glassfirm.api.report import limits
from glassfirm.api.report.language import language_for, words
from glassfirm.records.goals import GoalStatus
from glassfirm.records.items import Proof, Purpose
from glassfirm.records.proof import Ground, GroundName
from glassfirm.records.tasks import TaskStatus
from tests.cast import ADD, CODER, ITEMS, attempts, fail, item, items, tasks, turns, write
from tests.firm import SECRET, TOKEN, evidence
from tests.model_server import call
from tests.needs import need

HOSTILE = (
    '"></pre></title><script>document.title="x"</script><img src=/x onerror=x()>'
    "<meta http-equiv=refresh content=0> ![x](/x) [x](javascript:x()) {{ 7*7 }} \x1b[2J \u202e"
)
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def test_the_report_shows_the_evidence_and_keeps_all_text_text(firm, tmp_path):
    noisy = f"{ITEMS[0]['command']} && cat notes.txt && env && seq 100000"
    pictured = f'{noisy} && base64 -d <<< {PIXEL} > "$SCREENSHOTS/a.png"'
    listed = [
        item(HOSTILE, pictured, method=HOSTILE),
        item("Reads well", passCondition=HOSTILE),
        item("Never passes", "false"),
    ]
    firm.play(
        task_planning=tasks({"title": HOSTILE, "description": HOSTILE}),
        goal_benchmark=items(*listed, assumptions=[HOSTILE]),
        org_coder=turns(
            [write("add.py", ADD), write("notes.txt", HOSTILE), call("run_command", command="env")],
            call("ask_human", question=HOSTILE),
            call("finish", status="success", summary=HOSTILE),
        ),
        ceo=call("submit_review", score=92, comments=HOSTILE),
    )
    goal = firm.goal(graph=CODER, title=HOSTILE, description=HOSTILE, checks=["test -s add.py"])
    goal.until(lambda view: view["requests"])
    goal.do("subtask-result", {"itemId": "3", "passed": True, "note": "Not needed"}, task=1)
    goal.answer(message=HOSTILE)
    view = goal.rests("completed")
    assert evidence(view) == ["checked", "judged", "waived"]

    response = firm.http.get(f"{goal.path}/report")
    html = response.text
    assert SECRET not in html and TOKEN not in html
    assert "PATH=" in html, "the commands' environment is shown, so the secret would be too"
    assert not re.search("[\x1b\u202e]", html)
    tags = Tags(html).found
    assert not {"script", "link", "iframe", "object", "form", "base"} & {tag for tag, _ in tags}
    for name, value in (pair for _, attributes in tags for pair in attributes.items()):
        assert not name.startswith("on")
        assert name not in ("src", "href") or value.startswith(("data:image/png;", "#"))
    [policy] = [found["content"] for _, found in tags if "http-equiv" in found]
    assert policy.startswith("default-src 'none'")
    assert response.headers["content-security-policy"].startswith(policy)
    assert "characters left out" in html and len(html) < 20 * limits.TEXT

    (saved := tmp_path / "report.html").write_bytes(response.content)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=need("chromium"))
        page, asked, complaints = browser.new_page(offline=True), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(saved.as_uri())
        assert (asked, complaints) == ([saved.as_uri()], [])
        assert page.inner_text("h1").startswith(HOSTILE[:80])
        counts = [page.inner_text(f"#count-{proof} b") for proof in (*get_args(Proof), "open")]
        assert (counts, page.inner_text("#cost b")) == (["1", "1", "1", "0"], "unknown")
        checked, judged, waived = page.locator("#tasks .item").all_inner_texts()
        assert "exit code 0" in checked and view["commit"][:12] in checked and "100000" in checked
        assert "judged" in judged and "I looked" in judged
        assert "waived" in waived and "Not needed" in waived and "user:admin" in waived
        assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [1]
        assert "exit code 0" in page.inner_text("#checks")
        assert all(HOSTILE[:80] in page.inner_text(id) for id in ("#account", "#assumptions"))
        assert "+print(sum(" in page.text_content("#changes")
        assert "add.py" in page.inner_text("#delivery")
        assert "ask_human" in page.text_content("#attempts")
        assert "ask_human" not in page.inner_text("#attempts")
        papers = set()
        for media, scheme in (("screen", "light"), ("screen", "dark"), ("print", "dark")):
            page.emulate_media(media=media, color_scheme=scheme)
            papers.add(paper := page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert (len(papers), paper) == (3, "rgb(255, 255, 255)")


def test_unproven_work_a_revision_and_chinese(firm):
    wrong, revised = item("求和", "false # first"), item("求和", "false # second")
    firm.play(
        goal_benchmark=attempts(items(wrong), items(revised)),
        org_coder=attempts(
            turns(write("add.py", ADD), fail("check_defect")), call("ask_human", question="怎么办")
        ),
        validator_triager=fail("check_defect"),
    )
    goal = firm.goal(graph=CODER, title="写一个 add.py 求和")
    goal.until(lambda view: view["requests"])

    html = firm.get(f"{goal.path}/report")
    for shown in (
        '<html lang="zh-CN">',
        "尚未通过验收",
        "怎么办",
        "未通过关卡的工作",
        "+print(sum(",
    ):
        assert shown in html
    assert '<span class="plus">+    false # second' in html
    assert "badge checked" not in html
    assert "has not been accepted" in firm.get(f"{goal.path}/report", lang="en-GB")
    assert firm.http.get(f"{goal.path}/report", params={"lang": "fr"}).is_client_error


def test_a_goal_that_has_not_begun_has_a_report(firm):
    goal = firm.goal(graph=None)
    goal.rests("blocked")
    assert "No task has been planned" in firm.get(f"{goal.path}/report")


@pytest.mark.parametrize(
    ("asked", "text", "accepted", "language"),
    [
        (None, "Translate 你好 into three other languages", "", "en"),
        (None, "用 Python 写一个脚本", "en-US", "zh-CN"),
        (None, "日本語の文章を要約する", "", "en"),
        (None, "Add numbers", "fr, zh-TW;q=0.8, en;q=0.5", "zh-CN"),
        (None, "Add numbers", "en-US,zh;q=0.8", "en"),
        ("ZH", "Add numbers", "en", "zh-CN"),
    ],
)
def test_the_language(asked, text, accepted, language):
    assert language_for(asked, text, accepted) == language


def test_every_status_has_its_words():
    purposes = [f"run_{purpose}" for purpose in get_args(Purpose)]
    grounds = [f"ground_{name}" for name in get_args(GroundName)]
    statuses = (GoalStatus, TaskStatus, Ground.model_fields["status"].annotation)
    wanted = {*purposes, *grounds, *(word for each in statuses for word in get_args(each))}
    assert wanted <= words("zh-CN").keys()
