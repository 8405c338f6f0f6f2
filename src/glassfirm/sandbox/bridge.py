"""Letting a command that has its own loopback reach chosen ports of the host's.

Run as a script in the sandbox, this listens on those ports, hands the sockets out to the
supervisor, and becomes the command. The supervisor, which is on the host's network, joins each
connection to the same port there. Only the standard library is used.
"""

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

CHANNEL = 100
"""The descriptor over which the listening sockets leave the sandbox."""
_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}


def hand_out(ports: list[int]) -> None:
    """Runs in the sandbox. The channel is closed before the command starts."""
    with socket.socket(fileno=CHANNEL) as channel:
        for port in ports:
            for family, host in _LOOPBACK.items():
                try:
                    listener = socket.create_server((host, port), family=family, backlog=1024)
                except OSError as error:
                    if family == socket.AF_INET:  # many machines have no IPv6
                        why = os.strerror(error.errno or 0)
                        print(f"The sandbox cannot pass on port {port}: {why}.", file=sys.stderr)
                    continue
                with listener:
                    socket.send_fds(channel, [b"."], [listener.fileno()])


def serve(channel: socket.socket, ports: list[int]) -> None:
    """Runs in the supervisor, on threads that end with it."""

    def receive() -> None:
        while descriptors := socket.recv_fds(channel, 1, 1)[1]:
            listener = socket.socket(fileno=descriptors[0])
            port = listener.getsockname()[1]
            if port in ports:
                threading.Thread(target=_accept, args=(listener, port), daemon=True).start()

    threading.Thread(target=receive, daemon=True).start()


def _accept(listener: socket.socket, port: int) -> None:
    while True:
        try:
            inner, _ = listener.accept()
            threading.Thread(target=_join, args=(inner, port), daemon=True).start()
        except (OSError, RuntimeError):
            time.sleep(0.05)  # out of descriptors or threads, until some connection ends


def _join(inner: socket.socket, port: int) -> None:
    with inner:
        for host in _LOOPBACK.values():
            try:
                outer = socket.create_connection((host, port))
            except OSError:
                continue
            with outer:
                answers = threading.Thread(target=_pass_on, args=(outer, inner), daemon=True)
                answers.start()
                _pass_on(inner, outer)
                answers.join()
            return


def _pass_on(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 18):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    hand_out([int(port) for port in sys.argv[1].split(",")])
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and that is inherited
        signal.signal(number, signal.SIG_DFL)
    os.execv(sys.argv[2], sys.argv[2:])
