import pytest

from tests.cast import cast
from tests.firm import Firm
from tests.model_server import ModelServer

UNFINISHED = ["queued", "planning", "running", "blocked"]


@pytest.fixture(scope="session")
def shared_firm(tmp_path_factory):
    with ModelServer(cast()) as model:
        firm = Firm(tmp_path_factory.mktemp("firm"), model).start()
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
    errors, firm.model.errors[:] = firm.model.errors[:], []
    assert not errors
    assert "Traceback" not in firm.log.read_text(), firm.log.read_text()


@pytest.fixture
def own_firm(tmp_path):
    """Starts a server with these settings for one test, which may kill and restart it."""
    firms = []
    with ModelServer(cast()) as model:

        def start(**settings):
            firms.append(Firm(tmp_path, model, **settings).start())
            return firms[-1]

        yield start
        for firm in firms:
            firm.kill()
            assert "Traceback" not in firm.log.read_text(), firm.log.read_text()
