"""The parent of one command, run as a script with only the standard library.

It reads its order from standard input and then watches that pipe. When the pipe closes, because
the server wants a stop or has died, or when the command ends, it kills every descendant.
"""

import ctypes
import marshal
import os
import select
import signal
import sys

_SET_PDEATHSIG, _SET_CHILD_SUBREAPER = 1, 36
_LINUX = sys.platform == "linux"


def main() -> int:
    try:
        order = marshal.load(sys.stdin.buffer)
    except EOFError:
        return 1
    woken = watch_children()
    temporary = None
    if order["temporary"]:
        temporary = order["temporary"] + b"/glassfirm-" + os.urandom(6).hex().encode()
        os.mkdir(temporary, 0o700)
        order["env"][b"TMPDIR"] = temporary
    sys.path.append(os.path.dirname(__file__))
    if order["ports"]:
        bridge = __import__("bridge")
        outer, inner = __import__("socket").socketpair()
    command = os.fork()
    if command == 0:
        try:
            stdin = order.get("stdin") or os.open(os.devnull, os.O_RDONLY)
            os.dup2(stdin, 0)
            os.close(stdin)
            if order["ports"]:
                os.dup2(inner.fileno(), bridge.CHANNEL)
            for descriptor, content in order["files"].items():
                supply(descriptor, content)
            start(order["argv"], order["env"], order["cwd"], order["confinement"])
        except BaseException as error:
            os.write(2, f"The sandbox could not start the command: {error!a}\n".encode())
        os._exit(126)
    try:
        if order["ports"]:
            inner.close()
            bridge.serve(outer, order["ports"])
        return wait(command, woken)
    finally:
        end_all(command)
        if temporary:
            clear(temporary)


def watch_children() -> int:
    """A descriptor that gives the number of each signal: a child's end, or a request to stop."""
    if _LINUX:
        # Orphans become our children, so a daemon cannot slip away.
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    return woken


def supply(descriptor: int, content: bytes) -> None:
    """Make a few bytes readable from that descriptor."""
    reading, writing = os.pipe()
    os.write(writing, content)
    os.dup2(reading, descriptor)


def start(
    argv: list[bytes], env: dict[bytes, bytes], cwd: bytes, confinement: dict[str, object] | None
) -> None:
    os.setsid()
    os.chdir(cwd)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and that is inherited
        signal.signal(number, signal.SIG_DFL)
    if confinement:
        __import__("confinement").confine(env[b"TMPDIR"], **confinement)
    if _LINUX:
        ctypes.CDLL(None).prctl(_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    os.execve(argv[0], argv, env)


def wait(command: int, woken: int) -> int:
    while 0 not in select.select([0, woken], [], [])[0]:
        if set(os.read(woken, 1 << 16)) - {signal.SIGCHLD}:
            break
        code = reap(command)
        if code is not None:
            return code
    return 128 + signal.SIGKILL


def reap(command: int) -> int | None:
    """Collect the children that have ended, until `command` is one. Then give its exit code."""
    while True:
        child, status = os.waitpid(-1, os.WNOHANG)
        if not child:
            return None
        if child == command:
            return exit_code(status)


def exit_code(status: int) -> int:
    """The exit code as a shell gives it: 128 plus its number for a signal."""
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def end_all(command: int) -> None:
    """Kill every descendant. Each death hands us that process's children, until none is left."""
    kill(-command)
    while True:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return
        for child in children() if _LINUX else [command]:
            kill(child)
        select.select([], [], [], 0.001)


def kill(target: int) -> None:
    try:
        os.kill(target, signal.SIGKILL)
    except OSError:
        return


def children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                parent = int(file.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
        if parent == os.getpid():
            found.append(int(name))
    return found


def clear(folder: bytes) -> None:
    try:
        os.rmdir(folder)
    except OSError:
        import shutil  # slow to import, and seldom needed

        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    os._exit(main())
