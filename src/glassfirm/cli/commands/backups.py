"""`glassfirm backup`, `restore` and `rebuild`. They work on the data itself, with no server."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from glassfirm.base.errors import Invalid
from glassfirm.cli.display.terminal import out
from glassfirm.settings import load_settings

File = Annotated[Path, Argument(metavar="FILE", help="The backup, a .tar.gz file.")]


def backup(file: File) -> None:
    """Write the journal and the data folder to one file. Servers and workers can go on running."""
    from glassfirm.runtime.backups import back_up

    back_up(load_settings(), file)
    out.say(f"Backed up to {file}. It holds your token and any saved keys, so keep it private.")


def restore(
    file: Annotated[Path | None, Argument(metavar="FILE", help="The backup.")] = None,
    salvage: Annotated[
        bool, Option("--salvage", help="With no backup, keep what a damaged database still holds.")
    ] = False,
) -> None:
    """Bring a backup back, into a new data folder or a damaged one. It overwrites nothing."""
    from glassfirm.api.owner import owning
    from glassfirm.journal.database import check
    from glassfirm.runtime import backups

    if salvage == (file is not None):
        raise Invalid("Give either the backup's file, or --salvage.")
    settings = load_settings()
    check(settings)
    with owning(settings.home):
        if file:
            aside = backups.restore(settings, file)
            out.say(f"Restored to {settings.home}. Unfinished goals continue once a server runs.")
        else:
            aside, companies, goals = backups.salvage(settings)
            out.say(f"Companies kept: {companies}. Goals kept: {goals}. Any others are gone.")
    if aside:
        out.say(f"The damaged data is in {aside}. Remove it once you miss nothing.")


def rebuild() -> None:
    """Make the lists, statuses and totals again from the journal's events."""
    from glassfirm.runtime.backups import rebuild_tables

    out.say(f"Rebuilt the rows of {rebuild_tables(load_settings())} goals and companies.")
