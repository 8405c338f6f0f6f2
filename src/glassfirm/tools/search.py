"""The search behind `search_files`. It runs as a process, because a regex cannot be interrupted."""

import json
import re
import signal
import stat
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from glassfirm.base.file_names import native
from glassfirm.base.text import file_text
from glassfirm.workspace import confined

MAX_MATCHES = 200
MAX_FILE = 20_000_000
_SHOWN = 240


def matches(root: Path, start: str, pattern: re.Pattern[str]) -> Iterator[str]:
    """Each matching line of the file `start`, or of the files under it, as `path:line: text`."""
    about = confined.status(root, start or ".")
    if about and not stat.S_ISDIR(about.st_mode):
        names: Iterable[str] = [start]
    else:
        names = (name for name, _ in confined.walk(root, start))
    for name in names:
        try:
            file = file_text(confined.read(root, name, MAX_FILE))
        except OSError:
            continue
        if file:
            for number, line in _matching_lines(file.shown, pattern):
                yield f"{name}:{number}: {line}"


def _matching_lines(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    """The number of each line where a match begins, and the part of it around the match."""
    number, counted, at = 1, 0, 0
    while at < len(text):
        match = pattern.search(text, at)
        if not match:
            return
        number += text.count("\n", counted, match.start())
        counted = match.start()
        first = text.rfind("\n", 0, counted) + 1
        if first == len(text):
            return
        end = text.find("\n", counted)
        end = len(text) if end < 0 else end
        if end - first > _SHOWN:
            first = max(first, counted - _SHOWN // 3)
        yield number, text[first : min(end, first + _SHOWN)]
        at = end + 1


def main() -> None:
    root, start, pattern, seconds = json.load(sys.stdin)
    signal.setitimer(signal.ITIMER_REAL, seconds)  # ends this process, even without its parent
    found = matches(Path(native(root)), start, re.compile(pattern, re.MULTILINE))
    json.dump(list(islice(found, MAX_MATCHES + 1)), sys.stdout)
