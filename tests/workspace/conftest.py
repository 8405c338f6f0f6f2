import asyncio
import os
import sys

import pytest

from glassfirm.sandbox import find_sandbox
from glassfirm.workspace.repository import Repository
from tests.needs import need, need_time


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A home folder of the test's own, and a PATH with this Python and the system's programs."""
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("PATH", f"{sys.base_prefix}/bin:{os.environ['PATH']}")
    return home


@pytest.fixture
def data(tmp_path):
    (data := tmp_path / "data").mkdir()
    return data


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "my project").mkdir()
    return folder


@pytest.fixture
def repo(data):
    return Repository(data / "repo.git")


@pytest.fixture
def copy(data):
    (copy := data / "copy").mkdir()
    return copy


@pytest.fixture(params=["bubblewrap", "nono"])
def back_end(request):
    if request.param == "bubblewrap":
        need("bwrap")
    return request.param


@pytest.fixture
def sandbox(back_end, data, home):
    need_time()
    found = asyncio.run(find_sandbox(back_end, [data]))
    if not found.name and not os.environ.get("CI"):
        pytest.skip(found.problems[0])
    assert found.name == back_end, found.problems
    return found
