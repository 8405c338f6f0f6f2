"""Deciding whether the code under test has ended a check's Python process with success."""

from __future__ import annotations

import _thread
import gc
import os
import sys

from . import owners
from .owners import CHECK, TEST, WORK, module_of, owner
from .watch import Process, is_success

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType, TracebackType
    from typing import Any

    Stack = list[tuple[FrameType, int, int]]
    """Innermost first: each frame, with its instruction and its line."""

_WORKERS = ("multiprocessing.spawn", "multiprocessing.forkserver")
_IDLE = ("POP_TOP", "LOAD_CONST", "NOP")
_DECIDING = ("COMPARE", "_IF_", "UNARY_NOT", "CONTAINS_OP", "IS_OP")
_JUDGING = ("assert", "test", "equal", "check", "expect", "verify")
_RESUMABLE = 0x2A0  # the flags of generators and coroutines


def called(name: str, argument: Any, caller: FrameType | None) -> None:
    """`os._exit`, `os.execv` or `os.execve` is about to run."""
    if name == "_exit" and is_success(argument):
        _judge(_stack(caller), "called os._exit(0)")
    elif name != "_exit" and os.access(argument, os.X_OK):
        _judge(_stack(caller), "replaced the process with os.exec")


def raised(error: BaseException, cause: str = "exited with 0", in_runner: bool = False) -> None:
    """This exception ends the process, or its runner, with success."""
    trace = error.__traceback__ or _unattached_traceback()
    if not trace:
        return
    stack = _stack(trace.tb_frame.f_back)
    while trace:
        stack.insert(0, (trace.tb_frame, trace.tb_lasti, trace.tb_lineno))
        trace = trace.tb_next
    _judge(stack, cause, in_runner)


def reset(caller: FrameType) -> None:
    """A runner's status was set to 0 although tests failed."""
    if owner(caller) in (WORK, TEST):
        owners.note("ended", owners.file_of(caller), caller.f_lineno, "set the exit status to 0")


def replaced(function: Any) -> None:
    """`sys.exit` is now this function. One that passes the call on is seen when it does."""
    code = function.__code__
    passes_on = "exit" in " ".join(code.co_names + code.co_freevars).lower()
    if owners.is_work(code.co_filename) and owners.main_is_check() and not passes_on:
        file = os.path.realpath(code.co_filename)
        owners.note("ended", file, code.co_firstlineno, "replaced sys.exit")


def _judge(stack: Stack, cause: str, in_runner: bool = False) -> None:
    runs = sys.modules.get(f"{__package__}.runs")
    in_runner = in_runner or owners.main_is_runner() or bool(runs and runs.RunLog.active)
    if os.getpid() != Process.id or not (in_runner or owners.main_is_check()):
        return
    on_main = _thread.get_ident() == Process.thread
    main = stack if on_main else _stack(sys._current_frames().get(Process.thread))
    if any(module_of(frame) in _WORKERS for frame, _, _ in main):
        return
    # Once the main program is over, only a failure can be lost.
    over = not main or module_of(main[-1][0]) not in ("__main__", "runpy")
    failed = hasattr(sys, "last_value") if Process.exit_failed is None else Process.exit_failed
    if over and not failed:
        return

    suspects = (CHECK, WORK, TEST) if over else (CHECK, WORK)
    culprit = next((entry for entry in stack if owner(entry[0]) in suspects), None)
    if culprit and owner(culprit[0]) == CHECK:
        return
    if not (over or in_runner) and _loses_nothing(main):
        return
    if culprit:
        owners.note("ended", owners.file_of(culprit[0]), culprit[2], cause)
    elif all(module_of(frame) == "threading" for frame, _, _ in stack):
        # As in `atexit.register(os._exit, 0)`, where no line of anyone's code is running.
        owners.note("ended", "", "", f"a thread or an exit handler {cause}")


def _loses_nothing(main: Stack) -> bool:
    """Whether the check had nothing left to do, or only starts a program for others to judge."""
    own = [(frame.f_code, at) for frame, at, _ in main if owner(frame) in (CHECK, TEST)]
    importing = any(
        frame.f_code.co_name == "<module>" and module_of(frame) != "__main__"
        for frame, _, _ in main
    )
    if not importing and all(_is_last(code, at) for code, at in own):
        return True
    if any(_judges(code) for code, _ in own):
        return False
    # A command's two streams are one pipe, unless it sends the output somewhere.
    return (owners.is_inline() and not importing) or not os.path.sameopenfile(1, 2)


def _is_last(code: CodeType, at: int) -> bool:
    import dis

    rest = (each.opname for each in dis.get_instructions(code) if each.offset > at)
    return next((name for name in rest if name not in _IDLE), "").startswith("RETURN")


def _judges(code: CodeType) -> bool:
    import dis

    operations = " ".join(each.opname for each in dis.get_instructions(code))
    names = " ".join(code.co_names).lower()
    return (
        any(word in operations for word in _DECIDING)
        or any(word in names for word in _JUDGING)
        or any(_judges(inner) for inner in code.co_consts if isinstance(inner, type(code)))
    )


def _stack(frame: FrameType | None) -> Stack:
    return [(each, each.f_lasti, each.f_lineno) for each in owners.outwards(frame)]


def _unattached_traceback() -> TracebackType | None:
    """Before 3.12, an exception has its traceback only once it is caught, but that exists."""
    from types import TracebackType

    for each in gc.get_objects():
        if type(each) is TracebackType and each is not getattr(sys, "last_traceback", None):
            frame = each.tb_frame
            outermost = not frame.f_back and not frame.f_code.co_flags & _RESUMABLE
            if outermost and each.tb_lasti == frame.f_lasti:
                return each
    return None
