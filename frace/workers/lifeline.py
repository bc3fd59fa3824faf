"""Run as a script, one per worker: when stdin closes, kill the worker and all that it started.

The kernel closes the pipe however the driver ends, so this also works after kill -9.
"""

import os
import sys
from contextlib import suppress

import psutil

MARK = "FRACE_WORKER"  # in the environment of a worker, and so of what it starts


def family(worker: psutil.Process, mark: str) -> set[psutil.Process]:
    """The worker and its descendants. Once it has died, those are known by its session or its mark."""
    with suppress(psutil.Error):
        if worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
            return {worker, *worker.children(recursive=True), *_orphans(worker, None)}
    members = _orphans(worker, mark)
    for root in list(members):
        with suppress(psutil.Error):
            members.update(root.children(recursive=True))
    return members


def _orphans(worker: psutil.Process, mark: str | None) -> set[psutil.Process]:
    found = set()
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == worker.pid or (mark and _is_marked(psutil.Process(pid), worker, mark)):
                found.add(psutil.Process(pid))
    return found


def _is_marked(process: psutil.Process, worker: psutil.Process, mark: str) -> bool:
    return process.create_time() >= worker.create_time() and process.environ().get(MARK) == mark


def kill_family(worker: psutil.Process, mark: str) -> None:
    # Stop first, so that nothing forks or is orphaned between the listing and the killing.
    stopped: set[psutil.Process] = set()
    while found := family(worker, mark) - stopped:
        stopped |= found
        for process in found:
            with suppress(psutil.Error):
                process.suspend()
    for process in stopped:
        with suppress(psutil.Error):
            process.kill()


if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess):  # it has died before it was given anything to do
        watched = psutil.Process(int(sys.argv[1]))
        watched.create_time()
        os.write(1, b"watching")
        sys.stdin.buffer.read()
        kill_family(watched, sys.argv[2])
