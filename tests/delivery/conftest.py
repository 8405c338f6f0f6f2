from tests.workspace.conftest import anyio_backend, data, folder, home, repo  # noqa: F401
