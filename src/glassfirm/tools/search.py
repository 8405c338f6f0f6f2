"""The search behind `search_files`. It runs as a process, because a regex cannot be interrupted."""

import json
import re
import signal
import stat
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from glassfirm.base.file_names import native
from glassfirm.base.text import text_of
from glassfirm.workspace import confined

MAX_MATCHES = 200
MAX_FILE = 20_000_000
_SHOWN = 240


def matches(root: Path, start: str, pattern: re.Pattern[str]) -> Iterator[str]:
    about = confined.status(root, start or ".")
    single = about and not stat.S_ISDIR(about.st_mode)
    for name in [start] if single else (name for name, _ in confined.walk(root, start)):
        try:
            data = confined.read(root, name, MAX_FILE)
        except OSError:
            continue
        if b"\0" in data[:8000]:
            continue
        text = text_of(data).replace("\r\n", "\n")
        line, counted, at = 1, 0, 0
        while at < len(text):
            match = pattern.search(text, at)
            if not match:
                break
            line += text.count("\n", counted, match.start())
            counted = match.start()
            first = text.rfind("\n", 0, counted) + 1
            if first == len(text):
                break
            end = text.find("\n", counted)
            end = len(text) if end < 0 else end
            if end - first > _SHOWN:
                first = max(first, counted - _SHOWN // 3)
            yield f"{name}:{line}: {text[first : min(end, first + _SHOWN)]}".replace("\0", "\ufffd")
            at = end + 1


def main() -> None:
    root, start, pattern, seconds = json.load(sys.stdin)
    signal.setitimer(signal.ITIMER_REAL, seconds)  # ends this process, even without its parent
    found = matches(Path(native(root)), start, re.compile(pattern, re.MULTILINE))
    json.dump(list(islice(found, MAX_MATCHES + 1)), sys.stdout)
