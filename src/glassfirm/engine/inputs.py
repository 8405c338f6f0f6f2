"""The files that people attach to goals. A company keeps each one once, under its SHA-256."""

import asyncio
import hashlib
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

from glassfirm.engine.services import Services
from glassfirm.errors import Invalid
from glassfirm.records.goals import InputFile

MAX_INPUT = 50 * 2**20
_MAX_NAME = 200


async def store(services: Services, company_id: str, name: str, content: bytes) -> InputFile:
    await services.journal.company(company_id)
    _require_name(name)
    if len(content) > MAX_INPUT:
        raise Invalid(f"{name} is over the limit of {MAX_INPUT // 2**20} MiB for an input.")

    def keep() -> str:
        id, folder = hashlib.sha256(content).hexdigest(), _folder(services, company_id)
        folder.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=folder, prefix=".", delete=False) as draft:
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())
        os.replace(draft.name, folder / id)
        return id

    return InputFile(name=name, id=await asyncio.to_thread(keep))


async def require(services: Services, company_id: str, inputs: Sequence[InputFile]) -> None:
    seen = set()
    for input in inputs:
        _require_name(input.name)
        if (plain := unicodedata.normalize("NFC", input.name).casefold()) in seen:
            raise Invalid(f"inputs: two files are named {input.name}. Rename one of them.")
        seen.add(plain)
        if not await asyncio.to_thread((_folder(services, company_id) / input.id).is_file):
            raise Invalid(f"inputs: {input.name} was not uploaded to this company. Upload it.")


def _folder(services: Services, company_id: str) -> Path:
    return services.settings.home / "companies" / company_id / "inputs"


def _require_name(name: str) -> None:
    odd = any(unicodedata.category(each) in ("Cc", "Cs") or each in "/\\" for each in name)
    if odd or name.strip() in ("", ".", "..") or len(name.encode()) > _MAX_NAME:
        raise Invalid(
            f"{name[:_MAX_NAME]!r} cannot name an input. Give a file's name with no folder, "
            f"of at most {_MAX_NAME} bytes."
        )
