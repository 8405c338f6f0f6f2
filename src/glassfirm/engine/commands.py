"""`run_command`: an agent's commands, in the sandbox."""

import asyncio
from typing import Annotated, Any

from pydantic import Field

from glassfirm.agents.tools.files import Folder
from glassfirm.agents.tools.material import Material
from glassfirm.agents.tools.tool import Result, Tool
from glassfirm.engine.seat import Seat
from glassfirm.frozen import Record
from glassfirm.records.goals import Words

DEFAULT_TIMEOUT = 120
MAX_TIMEOUT = 3600


class Command(Record):
    command: Words
    network: bool | None = None
    timeout: Annotated[float, Field(ge=0, description="seconds")] | None = None


def command_tools(seat: Seat, folder: Folder, material: Material) -> list[Tool[Any]]:
    context = seat.context
    in_task = context.job.task_id is not None

    async def permit(call: Command, call_id: str) -> None:
        about = (seat.id, call_id)
        if context.services.sandbox.name is None:
            title = "Run a command without a sandbox"
            await context.require("command", about, title, call.command, attempt_id=seat.id)
        if call.network:
            title = "Run a command with the network"
            await context.require("network", about, title, call.command, attempt_id=seat.id)

    async def run(call: Command) -> Result:
        shop = await context.workshop()
        acceptance = context.task.acceptance if in_task else None
        files = acceptance.files if acceptance else ()
        with shop.evidence.camera() as camera:
            ran = await shop.bench.run(
                call.command,
                await folder(),
                checks=await asyncio.to_thread(shop.evidence.check_files, files),
                screenshots=camera,
                network=bool(call.network),
                timeout=min(call.timeout or DEFAULT_TIMEOUT, MAX_TIMEOUT),
                read_only=material.folders(),
            )
        text = f"{ran.output.rstrip()}\n[exit {ran.exit_code}]".lstrip()
        return Result(text, error=ran.exit_code != 0)

    described = "Run bash in the project's root. It has no network unless you ask for it."
    return [Tool("run_command", described, Command, run, writes=True, permit=permit)]
