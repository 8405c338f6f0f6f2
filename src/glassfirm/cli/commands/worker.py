"""`glassfirm worker`."""

from glassfirm.base.errors import Invalid
from glassfirm.cli.display.terminal import out
from glassfirm.cli.session.signals import asynchronous, until_interrupted
from glassfirm.settings import load_settings


@asynchronous
async def worker() -> None:
    """Run goals from the PostgreSQL database at GLASSFIRM_DATABASE_URL, until Ctrl-C or SIGTERM."""
    settings = load_settings()
    if settings.database_url is None:
        raise Invalid(
            "Workers share a PostgreSQL database: set GLASSFIRM_DATABASE_URL. "
            "On SQLite, `glassfirm serve` is the one worker."
        )
    from glassfirm.api.owner import data_folder
    from glassfirm.runtime import Engine
    from glassfirm.runtime.logs import configure_logs

    configure_logs(settings)
    data_folder(settings.home)
    async with Engine.running(settings.model_copy(update={"work": True})) as engine:
        out.say(f"Worker {engine.services.worker} is at work. Data folder: {settings.home}")
        await until_interrupted()
