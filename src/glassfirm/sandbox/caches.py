"""Keeping the caches of installs and setups from growing for ever."""

import time
from contextlib import suppress
from pathlib import Path

from glassfirm.workspace import confined

_IN_USE_SECONDS = 2 * 3600


def drop_unused(cache: Path, marker: str, keep: int) -> None:
    """Remove all but the `keep` folders that were used last, unless they may still be in use.

    Each finished folder holds the file `marker`, which is touched whenever the folder is used.
    """
    with suppress(FileNotFoundError):  # another worker is at it too
        used = sorted((path.stat().st_mtime, path) for path in cache.glob(f"*/{marker}"))
        for when, path in used[:-keep]:
            if time.time() - when > _IN_USE_SECONDS:
                path.unlink()
                confined.remove(path.parent)
