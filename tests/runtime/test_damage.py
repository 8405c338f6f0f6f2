"""A database that is damaged, cut short or gone: it is named, and each way on works."""

import shutil
import sqlite3
import tarfile
from contextlib import closing

import pytest
import sqlalchemy as sa

from glassfirm.base.errors import Damaged, GlassfirmError, Invalid, Refused
from glassfirm.journal.database import connect, connect_file, is_outage
from glassfirm.journal.integrity import require_whole
from glassfirm.runtime.backups import back_up, restore, salvage
from glassfirm.settings import Settings
from tests.cast import ADD, cast
from tests.firm import Firm, environment
from tests.model_server import ModelServer, call
from tests.runtime.scenes import finished, glassfirm, in_a_call


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A data folder with two finished goals of one company, their ids, and its backup."""
    root = tmp_path_factory.mktemp("original")
    with ModelServer(cast()) as model:
        firm = Firm(root, model).start()
        try:
            first = finished(firm)
            (first.folder / "add.py").unlink()
            second = finished(firm, first.company)
        finally:
            firm.kill()
    back_up(Settings(home=firm.home), root / "backup.tar.gz")
    return firm.home, [first.id, second.id], root / "backup.tar.gz"


@pytest.fixture
def home(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "home", symlinks=True)


def execute(file, statement, *values):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def overwrite_events(file):
    [(page,)] = execute(file, "SELECT rootpage FROM sqlite_master WHERE name = 'journal_events'")
    with file.open("r+b") as opened:
        opened.seek((page - 1) * 4096)
        opened.write(b"\xff" * 4096)


HARMS = {
    "missing": lambda file: file.unlink(),
    "empty": lambda file: file.write_bytes(b""),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "no database": lambda file: file.write_bytes(b"not a database " * 500),
    "a page overwritten": overwrite_events,
    "a table dropped": lambda file: execute(file, "DROP TABLE journal_views"),
    "made anew": lambda file: execute(file, "DELETE FROM journal_streams"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_each_harm_is_named_and_both_ways_on_work(original, home, tmp_path, harm):
    _, goals, backup = original
    HARMS[harm](home / "glassfirm.db")
    twin = shutil.copytree(home, tmp_path / "twin", symlinks=True)
    with pytest.raises(Damaged, match=r"(?s)glassfirm\.db is (damaged|empty|missing).*--salvage"):
        require_whole(Settings(home=home))
    with pytest.raises(Damaged):
        back_up(Settings(home=home), tmp_path / "worthless.tar.gz")

    (tmp_path / "wrong").write_text("no backup")
    with pytest.raises(Invalid, match="not a Glassfirm backup"):
        restore(Settings(home=home), tmp_path / "wrong")
    assert not list(home.glob("damaged-*"))
    aside = restore(Settings(home=home), backup)
    assert list(aside.glob("companies/*/repository.git"))
    assert {(id,) for id in goals} < set(
        execute(home / "glassfirm.db", "SELECT stream FROM journal_views")
    )

    salvage(Settings(home=twin))
    assert len(list(twin.glob("**/repository.git"))) == 1
    for mended in (home, twin):
        require_whole(Settings(home=mended), deep=True)
        with pytest.raises(Refused, match="not damaged"):
            salvage(Settings(home=mended))


def test_a_backup_that_cannot_be_read_leaves_the_damaged_data_in_its_place(home, tmp_path):
    newer = shutil.copy(home / "glassfirm.db", tmp_path / "newer.db")
    [(table,)] = execute(newer, "SELECT name FROM sqlite_master WHERE sql LIKE '%version_num%'")
    execute(newer, f"UPDATE {table} SET version_num = '9999'")
    with tarfile.open(tmp_path / "newer.tar.gz", "w:gz") as tar:
        tar.add(newer, "glassfirm-journal.db")
    HARMS["a table dropped"](home / "glassfirm.db")

    with pytest.raises(GlassfirmError, match="newer"):
        restore(Settings(home=home), tmp_path / "newer.tar.gz")

    assert list(home.glob("companies/*/repository.git")) and not list(home.glob("damaged-*"))


def test_commands_name_it_and_a_salvage_keeps_the_goals_that_are_whole(original, home):
    whole, broken = original[1]
    env, file = environment(home, None), home / "glassfirm.db"
    execute(file, "UPDATE journal_events SET body = x'ffff' WHERE stream = ? AND seq = 2", broken)
    assert "a stored event cannot be read" in glassfirm(env, "doctor", status=1)
    with file.open("r+b") as opened:
        opened.seek(28)
        opened.write((10**6).to_bytes(4))  # the number of pages, as if the file were cut short
    assert "is damaged" in glassfirm(env, "doctor", status=1)
    for command in (["serve", "--port", "0"], ["goal", "list"], ["rebuild"]):
        said = glassfirm(env, *command, status=2)
        assert "is damaged" in said and "glassfirm restore FILE" in said and "SQL" not in said

    assert "Companies kept: 1. Goals kept: 1." in glassfirm(env, "restore", "--salvage")
    listed = glassfirm(env, "goal", "list")
    assert whole in listed and broken not in listed
    assert ADD.splitlines()[1] in glassfirm(env, "goal", "diff", whole)


def test_an_empty_postgresql_beside_companies_is_refused_until_a_restore(original, home, postgres):
    settings = Settings(home=home, database_url=postgres.database())
    with pytest.raises(Damaged, match="PostgreSQL database is empty"):
        require_whole(settings)
    restore(settings, original[2])
    require_whole(settings, deep=True)
    database = connect(settings)
    with database.begin() as connection:
        connection.exec_driver_sql("DROP TABLE journal_views")
    database.dispose()
    with pytest.raises(Damaged, match="new, empty database"):
        require_whole(settings)


def test_damage_under_a_running_server_stops_its_work_and_tells_whoever_follows(tmp_path):
    with ModelServer(cast()) as model:
        firm = Firm(tmp_path, model).start()
        try:
            goal, held = in_a_call(firm)
            following = firm.follow(goal.path)
            next(following)
            execute(firm.home / "glassfirm.db", "DROP TABLE journal_events")
            firm.play(doctor=call("echo", word="ready"))
            held.go.set()
            with pytest.raises(Exception, match="closed connection"):
                list(following)
            for said in (
                glassfirm(firm.env, "goal", "show", goal.id, status=2),
                glassfirm(firm.env, "doctor", status=1),
            ):
                assert "is damaged" in said and "--salvage" in said
            firm.process.terminate()
            assert firm.process.wait() == 0
        finally:
            firm.kill()
    log = firm.log.read_text()
    assert log.count("All work has stopped") == 1 and "Traceback" not in log, log


def test_only_what_can_pass_is_an_outage(tmp_path):
    database = connect_file(tmp_path / "some.db")
    with database.connect() as connection:
        with pytest.raises(sa.exc.OperationalError) as wrong:
            connection.exec_driver_sql("SELECT * FROM nothing_of_ours")
        connection.exec_driver_sql("PRAGMA max_page_count=1")
        with pytest.raises(sa.exc.OperationalError, match="full") as full:
            connection.exec_driver_sql("CREATE TABLE more (a)")
    database.dispose()
    assert (is_outage(wrong.value), is_outage(full.value)) == (False, True)
