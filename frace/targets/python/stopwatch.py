"""Timing a Python function, and interrupting it at its cutoff so that its worker can go on."""

import math
import os
import resource
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

import psutil

from frace.targets.base import Clock

SHORTEST_WAIT, LONGEST_WAIT = 0.001, 0.1
UNWIND_SECONDS = 0.1  # for an interrupted function's `finally`, before it is interrupted again


class _Cutoff(BaseException):
    """Not an Exception, so that the function's own handlers let it pass."""


def measure(call: Callable[[], Any], clock: Clock, cutoff: float | None) -> tuple[float, Any]:
    """The seconds that a call takes, and its result, which is None if it was stopped."""
    now = time.perf_counter if clock == "wall" else _cpu_seconds
    if cutoff is None or threading.current_thread() is not threading.main_thread():
        started, result = now(), call()
        return now() - started, result
    longest = LONGEST_WAIT if clock == "cpu" else math.inf  # CPU time may pass faster than the clock's
    running, stopped, result, older = True, False, None, _descendants()

    def look(_: int, frame: FrameType | None) -> None:
        nonlocal stopped
        if not running:
            return
        left = cutoff - (now() - started)
        if left > 0 or _importing(frame):
            signal.setitimer(signal.ITIMER_REAL, min(max(left, SHORTEST_WAIT), longest))
            return
        stopped = True
        signal.setitimer(signal.ITIMER_REAL, UNWIND_SECONDS)
        raise _Cutoff

    previous, started = signal.signal(signal.SIGALRM, look), now()
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, min(max(cutoff, SHORTEST_WAIT), longest))
            result = call()
        finally:
            running = False
    except BaseException:
        if not stopped:  # else it is _Cutoff, or whatever a library has turned that into
            raise
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    seconds = now() - started
    if not stopped:
        return seconds, result
    for process in _descendants() - older:
        with suppress(psutil.Error):
            process.kill()
    return max(seconds, cutoff), None


def _cpu_seconds() -> float:
    """Of this process and its descendants, living or ended."""
    living = 0.0
    for process in _descendants():
        with suppress(psutil.Error):
            living += sum(process.cpu_times()[:4])
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return living + ended.ru_utime + ended.ru_stime + time.process_time()


def _descendants() -> set[psutil.Process]:
    try:
        if sys.platform == "linux":
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return set()  # the usual case, in which psutil's millisecond is not spent
    return set(psutil.Process().children(recursive=True))


def _importing(frame: FrameType | None) -> bool:
    """A library whose import was cut short may never load again."""
    return any("importlib._bootstrap" in each.f_code.co_filename for each, _ in traceback.walk_stack(frame))
