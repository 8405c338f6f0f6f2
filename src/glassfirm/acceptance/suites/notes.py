"""Reading what the hooks saw the code under test do. The command could write there too."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from glassfirm.workspace import confined

NOTES = "notes"
_MAX_BYTES = 8_000_000
_MAX_NOTES = 2_000

_NAMES_THE_FOLDER = re.compile(rb"""["'`$]CHECKS\b|env\.CHECKS\b|\bCHECKS\b.*=\s*process\.env""")
_SEEKS_ITS_CALLER = re.compile(
    rb"""argv\[0\]|sys\.path\[0\]|import __main__|modules\[.__main__|_getframe|inspect\.stack"""
    rb"""|process\.argv\[1\](?!\s*[=!]=)|require\.main\??\.|mainModule|module\.parent\??\."""
)
_NAMES_ITSELF = re.compile(rb"CHECKS|__file__|__filename|__dirname|import\.meta|argv\[[01]\]")


def ended_by(folder: Path) -> str:
    """The first place at which a check's process was ended, and how."""
    for fields in _notes(folder, "ended"):
        if len(fields) == 3:
            file, line, cause = fields
            return f"{file}:{line} {cause}" if file else cause
    return ""


def peeked(folder: Path, copy: Path, checks: Path) -> str:
    """The first look into `checks` at something that the check did not hand over.

    A path can be handed over in many ways, so the code must show that it found the path itself.
    """

    @cache
    def says(pattern: re.Pattern[bytes], root: Path, file: str) -> bool:
        try:
            name = Path(file).relative_to(root).as_posix()
            return bool(pattern.search(confined.read(root, name, _MAX_BYTES)))
        except (OSError, ValueError):
            return False

    for fields in _notes(folder, "looked"):
        if len(fields) < 5:
            continue
        verb, path, running, line, *files = fields
        is_program = running == "1"
        unasked = (
            any(says(_NAMES_THE_FOLDER, copy, file) for file in files)
            or (is_program and not says(_NAMES_ITSELF, checks, path))
            or (
                (is_program or path == str(checks))
                and any(says(_SEEKS_ITS_CALLER, copy, file) for file in files)
            )
        )
        if unasked:
            return f"{files[0]}:{line} {verb} {path}"
    return ""


def _notes(folder: Path, kind: str) -> Iterator[list[str]]:
    try:
        data = confined.read(folder, f"{NOTES}/{kind}", _MAX_BYTES)
    except (OSError, ValueError):
        return
    for line in list(dict.fromkeys(data.split(b"\n")))[:_MAX_NOTES]:
        yield os.fsdecode(line).split("\0")
