"""The processes of one run: the program's group, their descendants, and those that it left as orphans."""

import ctypes
import os
import signal
import sys
from collections import defaultdict
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import psutil

_PR_GET_CHILD_SUBREAPER = 37


class Usage(NamedTuple):
    cpu_seconds: float
    wants_processor: bool


def adopted() -> frozenset[int]:
    """This process's children, if it is one that inherits orphans, as a worker is."""
    if not _inherits_orphans(os.getpid()):
        return frozenset()
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)  # far quicker than a listing
    except ChildProcessError:
        return frozenset()
    return frozenset(child.pid for child in psutil.Process().children())


@cache
def _inherits_orphans(pid: int) -> bool:
    answer = ctypes.c_int()
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_GET_CHILD_SUBREAPER, ctypes.byref(answer), 0, 0, 0)
    return bool(answer.value)


class Tree(NamedTuple):
    group: int
    earlier: frozenset[int]  # what `adopted` gave before the run, such as a server that runs share

    def members(self) -> list[psutil.Process]:
        """Parents come before their children."""
        orphans = adopted() - self.earlier
        if not orphans and not self._signal(0):
            return []
        children, roots = defaultdict(list), {}
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                process = psutil.Process(pid)
                parent = process.ppid()
                children[parent].append(process)
                if pid in orphans or os.getpgid(pid) == self.group:
                    roots[process] = parent
        pids = {process.pid for process in roots}
        found = [process for process, parent in roots.items() if parent not in pids]
        for process in found:
            found += children.pop(process.pid, [])
        return list(dict.fromkeys(found))

    def usage(self) -> Usage:
        """A parent is read first, so a child that it reaps meanwhile is not counted twice."""
        seconds, states = 0.0, set()
        for process in self.members():
            with suppress(psutil.Error), process.oneshot():
                seconds += sum(process.cpu_times()[:4])  # its own, and that of the children it has reaped
                states.add(process.status())
        return Usage(seconds, psutil.STATUS_RUNNING in states)

    def kill(self) -> None:
        self._signal(signal.SIGSTOP)  # so that the group's children can still be traced to it
        killed: set[psutil.Process] = set()
        while found := [process for process in self.members() if process not in killed]:
            killed.update(found)
            for process in found:
                with suppress(psutil.Error):
                    process.kill()
        self._signal(signal.SIGKILL)

    def _signal(self, number: int) -> bool:
        """Whether the group exists."""
        try:
            os.killpg(self.group, number)
        except OSError:
            return False
        return True
