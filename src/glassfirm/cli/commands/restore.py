"""`glassfirm restore`."""

from glassfirm.cli.app import commands
from glassfirm.cli.operation import restore

app = commands()
app.command()(restore)
