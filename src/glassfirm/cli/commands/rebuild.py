"""`glassfirm rebuild`."""

from glassfirm.cli.app import commands
from glassfirm.cli.operation import rebuild

app = commands()
app.command()(rebuild)
