"""`glassfirm restore`."""

from glassfirm.cli.app import commands
from glassfirm.cli.commands.operation import restore

app = commands()
app.command()(restore)
