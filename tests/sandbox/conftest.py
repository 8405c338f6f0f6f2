from tests.workspace.conftest import (  # noqa: F401
    anyio_backend,
    back_end,
    copy,
    data,
    folder,
    home,
    repo,
    sandbox,
)
