"""Tools that read and write the files of one folder."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from glassfirm.agents.tools.material import Material
from glassfirm.agents.tools.tool import Result, Tool
from glassfirm.errors import Invalid
from glassfirm.frozen import Record
from glassfirm.workspace import files

Folder = Callable[[], Awaitable[Path]]
"""A copy is made only once an agent looks at it."""


class Read(Record):
    path: str
    start: Annotated[int, Field(ge=1, description="first line")] | None = None
    lines: Annotated[int, Field(ge=1)] | None = None
    numbered: Annotated[bool, Field(description="Put its number before each line.")] = False


class Listing(Record):
    path: str = "."
    pattern: Annotated[str, Field(description="glob")] | None = None


class Search(Record):
    pattern: str
    path: str = "."


class Write(Record):
    path: str
    content: str


class Edit(Record):
    path: str
    old: str
    new: str


def file_tools(
    folder: Folder, artifacts: Callable[[], Mapping[str, str]], material: Material
) -> list[Tool[Any]]:
    async def read(call: Read) -> Result:
        result = await read_plainly(call)
        if call.numbered and not result.picture:
            return Result(files.with_numbers(result.text, call.start))
        return result

    async def read_plainly(call: Read) -> Result:
        if place := material.place(call.path):
            return await asyncio.to_thread(place.read, call.start, call.lines)
        try:
            text = await asyncio.to_thread(
                files.read_file, await folder(), call.path, call.start, call.lines
            )
        except Invalid:
            if call.path not in artifacts():
                raise
            rest = artifacts()[call.path].splitlines(keepends=True)[(call.start or 1) - 1 :]
            text = "".join(rest[: call.lines])
        return Result(text)

    async def listing(call: Listing) -> Result:
        if place := material.place(call.path):
            return await asyncio.to_thread(place.list, call.pattern)
        root = await folder()
        return Result(await asyncio.to_thread(files.list_files, root, call.path, call.pattern))

    async def search(call: Search) -> Result:
        if place := material.place(call.path):
            return await asyncio.to_thread(place.search, call.pattern)
        root = await folder()
        return Result(await asyncio.to_thread(files.search_files, root, call.pattern, call.path))

    async def write(call: Write) -> Result:
        material.protect(call.path)
        diff = await asyncio.to_thread(files.write_file, await folder(), call.path, call.content)
        if not diff:
            return Result(f"{call.path} already held exactly this, so nothing changed.")
        return Result(f"Wrote {call.path}.", diff=diff)

    async def edit(call: Edit) -> Result:
        material.protect(call.path)
        root = await folder()
        diff = await asyncio.to_thread(files.edit_file, root, call.path, call.old, call.new)
        return Result(f"Edited {call.path}.", diff=diff)

    return [
        Tool("read_file", "Read a file, or a range of its lines.", Read, read),
        Tool("list_files", "List the files under a folder.", Listing, listing),
        Tool("search_files", "Find lines by regular expression.", Search, search),
        Tool("write_file", "Create or replace a whole file.", Write, write, writes=True),
        Tool("edit_file", "Replace the one exact occurrence of old.", Edit, edit, writes=True),
    ]
