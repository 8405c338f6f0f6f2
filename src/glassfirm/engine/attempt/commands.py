"""`run_command`: an agent's commands, in the sandbox."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from glassfirm.base.errors import Invalid
from glassfirm.base.frozen import Record
from glassfirm.engine.attempt.terminal import Terminal
from glassfirm.records.goals import Words
from glassfirm.sandbox import Ran
from glassfirm.sandbox.shell import MAX_BACKGROUND
from glassfirm.tools.tool import Result, Tool
from glassfirm.workspace import history

DEFAULT_TIMEOUT = 120
MAX_TIMEOUT = 3600

_DESCRIPTION = f"""\
Run bash in the root of your copy of the project, with no standard input. `cd` and variables do \
not carry over to the next command. There is no network unless you ask for it.
A server or watcher that you start, with `background` or `&`, runs until your attempt ends (up to \
{MAX_BACKGROUND} at once), and later commands reach it on localhost. Each later result shows its \
new output, its exit, and how to stop it; run `sleep 2` to wait for more.
Git is read-only: `git log`, `blame` and `show` have the project's history, `git status` and \
`git diff` your own changes, and `git diff goal-start` all of this goal's.
Checks run apart, on a fresh copy with no git and none of your processes."""
_BACKGROUND = "Return at its first output, and keep it running with no time limit."
_PACKAGES = (
    "Reach the package registries and nothing else, as `npm install NAME` or `uv add` must. What "
    "the project's manifests declare is installed for you without this."
)
_NETWORK = "Reach the whole network, if the person agrees. Not needed for localhost or packages."
_TIMEOUT = f"Seconds: {DEFAULT_TIMEOUT} by default, at most {MAX_TIMEOUT}."


class Command(Record):
    command: Words
    background: Annotated[bool, Field(description=_BACKGROUND)] | None = None
    packages: Annotated[bool, Field(description=_PACKAGES)] | None = None
    network: Annotated[bool, Field(description=_NETWORK)] | None = None
    timeout: Annotated[float, Field(ge=0, description=_TIMEOUT)] | None = None

    @property
    def seconds(self) -> float:
        return min(self.timeout or DEFAULT_TIMEOUT, MAX_TIMEOUT)

    @property
    def registries_only(self) -> bool:
        return bool(self.packages and not self.network)


def command_tool(terminal: Terminal) -> Tool[Command]:
    attempt, context = terminal.attempt, terminal.attempt.context

    async def permit(call: Command, call_id: str) -> None:
        if call.background and call.registries_only:
            raise Invalid("A command with `packages` cannot run in the background. Drop either.")
        await terminal.permit(call.command, call_id)
        if call.network:
            title = "Run a command with the network"
            if call.background:
                title += ", in the background"
            about = (attempt.id, call_id)
            await context.require("network", about, title, call.command, attempt_id=attempt.id)
        project_sandbox = (await context.workspace()).project_sandbox
        if call.registries_only and not await project_sandbox.may_install(context.consent):
            raise Invalid("Not allowed: installing packages. Go on with what is installed.")
        await terminal.install()

    async def run(call: Command) -> Result:
        project_sandbox = (await context.workspace()).project_sandbox
        access = await terminal.access(network=bool(call.network))
        ran: Ran | str
        if call.registries_only:
            async with project_sandbox.registries(access, context.consent) as opened:
                ran = await terminal.run_apart(call.command, opened, call.seconds)
                refused = sorted(set(opened.refused))
            if refused:
                ran = replace(ran, output=f"{ran.output.rstrip()}\n{_refusal(refused)}")
        elif call.background:
            ran = await terminal.shell.start(call.command, access, project_sandbox.secrets)
        else:
            ran = await terminal.shell.run(
                call.command, access, call.seconds, project_sandbox.secrets
            )
        if isinstance(ran, str):
            return Result(await terminal.told(ran.rstrip() or "[No output yet.]"))
        lines = [ran.output.rstrip(), f"[exit {ran.exit_code}]", history.hint(ran.output)]
        if ran.exit_code:
            lines.append(project_sandbox.hint(ran, access))
        text = "\n".join(filter(None, lines)).lstrip()
        return Result(await terminal.told(text), error=ran.exit_code != 0)

    return Tool("run_command", _DESCRIPTION, Command, run, writes=True, permit=permit)


def ending_background(tool: Tool[Any], terminal: Terminal) -> Tool[Any]:
    """A builder's `finish`, which commits the copy. Nothing may be writing there meanwhile."""

    async def run(call: Any) -> Result:
        await terminal.shell.end_background("your work was handed in")
        return await tool.run(call)

    return replace(tool, run=run)


def _refusal(hosts: Iterable[str]) -> str:
    return f"[Refused, as no package registry: {', '.join(hosts)}. Only network: true goes there.]"
