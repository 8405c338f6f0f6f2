"""Tools that read and write the files of one folder."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from glassfirm.base.errors import Invalid
from glassfirm.base.frozen import Record
from glassfirm.tools import files
from glassfirm.tools.edits import lines_of
from glassfirm.tools.material import Material
from glassfirm.tools.tool import Result, Tool

Folder = Callable[[], Awaitable[Path]]
"""Gives the agent's copy of the project, which is made only when a tool first needs it."""


class Read(Record):
    path: str
    start: Annotated[int, Field(ge=1, description="The first line.")] | None = None
    lines: Annotated[int, Field(ge=1, description=f"Default {files.READ_LINES}.")] | None = None
    numbered: Annotated[bool, Field(description="Put its number before each line.")] = False


class ListFiles(Record):
    path: str = "."
    pattern: Annotated[str, Field(description="A glob for names or paths: *.py")] | None = None


class Search(Record):
    pattern: Annotated[str, Field(description="Python syntax; begin with (?i) to ignore case.")]
    path: Annotated[str, Field(description="A folder or a file. Default: all.")] = "."


class Write(Record):
    path: str
    content: str


class EditFile(Record):
    path: str
    old: Annotated[str, Field(description="Exact, with its indentation and no line numbers.")]
    new: str


_READ = "Read a text file, or some of its lines. All tools take paths from the project's root."
_LIST = "List the files under a folder, at any depth, without caches and installed dependencies."
_SEARCH = "Search files' contents by regular expression. Gives path:line: text for each match."
_WRITE = "Create a file, with its folders, or replace all of it. To change a part, use edit_file."
_EDIT = "Replace old with new in a file. old must occur exactly once: add lines around it if not."


def file_tools(
    folder: Folder,
    artifacts: Callable[[], Mapping[str, str]],
    material: Material,
    warning: Callable[[Path, str], Awaitable[str]],
) -> list[Tool[Any]]:
    """`warning` gives what else to say of a path that was written in the folder, if anything."""

    async def read(call: Read) -> Result:
        if place := material.place(call.path):
            return await asyncio.to_thread(place.read, call.start, call.lines, call.numbered)
        try:
            text = await asyncio.to_thread(
                files.read_file, await folder(), call.path, call.start, call.lines, call.numbered
            )
        except Invalid:
            if call.path not in artifacts():
                raise
            first = call.start or 1
            rows = lines_of(artifacts()[call.path])[first - 1 :][: call.lines]
            text = files.number_lines(rows, first) if call.numbered else "".join(rows)
        return Result(text)

    async def listing(call: ListFiles) -> Result:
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
        root = await folder()
        diff = await asyncio.to_thread(files.write_file, root, call.path, call.content)
        said = f"Wrote {call.path}."
        if not diff:
            said = f"{call.path} already held exactly this, so nothing changed."
        return Result(f"{said} {await warning(root, call.path)}".strip(), diff=diff or None)

    async def edit(call: EditFile) -> Result:
        material.protect(call.path)
        root = await folder()
        diff = await asyncio.to_thread(files.edit_file, root, call.path, call.old, call.new)
        return Result(f"Edited {call.path}. {await warning(root, call.path)}".strip(), diff=diff)

    return [
        Tool("read_file", _READ, Read, read),
        Tool("list_files", _LIST, ListFiles, listing),
        Tool("search_files", _SEARCH, Search, search),
        Tool("write_file", _WRITE, Write, write, writes=True),
        Tool("edit_file", _EDIT, EditFile, edit, writes=True),
    ]
