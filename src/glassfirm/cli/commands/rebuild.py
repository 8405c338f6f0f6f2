"""`glassfirm rebuild`."""

from glassfirm.cli.app import commands
from glassfirm.cli.commands.operation import rebuild

app = commands()
app.command()(rebuild)
