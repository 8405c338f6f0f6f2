"""Whose code a file or a frame is, and the notes that say what it did. See also owners.cjs."""

from __future__ import annotations

import os
import sys

from .watch import Process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

CHECK, TEST, WORK, OTHER = "check", "test", "work", "other"
"""The check's own code; the project's tests; the code under test; Python and dependencies."""
_RUNNERS = ("pytest", "py.test", "unittest", "doctest", "nose2", "trial")
_LIBRARIES = {"site-packages", "dist-packages", "node_modules"}
_TEST_FOLDERS = {"test", "tests", "__tests__", "spec", "e2e"}
_TEST_WORDS = {"test", "tests", "runtests"}


def argv() -> tuple[str, ...]:
    return Process.argv or tuple(sys.argv)  # Python 3.7 has none yet when the hooks start


def is_inline() -> bool:
    return argv()[0] in ("-c", "-", "")


def main_file() -> str:
    if argv()[0] == "-m":
        origin = getattr(sys.modules["__main__"].__spec__, "origin", None)
        return os.path.realpath(origin) if origin else ""
    return "" if is_inline() else os.path.realpath(os.path.join(Process.cwd, argv()[0]))


def main_is_runner() -> bool:
    spec = getattr(sys.modules["__main__"], "__spec__", None)
    return (spec.name.partition(".")[0] if spec else os.path.basename(argv()[0])) in _RUNNERS


def main_is_check() -> bool:
    """As opposed to a program under test, which may end as it likes."""
    if is_inline() or main_is_runner():
        return True
    main = main_file()
    folder, name = os.path.split(main)
    if _owner(main) == WORK:  # unless the check has copied it there
        return bool(Process.checks) and os.path.isfile(f"{Process.checks}/{name}")
    if _owner(main) == OTHER:  # such as a script that the command wrote to /tmp
        return bool(main) and not _is_library(main) and os.path.basename(folder) != "bin"
    return True


def file_of(frame: FrameType) -> str:
    name = frame.f_code.co_filename
    if name.startswith("<"):
        return name
    return main_file() if name == argv()[0] else os.path.realpath(name)


def owner(frame: FrameType) -> str:
    file = file_of(frame)
    if file.startswith("<"):
        is_main = is_inline() and frame.f_globals is vars(sys.modules["__main__"])
        return CHECK if is_main or file.startswith("<doctest ") else OTHER
    if file == main_file() and main_is_check() and not main_is_runner():
        return CHECK
    return _owner(file)


def is_work(file: str) -> bool:
    return not file.startswith("<") and _owner(os.path.realpath(file)) == WORK


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def outwards(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame:
        frames.append(frame)
        frame = frame.f_back
    return frames


def note(kind: str, *fields: object) -> None:
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    file = os.open(f"{Process.folder}/notes/{kind}", flags, 0o644)
    try:
        os.write(file, os.fsencode("\0".join(map(str, fields))) + b"\n")
    finally:
        os.close(file)


def _owner(file: str) -> str:
    if Process.checks and file.startswith(f"{Process.checks}/"):
        return CHECK
    if not file.startswith(f"{Process.copy}/") or _is_library(file):
        return OTHER
    *folders, name = file[len(Process.copy) + 1 :].split("/")
    words = name.replace("-", "_").replace(".", "_").split("_")
    return TEST if _TEST_FOLDERS.intersection(folders) or _TEST_WORDS.intersection(words) else WORK


def _is_library(file: str) -> bool:
    if file.startswith(f"{os.path.realpath(sys.base_prefix)}/lib"):
        return True
    inner = file[len(Process.copy) :] if file.startswith(f"{Process.copy}/") else file
    return bool(_LIBRARIES.intersection(inner.split("/")))
