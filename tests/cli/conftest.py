import signal

import pytest

from tests.cast import cast
from tests.cli.scene import Scene
from tests.cli.shell import Shell
from tests.firm import environment
from tests.model_server import ModelServer


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def cli(firm, project):
    """In a new folder, with the data folder that the shared server owns."""
    return Shell(firm.env, project)


@pytest.fixture
def model():
    with ModelServer(cast()) as server:
        yield server


@pytest.fixture
def alone(tmp_path, project, model):
    """With a new data folder and no server, so that each command runs its own."""
    return Shell(environment(tmp_path / "home", model, token=""), project)


@pytest.fixture
def scene(firm, project, monkeypatch, capsys):
    monkeypatch.chdir(project)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield Scene(firm, project, monkeypatch, capsys)
    for number, handler in handlers.items():
        signal.signal(number, handler)
