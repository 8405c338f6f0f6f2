"""`browser-check --view`, which is behind `view_page`. It imports nothing of Glassfirm either."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

if TYPE_CHECKING:
    from playwright.sync_api import Page

PICTURE = "view.jpg"
_MAX_OUTLINE = 12_000


def locate(url: str) -> tuple[str, str]:
    """The folder to serve, and the address to open, which may be relative to that folder."""
    if re.match("https?://", url, re.IGNORECASE):
        return ".", url
    name, rest = re.split(r"(?=[?#])|$", url, maxsplit=1)
    path = Path(os.path.relpath(name if os.path.exists(name) else name.lstrip("/") or "."))
    if path.parts[:1] == ("..",) or not path.exists():
        sys.exit(f"The project has no file or folder {name}. For a server, give its address.")
    if path.is_dir():
        return str(path), f"/{rest}"
    if path.name == "index.html" and _names_its_own_folder(path):
        return str(path.parent), f"/{rest}"
    return ".", f"/{quote(path.as_posix())}{rest}"


def _names_its_own_folder(page: Path) -> bool:
    """A built app takes its folder for the root: `/assets/a.js` is `dist/assets/a.js`."""
    named = re.findall(
        r"""(?:src|href)=["']/([^/"'?#][^"'?#]*)""", page.read_text("utf-8", "replace")
    )
    return any(os.path.isfile(page.parent / name) for name in named)


def look(page: "Page", address: str, asked: dict[str, Any], pictures: Path) -> bool:
    """Print what the page shows and save its picture. Says whether every step worked."""
    from playwright.sync_api import Error

    page.set_viewport_size({"width": asked.get("width", 1280), "height": asked.get("height", 720)})
    try:
        page.goto(address)
    except Error as error:
        print(f"The page did not open: {error.message.splitlines()[0]}")
        if "ERR_CONNECTION_REFUSED" in error.message:
            print("Nothing listens there. Start the server in the background, without `network`.")
        return False
    with suppress(Error):  # some pages never stop asking
        page.wait_for_load_state("networkidle", timeout=3000)
    worked = True
    for number, action in enumerate(asked.get("actions", ()), 1):
        try:
            _act(page, action["do"], action["target"], action.get("value", ""))
        except Error as error:
            print(f"Action {number} failed, and none after it was tried: {error.message[:1000]}\n")
            worked = False
            break
        page.wait_for_timeout(200)  # for what the action sets off
    try:
        page.screenshot(path=pictures / PICTURE, quality=85, animations="disabled", timeout=30_000)
        outline = page.locator(":root").aria_snapshot()
        print(f"Title: {page.title()}\nAddress: {page.url}\n\n{outline[:_MAX_OUTLINE]}")
    except Error as error:
        print(f"The page no longer answers: {error.message.splitlines()[0]}")
        return False
    if len(outline) > _MAX_OUTLINE:
        print(f"[... {len(outline) - _MAX_OUTLINE:,} characters left out ...]")
    return worked


def _act(page: "Page", do: str, target: str, value: str) -> None:
    element = page.locator(target)
    match do:
        case "click":
            element.click()
        case "fill":
            element.fill(value)
        case "select":
            element.select_option(value)
        case "press":
            element.press(value)
        case "hover":
            element.hover()
        case "scroll_to":
            element.first.scroll_into_view_if_needed()
        case "wait_for":
            element.first.wait_for()
