"""`glassfirm worker`."""

from glassfirm.cli.app import commands
from glassfirm.cli.commands.operation import worker

app = commands()
app.command()(worker)
