"""A script that kills its parent, a worker, once the worker's badge is gone.

A frozen worker cannot end itself, yet it may hold the lock on a repository and have a command
running in a working copy. Both end with it.
"""

import os
import select
import signal
import sys


def main(worker: int, badge: str) -> None:
    # Standard input closes when the worker ends.
    while not select.select([sys.stdin], [], [], 0.1)[0]:
        try:
            os.stat(badge)
        except FileNotFoundError:
            if os.getppid() == worker:
                os.kill(worker, signal.SIGKILL)
            return
        except OSError:
            continue  # a shared folder that is away for a moment


if __name__ == "__main__":
    for number in (signal.SIGTERM, signal.SIGINT):  # it is needed until the worker has drained
        signal.signal(number, signal.SIG_IGN)
    main(int(sys.argv[1]), sys.argv[2])
