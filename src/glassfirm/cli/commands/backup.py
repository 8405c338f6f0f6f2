"""`glassfirm backup`."""

from glassfirm.cli.app import commands
from glassfirm.cli.operation import backup

app = commands()
app.command()(backup)
