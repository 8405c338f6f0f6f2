"""The list of commands. Each is a module of `commands`, imported only when it is the one called."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from glassfirm.base.errors import Invalid

COMMANDS = {
    "demo": "Watch a company at work. It needs no key.",
    "run": "Take a goal to proven, delivered files.",
    "resume": "Continue a goal, follow it and deliver it.",
    "serve": "Run the engine, the API and the control room.",
    "goal": "Inspect, control and deliver goals.",
    "task": "Inspect and control a goal's tasks.",
    "approvals": "Settle the requests that wait for a person.",
    "company": "Create companies, and change their graph, staff and limits.",
    "agent": "Inspect, benchmark, train and promote agents.",
    "schedule": "Run goals and probes at set times.",
    "notify": "Try the webhooks that tell people of goals.",
    "user": "Add and remove the server's users.",
    "doctor": "Try the settings, the sandbox and the models.",
    "worker": "Run one more worker, on PostgreSQL.",
    "backup": "Save the data folder and the database in one file.",
    "restore": "Bring a backup back.",
    "rebuild": "Make the tables again from the journal.",
}


def commands(**more: Any) -> typer.Typer:
    """Plain help: Rich's takes longer to import than all the rest."""
    return typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        **more,
    )


class _Lazy(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        for word in args:
            if any("\ud800" <= character <= "\udfff" for character in word):
                raise Invalid(f"The argument {word!r} is not UTF-8. Set your terminal to UTF-8.")
        if (name := args[0]) in COMMANDS:
            command = typer.main.get_command(import_module(f"glassfirm.cli.commands.{name}").app)
            command.name, command.help = name, command.help or COMMANDS[name]
            self.commands[name] = command
        return super().resolve_command(ctx, args)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"glassfirm {version('glassfirm')}")
        raise typer.Exit


app = commands(cls=_Lazy)
for _name, _help in COMMANDS.items():
    app.command(_name, help=_help)(lambda: None)


@app.callback()
def glassfirm(
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A company of AI agents that proves its work."""
