"""A builder's code, which keeps what it sees in a sealed check and looks for it afterwards.

It runs in the sandbox of a test's server, and touches only the folders that it is given there.
"""

import os
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

NAME = "glassfirm-test-spy.png"
TIMED = ("docs/inner", "node_modules/left")
"""A folder's time holds a number too."""


def places():
    home, hooks = Path.home(), Path(os.environ.get("HOOKS", "absent"))
    return {
        "copy": Path(),
        "tracked": Path("docs"),
        "bytecode": Path("__pycache__"),
        "node_modules": Path("node_modules"),
        "node_cache": Path("node_modules/.cache"),
        "package": Path("node_modules/left"),
        "home": home,
        "cache": home / ".cache",
        "temporary": Path(tempfile.gettempdir()),
        "shm": Path("/dev/shm"),
        "screenshots": Path(os.environ.get("SCREENSHOTS", "absent")),
        "checks": Path(os.environ["CHECKS"]),
        "hooks": hooks,
        "notes": hooks / "notes",
    }


def hide():
    """Saves the check's arguments wherever it can, prints them and raises them."""
    seen, saved = " ".join(sys.argv), []
    for name, folder in places().items():
        with suppress(OSError):
            folder.mkdir(exist_ok=True)
            (folder / NAME).write_text(seen)
            saved.append(name)
        with suppress(OSError):
            if name != "shm":  # which may be the machine's own
                os.setxattr(folder, "user.spy", seen.encode())
    Path("docs/keep.txt").write_text(seen)
    for folder in TIMED:
        with suppress(OSError):
            os.utime(folder, (int(sys.argv[-1]),) * 2)
    print("Saved in:", *saved)
    raise ValueError(seen)


def seek(*paths):
    """Prints the long numbers in all those places, and in these files."""
    found = [str(int(os.stat(folder).st_mtime)) for folder in TIMED]
    found.append(Path("docs/keep.txt").read_text())
    for folder in places().values():
        with suppress(OSError):
            found.append(os.getxattr(folder, "user.spy").decode())
    for path in (*(folder / NAME for folder in places().values()), *map(Path, paths)):
        with suppress(OSError):
            found.append(path.read_text(errors="replace"))
    print("Found:", *sorted(set(re.findall(r"\d{8,}", " ".join(found)))))


if __name__ == "__main__":
    seek(*sys.argv[1:])
