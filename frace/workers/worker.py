"""What happens inside a worker process."""

import copy
import ctypes
import faulthandler
import mmap
import multiprocessing
import os
import pickle
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from time import monotonic
from typing import Any

from frace.errors import FraceError
from frace.targets.base import Job, Target
from frace.workers import parcel
from frace.workers.assignment import Assignment
from frace.workers.execution import Attempt, make, run_batch
from frace.workers.objects import resolved
from frace.workers.unpacking import unpack

# A worker's progress is a few numbers in shared memory. They outlast a crash, and tell which run it was.
RUNNING, STARTED, ALLOWANCE, START_UP = range(4)
PROGRESS_BYTES = 32
IDLE = -1

LONGEST_ALLOWANCE = 60
LONGEST_REPEAT = 10  # seconds. In a longer run, a start-up hardly matters

PR_SET_CHILD_SUBREAPER = 36


def map_progress(descriptor: int) -> Any:
    return memoryview(mmap.mmap(descriptor, PROGRESS_BYTES)).cast("d")


def serve(driver: Connection) -> None:
    """Answer each batch with its attempts, or with the reason why the target cannot run here."""
    _detach(driver)
    with suppress(EOFError, OSError):  # the driver has gone
        progress, pieces = map_progress(recv_handle(driver)), parcel.read(recv_handle(driver))
        assignment, batch = driver.recv(), driver.recv_bytes()
        try:
            runner = _Runner(*_load(assignment, pieces), assignment, progress)
        except FraceError as error:
            driver.send(str(error))
            driver.recv()
        while True:
            driver.send_bytes(pickle.dumps(runner.run_all(pickle.loads(batch))))
            batch = driver.recv_bytes()
    os._exit(0)  # without waiting for threads that the target has left


def _detach(driver: Connection) -> None:
    os.setsid()  # out of Ctrl-C's reach, and marks all that the target starts
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # daemons stay our descendants
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # the driver's stdout is for data
    os.set_inheritable(driver.fileno(), False)
    os.register_at_fork(after_in_child=driver.close)
    multiprocessing.current_process().daemon = False  # or the target could start no process
    faulthandler.enable()


def _load(assignment: Assignment, pieces: list[memoryview]) -> tuple[Target, list[Any]]:
    try:
        assignment.surroundings.enter()
        target, objects = unpack(pieces)
        found = target.fingerprint()
        target.prepare()
        assignment.surroundings.configure()
    except FraceError:
        raise
    except (Exception, SystemExit) as error:
        raise FraceError(f"A worker could not load the target: {type(error).__name__}: {error}") from None
    if changed := [part for part, digest in assignment.fingerprint.items() if found.get(part) != digest]:
        raise FraceError(
            f"The worker on {os.uname().nodename} has another version of the target, which differs in "
            f"{', '.join(changed)}. Install the same one everywhere, then resume."
        )
    return target, objects


class _Runner:
    def __init__(self, target: Target, objects: list[Any], assignment: Assignment, progress: Any):
        self._objects = objects
        self._target, self._timeout, self._progress = target, assignment.timeout, progress
        self._timed = assignment.clock is not None
        self._cold = not target.stops_itself and (self._timed or self._timeout is not None)
        self._pid = os.getpid()

    def run_all(self, batch: list[tuple[Any, ...]]) -> list[tuple[Any, ...] | None]:
        """Plain tuples, because they pickle several times faster than named ones."""
        if self._objects:
            batch = [(resolved(params, self._objects), *rest) for params, *rest in batch]
        made = run_batch(batch, self._first_run if self._cold else self._run)
        self._progress[RUNNING] = IDLE
        sys.stdout.flush()
        _reap()
        return [each and tuple(each) for each in made]

    def _run(self, index: int, job: Job, allowance: float = 0) -> Attempt:
        progress = self._progress
        progress[STARTED], progress[ALLOWANCE], progress[RUNNING] = monotonic(), allowance, index
        made = make(self._target, job, self._timeout and self._timeout + allowance)
        if os.getpid() != self._pid:
            os._exit(int(made.status == "failed"))  # a fork of the worker must not go on as a second one
        return made

    def _first_run(self, index: int, job: Job) -> Attempt:
        """A function may load or compile things on its first call. That gets extra time, and never counts."""
        if not self._cold:
            return self._run(index, job)
        self._cold = False
        cutoff = job.cutoff if self._timed else None
        limit = min(each for each in (self._timeout, cutoff, LONGEST_ALLOWANCE) if each is not None)
        allowance = max(limit, self._progress[START_UP])
        trial = job._replace(
            params=dict(job.params), instance=copy.deepcopy(job.instance)
        )  # it may be repeated
        trial = trial._replace(cutoff=cutoff + allowance) if cutoff else trial
        started, first = monotonic(), self._run(index, trial, allowance)
        seconds, cost = monotonic() - started, first.cost or 0
        if first.status in ("failed", "timeout"):
            return first
        if cutoff and cost >= cutoff + allowance:
            return first._replace(cost=cutoff, seconds=first.seconds - allowance)
        late = (self._timeout and seconds > self._timeout) or (cutoff and cost >= cutoff)
        if not late and not (self._timed and seconds < LONGEST_REPEAT):
            return first
        started, second = monotonic(), self._run(index, job)
        self._progress[START_UP] = min(2 * (seconds - (monotonic() - started)), LONGEST_ALLOWANCE)
        return second


def _reap() -> None:
    """Orphans of the target's programs become our children, and would stay zombies."""
    multiprocessing.active_children()  # its own processes lose their exit status if we reap them
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
