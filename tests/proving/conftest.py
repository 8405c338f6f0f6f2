import pytest

from tests.cast import cast
from tests.firm import Firm
from tests.model_server import ModelServer


@pytest.fixture(scope="session")
def shared_firm(tmp_path_factory, new_database):
    """`firm` here has time for every fault, and for a repeat or two."""
    settings = {"steady_seconds": 0.1, "fault_seconds": 120, **new_database()}
    with ModelServer(cast()) as model:
        firm = Firm(tmp_path_factory.mktemp("firm"), model, **settings).start()
        yield firm
        firm.kill()
