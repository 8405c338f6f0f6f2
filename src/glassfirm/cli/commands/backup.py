"""`glassfirm backup`."""

from glassfirm.cli.app import commands
from glassfirm.cli.commands.operation import backup

app = commands()
app.command()(backup)
