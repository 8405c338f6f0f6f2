"""One server and several worker processes on one PostgreSQL database."""

import os
import signal
from datetime import datetime, timedelta
from pathlib import Path

import psycopg
import pytest

from tests.cast import ADD, CODER, DONE, cast, turns, write
from tests.firm import Firm, environment
from tests.model_server import ModelServer, call
from tests.runtime.scenes import (
    assert_whole,
    at_rest,
    contents,
    driver_of,
    drivers,
    eventually,
    family,
    freeze,
    git,
    glassfirm,
    in_a_call,
    turns_asked,
)

TIMEOUT = 5


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres):
    """All of them start at once on an empty database, so they race to make its tables."""
    url = postgres.database().replace("postgresql://", "postgres://")
    with ModelServer(cast()) as model:
        root = tmp_path_factory.mktemp("cluster")
        firm = Firm(root, model, workers=3, database_url=url, worker_timeout=TIMEOUT).start()
        yield firm
        firm.kill()


@pytest.fixture
def firm(cluster):
    cluster.add_workers(max(0, 2 - sum(worker.poll() is None for worker in cluster.workers)))
    yield cluster
    assert "Traceback" not in cluster.log.read_text(), cluster.log.read_text()


def connect(firm, **options):
    return psycopg.connect(firm.env["GLASSFIRM_DATABASE_URL"], **options)


def in_a_command(firm):
    """A goal whose builder has a command running, that would leave a mark each time it ran."""
    command = call("run_command", command="echo ran >> runs.txt; sleep 1000", timeout=2000)
    firm.play(org_coder=turns([write("add.py", ADD), command], DONE))
    goal = firm.goal(graph=CODER, quick=True)
    eventually(lambda: list(firm.home.glob(f"companies/*/work/{goal.id}-t1/runs.txt")))
    return goal


