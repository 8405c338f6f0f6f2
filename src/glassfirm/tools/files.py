"""What agents' file tools do. Nothing here leaves its root folder, whatever links it holds."""

import codecs
import difflib
import errno
import fnmatch
import json
import re
import signal
import stat
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from glassfirm.base.errors import Invalid
from glassfirm.base.file_names import in_git, portable
from glassfirm.base.text import text_of, uses_crlf
from glassfirm.tools import edits, search
from glassfirm.workspace import confined
from glassfirm.workspace.confined import inside

MAX_FILE = search.MAX_FILE
READ_LINES = 400
READ_CHARACTERS = 24_000
LINE_CHARACTERS = 2_000
MAX_LISTED = 300
SEARCH_SECONDS = 10.0


def _name(root: Path, path: str) -> str:
    return portable(inside(root, path).relative_to(root.resolve()))


@contextmanager
def _explained(root: Path, path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise Invalid(f"{path} does not exist. {_suggestion(root, path)}") from None
    except OSError as error:
        advice = {
            errno.EISDIR: "it is a folder. Name a file; list_files shows what it holds",
            errno.ENOTDIR: "a part of that path is a file or a link, not a folder",
            errno.EFBIG: f"{error.strerror}. Use a command such as head or grep",
        }.get(error.errno or 0, error.strerror)
        raise Invalid(f"Cannot use {path}: {advice}.") from None


def _suggestion(root: Path, path: str) -> str:
    names = [name for name, _ in confined.walk(root)]
    last = path.rpartition("/")[2].lower()
    near = [name for name in names if name.rpartition("/")[2].lower() == last][:3]
    near = near or difflib.get_close_matches(path, names[:5000], cutoff=0.8)
    otherwise = "If it is yours to make, write it now. list_files shows what is there."
    return f"Did you mean {' or '.join(near)}?" if near else otherwise


def read_file(
    root: Path,
    path: str,
    start: int | None = None,
    lines: int | None = None,
    numbered: bool = False,
) -> str:
    """The text from line `start` on, counting from 1. A part says how to get the rest."""
    with _explained(root, path):
        data = confined.read(root, _name(root, path), MAX_FILE)
    if b"\0" in data:
        raise Invalid(f"{path} is a binary file of {len(data):,} bytes. Inspect it with a command.")
    rows = edits.lines_of(text_of(data).replace("\r\n", "\n"))
    if not rows:
        return f"[{path} is empty.]"
    first = start or 1
    if not 1 <= first <= len(rows) or (lines is not None and lines < 1):
        raise Invalid(
            f"{path} has {len(rows)} lines: give a start from 1 to {len(rows)} and at least 1 line."
        )
    shown, room = [], READ_CHARACTERS
    for row in rows[first - 1 : first - 1 + (lines or READ_LINES)]:
        if len(row) > LINE_CHARACTERS:
            row = f"{row[:LINE_CHARACTERS]}[... this line has {len(row):,} characters]\n"
        room -= len(row)
        if room < 0:
            break
        shown.append(row)
    text = number_lines(shown, first) if numbered else "".join(shown)
    last = first + len(shown) - 1
    if len(shown) == len(rows):
        return text
    rest = f" Read on with start={last + 1}." if last < len(rows) else ""
    return text.removesuffix("\n") + f"\n[Lines {first}-{last} of {len(rows)}.{rest}]"


def number_lines(rows: Iterable[str], first: int) -> str:
    return "".join(f"{number}\t{row}" for number, row in enumerate(rows, first))


def list_files(root: Path, path: str = ".", pattern: str | None = None, label: str = "") -> str:
    """The files under `path`, each after `label`. `pattern` is a glob for their names or paths."""
    start = _name(root, path)
    with _explained(root, path):
        about = confined.status(root, start)
        if not about:
            raise FileNotFoundError
    if not stat.S_ISDIR(about.st_mode):
        return label + start
    prefix = "" if start == "." else f"{start}/"
    names = [name for name, _ in confined.walk(root, prefix[:-1])]
    if pattern:
        wanted = pattern.removeprefix("./").replace("**/", "*")
        names = [
            name
            for name in names
            if any(
                fnmatch.fnmatchcase(form, wanted)
                for form in (name, name.removeprefix(prefix), name.rpartition("/")[2])
            )
        ]
    if not names:
        return f"[No files in {path}{f' match {pattern}' if pattern else ''}.]"
    if len(names) <= MAX_LISTED:
        return "\n".join(label + name for name in names)
    tops = Counter("".join(name.removeprefix(prefix).partition("/")[:2]) for name in names)
    rows = [
        f"{prefix}{top} ({count:,} files)" if top.endswith("/") else prefix + top
        for top, count in sorted(tops.items(), key=lambda top: not top[0].endswith("/"))
    ]
    note = f"[{len(names):,} files are too many to list. Give a narrower path or a pattern.]"
    return "\n".join([*(label + row for row in rows[:MAX_LISTED]), note])


def search_files(root: Path, pattern: str, path: str = ".", label: str = "") -> str:
    """The lines that match a regular expression, as `path:line: text` after `label`."""
    start = _name(root, path)
    with _explained(root, path):
        if not confined.status(root, start):
            raise FileNotFoundError
    if not 0 < len(pattern) <= 2000:
        raise Invalid("Give a pattern of 1 to 2,000 characters to search for.")
    notes = []
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        notes.append(f"[Not a regular expression ({error}), so it was searched for as plain text.]")
        pattern = re.escape(pattern)
    program = f"import sys; sys.path.append(sys.argv[1]); import {search.__name__} as s; s.main()"
    ran = subprocess.run(
        [sys.executable, "-I", "-S", "-c", program, Path(__file__).parents[2]],
        input=json.dumps(
            [portable(root), "" if start == "." else start, pattern, SEARCH_SECONDS]
        ).encode(),
        capture_output=True,
        env={},
    )
    if ran.returncode == -signal.SIGALRM:
        raise Invalid(
            f"The search was stopped after {SEARCH_SECONDS:g} seconds. "
            "Give a narrower path, or a simpler pattern without nested repeats such as (a+)+."
        )
    if ran.returncode:
        raise Invalid(f"The search failed: {text_of(ran.stderr)[-300:]}")
    found = [label + line for line in json.loads(ran.stdout)]
    if len(found) > search.MAX_MATCHES:
        notes.append("[There are more matches. Give a narrower pattern or path.]")
    return "\n".join([*(found[: search.MAX_MATCHES] or ["[No match.]"]), *notes])


def write_file(root: Path, path: str, content: str) -> str:
    """Create or replace a file, which keeps its mode, CRLF and BOM. Returns the diff."""
    name = _writable(root, path)
    with _explained(root, path):
        old = confined.read(root, name, MAX_FILE) if confined.status(root, name) else None
        new = _bytes(content)
        if old and uses_crlf(old) and b"\r" not in new:
            new = new.replace(b"\n", b"\r\n")
        if old and old.startswith(codecs.BOM_UTF8):
            new = codecs.BOM_UTF8 + new.removeprefix(codecs.BOM_UTF8)
        return _save(root, name, old, new)


def edit_file(root: Path, path: str, old: str, new: str) -> str:
    """Replace the one occurrence of `old`, and change no other byte. Returns the diff."""
    name = _writable(root, path)
    with _explained(root, path):
        before = confined.read(root, name, MAX_FILE)
        return _save(root, name, before, edits.replace(path, before, _bytes(old), _bytes(new)))


def _writable(root: Path, path: str) -> str:
    name = _name(root, path)
    if in_git(name):
        raise Invalid(
            f"Cannot write {path}: .git is never part of the work. Commits are made for you."
        )
    if path.endswith("/"):
        raise Invalid(f"{path} names a folder. Name a file; its folders are created with it.")
    return name


def _bytes(text: str) -> bytes:
    try:
        data = text.encode()
    except UnicodeEncodeError:
        raise Invalid("The text holds a lone surrogate, which cannot be saved as UTF-8.") from None
    if len(data) > MAX_FILE:
        raise Invalid(f"The text is larger than {MAX_FILE:,} bytes. Generate it with a command.")
    return data


def _save(root: Path, name: str, old: bytes | None, new: bytes) -> str:
    if old != new:
        about = confined.status(root, name)
        regular = about and stat.S_ISREG(about.st_mode)
        confined.write(root, name, new, about.st_mode if about and regular else None)
    return edits.unified_diff(name, old, new)
