"""The files that people attach to goals. A company keeps each one once, under its SHA-256."""

import asyncio
import hashlib
import os
import shutil
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

from pydantic import TypeAdapter

from glassfirm.acceptance.checks import INPUTS
from glassfirm.base.errors import Invalid, NotFound
from glassfirm.base.file_names import native
from glassfirm.base.frozen import Record
from glassfirm.base.locks import in_thread
from glassfirm.engine.goal_workspace import GoalWorkspace, company_home
from glassfirm.engine.services import Services
from glassfirm.models.types import Picture
from glassfirm.records.goals import InputFile
from glassfirm.state.goal import GoalState
from glassfirm.tools import documents
from glassfirm.tools.material import PLAIN

MAX_INPUT = 50 * 2**20

_MAX_NAME = 200
_INDEX = ".parts.json"
_PARTS = TypeAdapter(list[documents.Part])


class PlainView(Record):
    path: str
    """Under `$INPUTS`."""
    about: str


class InputView(Record):
    name: str
    id: str
    size: int
    kind: str
    plain: tuple[PlainView, ...]


async def store(services: Services, company_id: str, name: str, content: bytes) -> InputFile:
    """A file that cannot be read is refused here, before any goal depends on it."""
    await services.journal.company(company_id)
    _require_name(name)
    if len(content) > MAX_INPUT:
        raise too_large(name)
    folder = _folder(services, company_id)
    digest = await asyncio.to_thread(hashlib.sha256, content)
    input = InputFile(name=name, id=digest.hexdigest())
    folder.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=folder, prefix=".") as draft:
        await in_thread(draft.write, content)
        draft.flush()
        await _render(folder, input, Path(draft.name))
        await in_thread(os.fsync, draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, folder / input.id)
    return input


async def require(services: Services, company_id: str, inputs: Sequence[InputFile]) -> None:
    folder, seen = _folder(services, company_id), set()
    for input in inputs:
        _require_name(input.name)
        if (plain := unicodedata.normalize("NFC", input.name).casefold()) in seen:
            raise Invalid(f"inputs: two files are named {input.name}. Rename one of them.")
        seen.add(plain)
        if not (folder / input.id).is_file():
            raise Invalid(f"inputs: {input.name} was not uploaded to this company. Upload it.")
        await _render(folder, input, folder / input.id)  # the name says how it is read


def too_large(name: str) -> Invalid:
    return Invalid(f"{name} is over the limit of {MAX_INPUT // 2**20} MiB for an input.")


async def views(services: Services, goal: GoalState) -> list[InputView]:
    folder = _folder(services, goal.company_id)

    def view(input: InputFile) -> InputView:
        parts = _PARTS.validate_json((_plain(folder, input) / _INDEX).read_bytes())
        return InputView(
            name=input.name,
            id=input.id,
            size=(folder / input.id).stat().st_size,
            kind=documents.kind_of(input.name),
            plain=tuple(
                PlainView(path=f"{PLAIN}/{input.name}/{part.name}", about=part.about)
                for part in parts
            ),
        )

    await require(services, goal.company_id, goal.request.inputs)
    return [await asyncio.to_thread(view, input) for input in goal.request.inputs]


def original(services: Services, goal: GoalState, name: str) -> Path:
    for input in goal.request.inputs:
        if input.name == name:
            return _folder(services, goal.company_id) / input.id
    raise NotFound(f"The goal has no input {name}.")


async def picture(services: Services, goal: GoalState, name: str) -> Picture:
    [input] = [input for input in goal.request.inputs if input.name == name]
    path = _plain(_folder(services, goal.company_id), input) / "picture.jpg"
    return Picture(input.id, name, await asyncio.to_thread(path.read_bytes))


async def lay_out(services: Services, goal: GoalState, workspace: GoalWorkspace) -> None:
    """See to it that `$INPUTS` exists. It lies with the goal's evidence, and lasts as long."""
    target, folder = workspace.evidence.folder / INPUTS, _folder(services, goal.company_id)
    if not goal.request.inputs or target.exists():
        return

    def copy() -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent) as name:
            draft = Path(name, INPUTS)
            draft.mkdir()
            for input in goal.request.inputs:
                files = {native(input.name): folder / input.id}
                for part in _plain(folder, input).iterdir():
                    if part.name != _INDEX:
                        files[f"{PLAIN}/{native(input.name)}/{part.name}"] = part
                for path, source in files.items():
                    (draft / path).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(source, draft / path)
                    (draft / path).chmod(0o444)
            with suppress(OSError):  # a parallel job got there first
                draft.rename(target)

    await require(services, goal.company_id, goal.request.inputs)
    await in_thread(copy)


async def _render(folder: Path, input: InputFile, source: Path) -> None:
    if (target := _plain(folder, input)).exists():
        return
    with TemporaryDirectory(dir=folder, prefix=".") as name:
        draft = Path(name, PLAIN)
        draft.mkdir()
        try:
            parts = await documents.render(documents.kind_of(input.name), source, draft)
        except Invalid as error:
            raise Invalid(f"{input.name} cannot be read: {error}") from None
        (draft / _INDEX).write_bytes(_PARTS.dump_json(parts))
        with suppress(OSError):  # the same file was sent twice at once
            draft.rename(target)


def _folder(services: Services, company_id: str) -> Path:
    return company_home(services, company_id) / "inputs"


def _plain(folder: Path, input: InputFile) -> Path:
    return folder / f"{input.id}.{documents.kind_of(input.name)}"


def _require_name(name: str) -> None:
    odd = any(unicodedata.category(each) in ("Cc", "Cs") or each in "/\\" for each in name)
    if odd or name.strip() in ("", ".", "..") or len(name.encode()) > _MAX_NAME:
        raise Invalid(
            f"{name[:_MAX_NAME]!r} cannot name an input. Give a file's name with no folder, "
            f"of at most {_MAX_NAME} bytes."
        )
    if name.strip().lower() == PLAIN:
        raise Invalid(f"The name {PLAIN} is taken by the inputs' plain forms. Rename the file.")
