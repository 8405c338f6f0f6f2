import pytest

from tests.api.conftest import user  # noqa: F401
from tests.needs import need


@pytest.fixture(autouse=True)
def _sandbox():
    need("bwrap")
