"""The commands that operate an installation. All but `delete` work on the data itself."""

import asyncio
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from glassfirm.base.errors import Invalid
from glassfirm.cli.display.terminal import FAILED, err, out
from glassfirm.cli.session import keyboard
from glassfirm.cli.session.connection import connect
from glassfirm.cli.session.signals import absorb_interruption, asynchronous
from glassfirm.settings import load_settings

File = Annotated[Path, Argument(metavar="FILE", help="The backup, a .tar.gz file.")]
Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]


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
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            absorb_interruption()


def backup(file: File) -> None:
    """Write the journal and the data folder to one file. Servers and workers can go on running."""
    from glassfirm.runtime.backups import back_up

    back_up(load_settings(), file)
    out.say(f"Backed up to {file}. It holds your token and any saved keys, so keep it private.")


def restore(file: File) -> None:
    """Fill a new data folder and an empty database from a backup. It overwrites nothing."""
    from glassfirm.api.owner import owning
    from glassfirm.journal.database import check
    from glassfirm.runtime import backups

    settings = load_settings()
    check(settings)
    with owning(settings.home):
        backups.restore(settings, file)
    out.say(f"Restored to {settings.home}. Unfinished goals continue once a server runs.")


def rebuild() -> None:
    """Make the lists, statuses and totals again from the journal's events."""
    from glassfirm.runtime.backups import rebuild_tables

    out.say(f"Rebuilt the rows of {rebuild_tables(load_settings())} goals and companies.")


@asynchronous
async def delete_goal(
    id: Annotated[str, Argument(metavar="GOAL_ID")], yes: Yes = False
) -> int | None:
    """Delete a goal with its journal, evidence and branches. What it delivered stays."""
    async with connect() as api:
        goal = await api.goal(id)
        if not await _confirmed(f"the goal {goal.id} ({goal.title}) and its journal", yes):
            return FAILED
        await api.call("DELETE", f"/goals/{goal.id}", repeatable=False)
    out.say(f"Deleted the goal {goal.id}.")
    return None


@asynchronous
async def delete_company(
    id: Annotated[str, Argument(metavar="COMPANY_ID")], yes: Yes = False
) -> int | None:
    """Delete a company with all its goals and files. Your own folder is not touched."""
    async with connect() as api:
        company = await api.company(id)
        files = f"but not {company.dir}" if company.dir else "and all that they delivered"
        if not await _confirmed(f"the company {company.id} with its goals, {files}", yes):
            return FAILED
        await api.call("DELETE", f"/companies/{company.id}", repeatable=False)
    out.say(f"Deleted the company {company.id}.")
    return None


async def _confirmed(what: str, yes: bool) -> bool:
    if yes:
        return True
    if not err.attended:
        raise Invalid(f"This would delete {what}, for good. Add --yes to do that.")
    err.say(f"Delete {what}? It cannot be undone.")
    try:
        return await keyboard.choose(err, {"y": "delete", "n": "keep"}) == "y"
    except EOFError:
        return False
