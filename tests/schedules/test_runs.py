"""What a schedule's runs do, and when they do nothing."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from tests.cast import ADD, CODER, DONE, write
from tests.engine.goals import ADDS
from tests.firm import Firm, evidence
from tests.runtime.scenes import eventually
from tests.schedules.timetable import NEVER, Timetable, glassfirm

QUICK = {"title": "Add numbers", "quick": True, "checks": [ADDS]}
WAITING = QUICK | {"executionMode": "manual"}


def test_a_reused_plan_is_proven_afresh_and_delivered_by_date(firm):
    first = firm.goal(graph=CODER, files={"notes.txt": "mine"})
    first.rests("completed")
    guards = firm.get(f"/companies/{first.company['id']}/guards")
    zone = "Pacific/Kiritimati"
    weekly = Timetable(firm, first.company, planFrom=first.id, output="sums", timezone=zone)
    firm.model.requests.clear()
    outputs = []
    for week in ("one", "two"):
        firm.play(org_coder=[write("add.py", f"{ADD}# {week}\n"), DONE])
        run = weekly.run("started")
        view = weekly.goal(run).rests("completed")
        assert evidence(view) == ["checked", "checked"]
        assert not any(item["guard"] for item in view["tasks"][0]["items"])
        assert view["checks"] == []
        files = [file["path"] for file in firm.get(f"/goals/{view['id']}/files")]
        assert files == ["add.py", "notes.txt"]
        day = datetime.fromisoformat(run["tick"]).astimezone(ZoneInfo(zone)).date()
        assert view["output"].startswith(f"sums/{day}")
        outputs.append(first.folder / view["output"])
    firm.post(f"/goals/{view['id']}/deliver", {})
    for output, week in zip(outputs, ("one", "two"), strict=True):
        assert {file.name: file.read_text() for file in output.iterdir()} == {
            "add.py": f"{ADD}# {week}\n"
        }
    assert (first.folder / "add.py").read_text() == ADD
    assert {request.agent for request in firm.calls()} == {"org-coder", "ceo"}
    assert firm.get(f"/companies/{first.company['id']}/guards") == guards


def test_inputs_are_read_again_and_a_missing_one_is_told_once(firm, tmp_path):
    sheet = tmp_path / "sales.csv"
    sheet.write_text("1")
    weekly = Timetable(firm, goal=WAITING, inputPaths=[str(sheet)], overlap="allow")
    goals = [weekly.start()]
    sheet.write_text("2")
    goals.append(weekly.start())
    [one], [two] = (goal.data("goal.created")[0]["request"]["inputs"] for goal in goals)
    assert one["name"] == two["name"] == "sales.csv" and one["id"] != two["id"]
    assert goals[0].view()["output"] != goals[1].view()["output"]
    sheet.unlink()
    run = weekly.run("error")
    assert "sales.csv is not a file" in weekly.goal(run).rests("failed")["statusReason"]
    assert weekly.run("error")["goalId"] == run["goalId"]


def test_overlap_skips_or_replaces(firm):
    weekly = Timetable(firm, goal=WAITING)
    first = weekly.start()
    assert weekly.run("skipped")["reason"] == f"The goal {first.id} is still open."
    weekly.edit(overlap="replace")
    weekly.start()
    first.until(lambda view: view["status"] == "stopped")
    assert [run["outcome"] for run in weekly.view()["runs"]] == ["started", "skipped", "started"]


def test_a_schedule_on_a_company_with_nothing_to_do_makes_no_model_call(firm, tmp_path):
    (sheet := tmp_path / "sales.csv").write_text("1")
    weekly = Timetable(firm, goal=QUICK, inputPaths=[str(sheet)], onlyIfChanged=True)
    company = weekly.company
    weekly.edit(cron="* * * * * *")
    ticks = weekly.ticks()
    weekly.goal(next(ticks)["run"]).rests("completed")
    firm.model.requests.clear()
    assert any(tick["run"]["reason"] == "The input files have not changed." for tick in ticks)
    assert firm.post(f"{weekly.path}/pause")["nextAt"] is None

    # It passes three times, and then cannot run, which is the next thing worth an event.
    probe = f"echo x >> {tmp_path}/count; test $(wc -l < {tmp_path}/count) -le 3 || exit 127"
    watch = Timetable(firm, company, "watch", cron="* * * * * *", probe={"command": probe})
    ticks = (tick for tick in watch.ticks() if tick["name"] == "watch")
    passed, broken = next(ticks), next(ticks)
    firm.post(f"{watch.path}/pause")
    assert (passed["run"]["outcome"], broken["previousRepeats"]) == ("passed", 2)
    assert [run["outcome"] for run in watch.view()["runs"]] == ["error", "passed"]
    assert watch.view()["runs"][1]["repeats"] == 2
    assert firm.calls() == []
    firm.ask("DELETE", watch.path)
    assert firm.get(watch.stream)["schedules"] == ["weekly"]


def test_what_could_never_run_is_refused(firm):
    unapproved, elsewhere = firm.goal(graph=None, **WAITING), firm.goal(graph=None, **WAITING)
    weekly = Timetable(firm, unapproved.company, goal=QUICK)
    link = unapproved.folder / "sales.csv"
    link.symlink_to(__file__)
    (damaged := unapproved.folder / "sales.xlsx").write_text("no workbook")
    for fields, status, cause in [
        ({"name": "Weekly"}, 409, "already"),
        ({"goal": None}, 400, "Give a goal"),
        ({"planFrom": unapproved.id}, 409, "nobody has approved"),
        ({"planFrom": elsewhere.id}, 404, "no goal"),
        ({"inputPaths": ["sales.csv"]}, 400, "absolute"),
        ({"inputPaths": [str(link)]}, 400, "is a link"),
        ({"inputPaths": [str(damaged)]}, 400, "sales.xlsx cannot be read"),
        ({"output": "../up"}, 422, "inside the company's"),
        ({"probe": {"command": "true", "secrets": ["GLASSFIRM_TOKEN"]}}, 422, "own"),
    ]:
        body = {"name": "other", "cron": NEVER, "goal": QUICK} | fields
        response = firm.http.post(f"{weekly.stream}/schedules", json=body)
        assert (response.status_code, cause in response.text) == (status, True), response.text


def test_commands_and_paths_are_the_admins(firm):
    watch = Timetable(firm, name="watch", probe={"command": "true"})
    token = firm.post("/users", {"name": "scheduler"})["token"]
    firm.ask("PUT", f"{watch.stream}/members/scheduler", {"role": "owner"})
    own, listing = {"name": "own", "cron": NEVER, "goal": QUICK}, f"{watch.stream}/schedules"
    with firm.client(token) as owner:
        refused = [
            owner.post(listing, json=own | {"probe": {"command": "true"}}),
            owner.post(listing, json=own | {"inputPaths": [__file__]}),
            owner.post(listing, json=own | {"goal": QUICK | {"model": "openai:other"}}),
            owner.put(watch.path, json=own | {"name": "watch"}),
            owner.delete(watch.path),
        ]
        assert [response.status_code for response in refused] == [403] * 5
        assert owner.post(listing, json=own).status_code == 201
        assert owner.post(f"{watch.path}/run").json()["outcome"] == "passed"


def test_no_tick_runs_until_there_is_a_lasting_server_and_then_each_runs_once(
    firm, postgres, tmp_path
):
    (folder := tmp_path / "project").mkdir()
    count = tmp_path / "count"
    fleet = Firm(tmp_path, firm.model, workers=2, database_url=postgres.database())
    probe = f"echo x >> {count}; test $(wc -l < {count}) -le 4 || exit 127"
    env = fleet.env | {"GLASSFIRM_WORK": "true"}
    added = ["watch", "--cron", "* * * * * *", "--probe", probe, "--json"]
    view = json.loads(glassfirm(env, "schedule", "add", *added, cwd=folder))
    # A server can start within one tick, and then none would have been missed.
    twice = datetime.fromisoformat(view["nextAt"]) + timedelta(seconds=1)
    eventually(lambda: datetime.now(UTC) > twice)
    assert not count.exists()
    fleet.start()
    try:
        watch = Timetable(fleet, {"id": view["companyId"]}, "watch", add=False)
        ticks = watch.ticks()
        first, second = next(ticks), next(ticks)
        assert first["run"]["missed"] > 0 and second["previousRepeats"] == 3
        times = [first["run"]["tick"], second["previousUntil"], second["run"]["tick"]]
        begin, until, end = map(datetime.fromisoformat, times)
        assert (until - begin).total_seconds() >= 3 and end > until
        assert len(fleet.get("/goals")) == 1
        assert Path(fleet.get(watch.stream)["dir"]) == folder
    finally:
        fleet.kill()
    assert "Traceback" not in fleet.log.read_text()