def running(pids):
    def lives(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    return [pid for pid in pids if lives(pid)]


def test_the_admin_sees_every_process_with_its_goals_and_a_stop_reaches_the_right_one(firm):
    goal, held = in_a_call(firm)
    listed = {worker["pid"]: worker for worker in firm.get("/workers")}
    assert {pid: worker["working"] for pid, worker in listed.items()} == {
        firm.process.pid: False,
        **{worker.pid: True for worker in firm.workers},
    }
    assert [worker["id"] for worker in listed.values() if worker["goals"]] == drivers(goal)
    with firm.client(firm.post("/users", {"name": "ada"})["token"]) as ada:
        assert ada.get("/workers").status_code == 403
    goal.do("stop")
    assert held.request.aborted.wait(60)
    goal.rests("stopped")
    at_rest(firm)


def test_a_killed_workers_goal_continues_elsewhere_and_its_command_does_not_run_again(firm):
    goal = in_a_command(firm)
    first = driver_of(goal)
    pids = family(first.pid)
    first.kill()
    first.wait()
    assert_whole(goal)
    assert drivers(goal)[0] == first.id != drivers(goal)[1]
    assert turns_asked(goal) == [0, 1]
    assert "outcome is unknown" in firm.calls("org-coder")[-1].last
    assert (goal.folder / "runs.txt").read_text() == "ran\n"
    assert not running(pids)
    assert first.id not in [worker["id"] for worker in firm.get("/workers")]


def test_a_frozen_worker_is_killed_with_its_command_while_a_long_call_is_left_alone(firm):
    slow, held = in_a_call(firm)
    healthy = driver_of(slow)

    def heartbeat():
        [worker] = [each for each in firm.get("/workers") if each["id"] == healthy.id]
        return datetime.fromisoformat(worker["heartbeatAt"])

    began = heartbeat()
    while driver_of(goal := in_a_command(firm)) is healthy:
        goal.do("stop")
    frozen = driver_of(goal)
    pids = family(frozen.pid)
    freeze([frozen.pid])
    assert_whole(goal)
    assert frozen.wait() == -signal.SIGKILL
    assert not running(pids)
    eventually(lambda: heartbeat() - began > timedelta(seconds=TIMEOUT + 2))
    held.go.set()
    assert_whole(slow)
    assert (drivers(slow), turns_asked(slow)) == ([healthy.id], [0, 1])


def test_a_machine_that_froze_inside_a_transaction_changes_nothing_when_it_thaws(firm):
    goal, held = in_a_call(firm)
    frozen = driver_of(goal)
    its = "FROM pg_stat_activity WHERE application_name = %s", [f"glassfirm {frozen.id}"]
    with connect(firm, autocommit=True) as onlooker, connect(firm) as blocker:

        def has(condition):
            return onlooker.execute(f"SELECT 1 {its[0]} AND {condition}", its[1]).fetchone()

        blocker.execute("SELECT 1 FROM journal_streams WHERE id = %s FOR UPDATE", [goal.id])
        held.go.set()
        eventually(lambda: has("wait_event_type = 'Lock'"))
        freeze(pids := family(frozen.pid))
        try:
            blocker.rollback()  # the frozen worker now holds the goal's row
            eventually(lambda: has("state = 'idle in transaction'"))
            assert_whole(goal)
            at_rest(firm)

            def everything():
                files = contents(goal.folder), contents(firm.home / "companies")
                return goal.events(), git(goal, "for-each-ref"), files

            before = everything()
            frozen.send_signal(signal.SIGCONT)
            assert frozen.wait() == os.EX_TEMPFAIL
        finally:
            for pid in running(pids):
                os.kill(pid, signal.SIGKILL)
    assert everything() == before
    assert "taken for dead" in firm.log.read_text()


def test_a_draining_worker_finishes_its_call_and_hands_the_goal_over(firm):
    goal, held = in_a_call(firm)
    leaving = driver_of(goal)
    leaving.terminate()
    eventually(
        lambda: not next(w for w in firm.get("/workers") if w["id"] == leaving.id)["working"]
    )
    firm.play()
    meanwhile = firm.goal(graph=CODER, quick=True)
    assert_whole(meanwhile)
    held.go.set()
    assert_whole(goal)
    assert leaving.wait() == 0
    assert leaving.id not in drivers(meanwhile)
    assert drivers(goal)[0] == leaving.id != drivers(goal)[-1]
    assert turns_asked(goal) == [0, 1]
    assert f"{leaving.id} fell silent" not in firm.log.read_text()
    assert not (firm.home / "workers" / leaving.id).exists()


def test_a_reply_that_arrives_while_the_database_is_away_is_kept(firm, postgres):
    goal, held = in_a_call(firm)
    before = {worker["id"] for worker in firm.get("/workers")}
    live = firm.follow(goal.path)
    seen = [next(live)]
    postgres.crash()
    try:
        held.go.set()
        eventually(lambda: "journal cannot be written" in firm.log.read_text())
        assert firm.http.post(f"{goal.path}/pause").status_code == 503
    finally:
        postgres.start()
    seen += live
    assert_whole(goal)
    assert seen == goal.events()
    assert turns_asked(goal) == [0, 1]
    assert len(drivers(goal)) == 1
    assert {worker["id"] for worker in firm.get("/workers")} == before
    assert "p@ss" not in firm.log.read_text() and "p%40ss" not in firm.log.read_text()


def test_a_second_server_misses_no_event_that_came_while_it_was_not_listening(firm):
    url = firm.env["GLASSFIRM_DATABASE_URL"]
    second = Firm(firm.root, firm.model, workers=0, database_url=url).start()
    try:
        goal, held = in_a_call(firm)
        live = second.follow(goal.path)
        seen = [next(live)]
        [id] = [w["id"] for w in firm.get("/workers") if w["pid"] == second.process.pid]
        with connect(firm, autocommit=True) as connection:
            # As long as it may only keep the connections that it has, it cannot listen again.
            name = connection.info.dbname
            with psycopg.connect(url.rpartition("/")[0] + "/postgres", autocommit=True) as admin:
                admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
                try:
                    ended = connection.execute(
                        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                        " WHERE application_name = %s",
                        [f"glassfirm {id}"],
                    )
                    assert ended.fetchall()
                    goal.do("steer", {"message": "Nobody announces this one"}, task=1)
                finally:
                    admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        while "Nobody announces" not in str(seen[-1]):
            seen.append(next(live))
        held.go.set()
        assert [*seen, *live] == goal.events()
    finally:
        second.kill()


def test_a_worker_with_another_data_folder_is_refused(firm, tmp_path):
    env = environment(tmp_path, None, database_url=firm.env["GLASSFIRM_DATABASE_URL"])
    assert "must share their data folder" in glassfirm(env, "worker", status=2)


def test_workers_take_up_the_model_that_is_chosen_and_drop_their_finished_workflows(firm):
    firm.play()
    firm.ask("PUT", "/server/model", {"model": "chosen-later", "baseUrl": firm.model.url})
    goal = firm.goal(graph=CODER, quick=True)
    assert_whole(goal)
    assert {call.body["model"] for call in firm.calls() if call.goal == goal.id} == {"chosen-later"}
    tables = ("workflow_status", "workflow_input", "workflow_output", "operation_outputs")
    left = " UNION ALL ".join(f"SELECT 1 FROM dbos.{table}" for table in tables)
    with connect(firm, autocommit=True) as connection:
        eventually(lambda: not connection.execute(left).fetchone())
