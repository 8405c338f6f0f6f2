"""`view_page`: a look at a page in Chromium, on the attempt's own loopback."""

import asyncio
import json
import re
import shlex
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from glassfirm.acceptance.evidence import MAX_SCREENSHOT_BYTES, Evidence
from glassfirm.base.errors import Invalid
from glassfirm.base.frozen import Record
from glassfirm.engine.attempt.terminal import Terminal
from glassfirm.models.types import Picture
from glassfirm.records.goals import Words
from glassfirm.sandbox import browser
from glassfirm.sandbox.browser_view import PICTURE
from glassfirm.tools.tool import Result, Tool
from glassfirm.workspace import confined

NAME = "view_page"
SCREENSHOTS = "screenshots/"
"""How a screenshot's name begins in a result's `picture`. No input's name holds a slash."""

_SECONDS = 180
_LOOPBACK = re.compile(r"(https?://)?(localhost|127\.0\.0\.1|\[::1\])(:\d+)?([/?#].*)?", re.I)
_DESCRIPTION = """\
Open a page in headless Chromium, and get a screenshot, an outline of its text and controls, and \
its console errors and failed requests. Each call starts a new browser, with no internet. To see \
a running app, first start its server in the background, without `network`."""
_URL = (
    "A server of yours, such as http://localhost:5173/cart; or a file or folder of the project, "
    "such as index.html or dist, which is served for you."
)
_TARGET = 'A Playwright selector, such as `#total`, `text=Save` or `role=button[name="Add"]`.'
_VALUE = "The text to fill in, the option to select, or the key to press, such as Enter."


class Action(Record):
    do: Literal["click", "fill", "select", "press", "hover", "scroll_to", "wait_for"]
    target: Annotated[Words, Field(description=_TARGET)]
    value: Annotated[str, Field(description=_VALUE)] | None = None


class View(Record):
    url: Annotated[Words, Field(description=_URL)]
    actions: (
        Annotated[list[Action], Field(max_length=30, description="Done in order, before the look.")]
        | None
    ) = None
    width: Annotated[int, Field(ge=200, le=2000, description="1280 by default")] | None = None
    height: Annotated[int, Field(ge=200, le=2000, description="720 by default")] | None = None


def page_tool(terminal: Terminal) -> Tool[View]:
    async def permit(call: View, call_id: str) -> None:
        await terminal.permit(_command(call), call_id)
        await terminal.install()

    async def view(call: View) -> Result:
        workspace, access = await terminal.attempt.context.workspace(), await terminal.access()
        ran = await terminal.shell.run(
            _command(call), access, _SECONDS, workspace.project_sandbox.secrets
        )
        name = await asyncio.to_thread(_keep, await terminal.camera(), workspace.evidence)
        text = ran.output.rstrip()
        if name:
            text += "\n\nThe screenshot follows. If you see none, say so, and do not guess."
        return Result(await terminal.told(text), error=ran.exit_code != 0, picture=name)

    return Tool(NAME, _DESCRIPTION, View, view, writes=True, permit=permit)


async def screenshot(evidence: Evidence, name: str) -> Picture:
    path = evidence.screenshot(name.removeprefix(SCREENSHOTS))
    return Picture(path.stem, "The screenshot", await asyncio.to_thread(path.read_bytes))


def _command(call: View) -> str:
    asked = call.model_dump(exclude_none=True)
    url = call.url.strip()
    if local := _LOOPBACK.fullmatch(url):
        asked["url"] = url if local[1] else f"http://{url}"
    elif "://" in url:
        raise Invalid(
            f"{NAME} opens only localhost and the project's files, and {url} is neither. "
            "Give an address such as http://localhost:8000/, or a path such as index.html."
        )
    return shlex.join([browser.NAME, "--view", json.dumps(asked)])


def _keep(camera: Path, evidence: Evidence) -> str | None:
    """Background commands can write to `camera` meanwhile, so no link in it is followed."""
    try:
        content = confined.read(camera, PICTURE, MAX_SCREENSHOT_BYTES)
    except OSError:
        return None
    with evidence.camera() as private:
        (private / PICTURE).write_bytes(content)
        return SCREENSHOTS + evidence.keep_screenshots(private)[0]
