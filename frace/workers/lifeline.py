"""Run as a script, one per worker: when stdin closes, kill the worker and all that it started.

The kernel closes the pipe however the driver ends, so this also works after kill -9.
"""

import os
import struct
import sys
from contextlib import suppress
from pathlib import Path

import psutil


def family(worker: int) -> set[psutil.Process]:
    """The worker's descendants, and its session, which holds the orphans of a worker that has died."""
    members = set()
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == worker:
                members.add(psutil.Process(pid))
    for root in [member for member in members if member.pid == worker] or list(members):
        with suppress(psutil.Error):
            members.update(root.children(recursive=True))
    return members


def kill_family(worker: int) -> None:
    # Stop first, so that nothing forks or is orphaned between the listing and the killing.
    stopped: set[psutil.Process] = set()
    while found := family(worker) - stopped:
        stopped |= found
        for process in found:
            with suppress(psutil.Error):
                process.suspend()
    for process in stopped:
        with suppress(psutil.Error):
            process.kill()


if __name__ == "__main__":
    board = Path(sys.argv[1])
    with board.open("rb") as file:
        sys.stdin.buffer.read()
        board.unlink(missing_ok=True)
        (worker,) = struct.unpack("d", file.read(8))
    if worker:
        kill_family(int(worker))
