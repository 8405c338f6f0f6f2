"""Backing up, restoring, rebuilding and deleting, on the database that `--database` names."""

import pytest
import sqlalchemy as sa

from glassfirm.base.errors import Invalid, Refused
from glassfirm.journal.database import connect
from glassfirm.journal.tables import streams, views
from glassfirm.runtime.backups import back_up, restore
from glassfirm.settings import Settings, load_settings
from tests.cast import ADD, CODER
from tests.firm import Firm, Goal, environment
from tests.model_server import call
from tests.runtime.scenes import (
    assert_whole,
    at_rest,
    contents,
    finished,
    git,
    glassfirm,
    in_a_call,
    repository,
)


def settings_of(firm):
    return Settings(home=firm.home, database_url=firm.env.get("GLASSFIRM_DATABASE_URL"))


def test_a_backup_of_a_running_server_goes_on_where_it_was_on_the_other_database(
    firm, tmp_path, postgres
):
    done = finished(firm)
    link = call("run_command", command="ln -s /etc/hostname .outside; echo .outside > .gitignore")
    half, held = in_a_call(firm, before=[link])
    token = firm.post("/users", {"name": "backed-up"})["token"]
    file = tmp_path / "backup.tar.gz"
    glassfirm(firm.env, "backup", file)
    assert file.stat().st_mode & 0o777 == 0o600
    half.do("stop")
    half.rests("stopped")
    held.go.set()

    other = {} if settings_of(firm).database_url else {"database_url": postgres.database()}
    twin = Firm(tmp_path, firm.model, workers=0, work=True, **other)
    glassfirm(twin.env, "restore", file)
    [copy] = twin.home.glob(f"companies/*/work/{half.id}-t1")
    assert (copy / "add.py").read_text() == ADD and (copy / ".outside").is_symlink()
    twin.start()
    try:
        again = Goal(twin, done.id, done.company)
        assert (again.view(), again.events()) == (done.view(), done.events())
        assert twin.get(f"{done.path}/files/add.py") == ADD
        git(again, "fsck", "--strict")
        with twin.client(token) as user:
            assert user.get("/companies").status_code == 200
        assert_whole(Goal(twin, half.id, half.company))
    finally:
        twin.kill()
    assert "Traceback" not in twin.log.read_text(), twin.log.read_text()


def test_nothing_is_overwritten_and_a_damaged_backup_restores_nothing(firm, tmp_path):
    goal, file = finished(firm), tmp_path / "backup.tar.gz"
    config = firm.home / "config.toml"
    config.write_text('database_url = "postgresql://original/firm"\nmodel_retries = 3\n')
    try:
        back_up(settings_of(firm), file)
    finally:
        config.unlink()
    with pytest.raises(Refused, match="exists already"):
        back_up(settings_of(firm), file)
    with pytest.raises(Invalid, match="inside the data folder"):
        back_up(settings_of(firm), firm.home / "backup.tar.gz")
    with pytest.raises(Refused, match="overwrites nothing"):
        restore(settings_of(firm), file)

    new, whole, damaged = Settings(home=tmp_path / "new"), file.read_bytes(), tmp_path / "damaged"
    new.home.mkdir()
    for data in (whole[: len(whole) // 2], whole[:-8] + bytes(8), b"not a backup"):
        damaged.write_bytes(data)
        with pytest.raises(Invalid, match="damaged"):
            restore(new, damaged)
        assert [path.name for path in new.home.iterdir()] == ["glassfirm.db"]
    restore(new, file)
    assert (new.home / "companies" / goal.company["id"] / "repository.git").is_dir()
    restored = load_settings(home=new.home)
    assert (restored.database_url, restored.model_retries) == (None, 3)


def test_the_tables_are_rebuilt_from_the_events_alone(firm):
    firm.play()
    firm.goal(graph=None, planCompany=True).rests("completed")
    firm.goal(graph=CODER, budget={"tokens": 1}).rests("blocked")
    paused, held = in_a_call(firm)
    paused.do("pause")
    held.go.set()
    at_rest(firm)
    database = connect(settings_of(firm))

    def rows():
        with database.connect() as connection:
            kept = connection.execute(streams.select().order_by(streams.c.id)).all()
            shown = sa.select(*(column for column in views.c if column.name != "body"))
            listed = connection.execute(shown.order_by(views.c.stream)).all()
        return kept, listed, firm.get("/goals", withTasks=1), firm.get("/companies")

    before = rows()
    with database.begin() as connection:
        connection.execute(views.delete())
        wrong = {"last_seq": 0, "usage": "", "seconds": -1, "month": "", "month_tokens": -1}
        connection.execute(streams.update().values(**wrong, company_id="", created_at=""))
    assert f"{len(before[0])} goals and companies" in glassfirm(firm.env, "rebuild")
    assert rows() == before
    database.dispose()


def test_a_deleted_goal_leaves_no_file_or_branch_but_its_spend_still_counts(firm):
    kept = finished(firm)
    (kept.folder / "add.py").unlink()
    goal, held = in_a_call(firm, kept.company)
    company = f"/companies/{goal.company['id']}"
    for path in (goal.path, company):
        refusal = firm.http.delete(path)
        assert refusal.status_code == 409 and "at work" in refusal.json()["detail"]
    goal.do("stop")
    spent = goal.rests("stopped")["usage"], kept.view()["usage"]
    held.go.set()
    at_rest(firm)
    assert goal.id in git(goal, "for-each-ref") and list(firm.home.rglob(f"{goal.id}-t1/add.py"))
    live = firm.follow(goal.path)
    next(live)

    token = firm.post("/users", {"name": "operator"})["token"]
    with firm.client(token) as operator:
        assert operator.delete(goal.path).status_code == 404
        firm.ask("PUT", f"{company}/members/operator", {"role": "operator"})
        assert operator.delete(goal.path).status_code == operator.delete(company).status_code == 403
    assert "--yes" in glassfirm(firm.env, "goal", "delete", goal.id, status=2)
    glassfirm(firm.env, "goal", "delete", goal.id, "--yes")

    list(live)  # it ends
    assert firm.http.get(goal.path).status_code == firm.http.delete(goal.path).status_code == 404
    assert not list(firm.home.rglob(f"{goal.id}*"))
    assert goal.id not in git(goal, "for-each-ref") and kept.id in git(goal, "for-each-ref")
    assert firm.get(f"{kept.path}/files/add.py") == ADD
    tokens = sum(usage["inputTokens"] + usage["outputTokens"] for usage in spent)
    firm.ask("PATCH", company, {"monthlyBudget": {"tokens": tokens}})
    assert f"{tokens:,} of {tokens:,}" in firm.goal(kept.company).rests("blocked")["statusReason"]


def test_a_deleted_company_takes_its_goals_along_and_leaves_the_persons_folder(firm):
    goal = finished(firm, firm.company(CODER, {"notes.txt": "Mine"}, id="short-lived"))
    before = contents(goal.folder)
    firm.ask("DELETE", "/companies/short-lived")
    assert contents(goal.folder) == before
    assert not repository(goal).parent.exists()
    assert firm.http.get(goal.path).status_code == 404
    again = firm.company(CODER, id="short-lived")
    assert firm.get("/companies/short-lived/goals") == []
    assert_whole(finished(firm, again))


def test_a_worker_needs_postgresql(tmp_path):
    assert "GLASSFIRM_DATABASE_URL" in glassfirm(environment(tmp_path, None), "worker", status=2)
