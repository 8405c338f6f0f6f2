import compileall
import gc
import shutil
import sys

import pytest

import glassfirm
from tests import needs
from tests.cast import cast
from tests.firm import Firm
from tests.model_server import ModelServer
from tests.postgres import Postgres

UNFINISHED = ["queued", "planning", "running", "blocked"]
SERVER_FOLDERS = ["agents", "history", "skills", "org-graphs", "work-graphs"]
SERVER_FILES = ["tools.toml", "webhooks.toml"]
"""What holds for every company of a server, so that the next test must not meet it."""


def pytest_addoption(parser):
    parser.addoption(
        "--database",
        choices=["sqlite", "postgresql"],
        default="sqlite",
        help="what `firm` and `own_firm` run on; postgresql adds a separate worker process",
    )
    parser.addoption(
        "--quick",
        action="store_true",
        help="skip the tests that start Glassfirm, need a system program, or are marked slow",
    )


def pytest_configure(config):
    needs.only_quick = config.getoption("--quick")
    # Compiled once and not in every process, even where PYTHONDONTWRITEBYTECODE is set.
    sys.dont_write_bytecode = False
    compileall.compile_dir(glassfirm.__path__[0], quiet=2)
    gc.set_threshold(10_000)


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow"):
        needs.need_time()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def new_database(request):
    """Gives the settings for an empty database of the kind that `--database` names."""
    if request.config.getoption("--database") == "sqlite":
        return dict
    cluster = request.getfixturevalue("postgres")
    return lambda: {"database_url": cluster.database()}


@pytest.fixture(scope="session")
def shared_firm(tmp_path_factory, new_database):
    with ModelServer(cast()) as model:
        firm = Firm(tmp_path_factory.mktemp("firm"), model, fresh=True, **new_database()).start()
        yield firm
        firm.kill()


@pytest.fixture
def firm(shared_firm):
    """A server that tests share, one after the other, to save its start-up."""
    firm = shared_firm
    firm.play()
    firm.model.requests.clear()
    firm.log.write_text("")
    yield firm
    for goal in firm.get("/goals", status=UNFINISHED):
        firm.http.post(f"/goals/{goal['id']}/stop")
    for name in SERVER_FOLDERS:
        shutil.rmtree(firm.home / name, ignore_errors=True)
    for name in SERVER_FILES:
        (firm.home / name).unlink(missing_ok=True)
    errors, firm.model.errors[:] = firm.model.errors[:], []
    assert not errors
    assert "Traceback" not in firm.log.read_text(), firm.log.read_text()


@pytest.fixture
def own_firm(tmp_path, new_database):
    """Starts a server with these settings for one test, which may kill and restart it."""
    firms, database = [], new_database()
    with ModelServer(cast()) as model:

        def start(**settings):
            firms.append(Firm(tmp_path, model, **database | settings).start())
            return firms[-1]

        yield start
        for firm in firms:
            firm.kill()
            assert "Traceback" not in firm.log.read_text(), firm.log.read_text()
