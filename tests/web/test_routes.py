"""The routes that exist for the page."""

import re

import httpx
from fastapi.testclient import TestClient

from glassfirm.api.app import create_app
from glassfirm.api.routes import page
from tests.cast import ADD, CODER, DONE, turns, write
from tests.model_server import call


def test_the_page_is_served_compressed_cached_and_under_a_policy(firm, browser):
    with httpx.Client(base_url=firm.url, trust_env=False) as http:
        index = http.get("/goals/any")
        assert "script-src 'self';" in index.headers["content-security-policy"]
        assert index.headers["cache-control"] == "no-cache"
        path = re.search(r"/assets/\S+\.js", index.text)[0]
        script = http.get(path)
        assert script.headers["content-encoding"] == "gzip"
        assert script.headers["content-type"].startswith("text/javascript")
        assert "immutable" in script.headers["cache-control"]
        assert http.get(path, headers={"Accept-Encoding": "identity"}).content == script.content
        assert http.get("/preview.html").headers["connection-allowlist"] == "()"
        assert http.get("/%2e%2e/app.py").text == index.text
        assert http.get("/assets/gone.js").status_code == 404
        for method in ("GET", "POST"):
            assert http.request(method, "/api/nothing").json()["status"] == 404


def test_a_page_that_was_not_built_says_how_to_build_it(monkeypatch, tmp_path):
    monkeypatch.setattr(page, "FOLDER", tmp_path / "missing")
    answer = TestClient(create_app(None, ""), base_url="http://localhost").get("/")
    assert answer.status_code == 503
    assert "npm run build" in answer.text


def test_events_are_searched_picked_and_counted(firm):
    odd = '100% "sure"\\_ 蛇'
    wrong = call("read_file", path="missing")
    firm.play(org_coder=turns([wrong, write("add.py", f"{ADD}# {odd}\nété = 1\n"), DONE]))
    goal = firm.goal(graph=CODER, quick=True)
    goal.rests("completed")
    events = goal.events()

    def found(**query):
        return firm.get(f"{goal.path}/events/search", **query)

    def where(holds):
        return [event["seq"] for event in events if holds(event)]

    assert found(level="info") == where(lambda event: event["level"] != "debug")
    assert found(source="org-coder") == where(lambda event: event["source"] == "org-coder")
    assert found(source="user:") == [1]
    assert found(sinceSeq=3, untilSeq=5) == [4, 5]
    assert found(text=odd.upper()) == where(lambda event: odd in (event["data"].get("diff") or ""))
    assert found(text=odd)
    assert set(found(text="ÉTÉ")) >= set(found(text=odd))
    assert found(text="n+été") == []  # the JSON spells the line end before it with an n
    assert found(text="exitcode") == where(lambda event: "exitCode" in str(event))
    assert found(source="org") == found(text="1%sure") == []
    assert firm.get(f"{goal.path}/events/pick", seq=[7, 2, 10**9]) == [events[1], events[6]]
    counts = firm.get(f"{goal.path}/tool-counts")
    tools = {count["name"]: (count["calls"], count["errors"]) for count in counts}
    assert (tools["read_file"], tools["write_file"]) == ((1, 1), (1, 0))

    with firm.client(firm.post("/users", {"name": "passer-by"})["token"]) as stranger:
        for route in ("events/search", "events/pick?seq=1", "tool-counts"):
            assert stranger.get(f"{goal.path}/{route}").status_code == 404
