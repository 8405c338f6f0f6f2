"""Writing files and folders so that nobody ever sees half of one.

Each is written under a hidden name beside its place, and then renamed. Missing parent folders are
made. For a folder that an agent can write to, use `workspace.confined`, which follows no link.
"""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkstemp
from typing import BinaryIO


def replace_file(path: Path, content: bytes, *, mode: int = 0o600) -> None:
    """Create or replace a file. Readers see the old content or the new, also after a crash."""
    with replacing_file(path, mode=mode) as file:
        file.write(content)


@contextmanager
def replacing_file(path: Path, *, mode: int = 0o600) -> Iterator[BinaryIO]:
    """Like `replace_file`, for content that is written in pieces. An error leaves the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = mkstemp(dir=path.parent, prefix=".")
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise


@contextmanager
def new_folder(target: Path, *, exist_ok: bool = True) -> Iterator[Path]:
    """Give an empty folder to fill, which becomes `target` if the block ends without an error.

        if not target.exists():
            with new_folder(target) as draft:
                (draft / "notes.txt").write_bytes(notes)

    If someone else has filled `target` meanwhile, theirs stays and the draft is dropped, which
    suits a folder that is named after its content. `exist_ok=False` raises `FileExistsError`.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        draft = Path(scratch, target.name)
        draft.mkdir()
        yield draft
        try:
            draft.rename(target)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            if not exist_ok:
                raise FileExistsError(errno.EEXIST, "It exists already", str(target)) from None
