"""A place for one run at a time. Its process is replaced whenever a run crashes it or overruns."""

import math
import threading
from collections.abc import Sequence
from time import monotonic, perf_counter
from typing import IO

import cloudpickle

from frace.errors import FraceError
from frace.targets import Job
from frace.targets.limits import Limits, Watch
from frace.targets.tree import Tree, Usage
from frace.workers.assignment import Assignment
from frace.workers.execution import Attempt
from frace.workers.process import Running, WorkerProcess

WATCH_SECONDS = 0.025
STARTS = 3
GRACE_SECONDS = 10  # for a target that stops its own runs
INTERRUPT_SECONDS = 0.5  # for a function to notice its cutoff, which it cannot within compiled code
FIRST_START_UP = 3  # seconds that a timed function may spend on loading things, until that has been measured
LEAK_BYTES = 300_000_000


class Slot:
    """`run` is for one thread at a time; `close` may come from any."""

    def __init__(self, assignment: Assignment, parcel: IO[bytes]):
        self._assignment, self._parcel = assignment, parcel
        self._process: WorkerProcess | None = None
        self._start_up: float = FIRST_START_UP if assignment.clock else 0
        self._watched: tuple[Running, Watch] | None = None  # the last run under a CPU limit
        self._memory: tuple[float, int] | None = None  # when it was last looked at, and its first size
        self._closed = False
        self._busy = threading.Lock()

    def run(self, batch: Sequence[Job]) -> list[Attempt | None]:
        """Wait for a batch. A None marks a job that is still to be run."""
        with self._busy:
            for _ in range(STARTS):
                if self._closed:
                    return [None] * len(batch)
                process = self._process = self._process or self._start()
                try:
                    return self._watch(process, batch)
                except (EOFError, OSError):
                    running = process.running()
                    seconds, ending = running.seconds if running else 0, self._discard()
                if running:
                    message = f"The worker process died during this run ({ending})."
                    return _only(batch, running, Attempt("failed", None, seconds, message))
        raise FraceError(f"A worker process died {STARTS} times before it made a run ({ending}).")

    def close(self) -> None:
        self._closed = True
        with self._busy:
            self._discard()

    def _start(self) -> WorkerProcess:
        try:
            return WorkerProcess(self._assignment, self._parcel, self._start_up)
        except OSError as error:
            raise FraceError(f"A worker process cannot be started: {error}. Try fewer jobs.") from None

    def _watch(self, process: WorkerProcess, batch: Sequence[Job]) -> list[Attempt | None]:
        process.send(cloudpickle.dumps(list(map(tuple, batch))))
        while (answer := process.answer(WATCH_SECONDS)) is None:
            if self._closed:
                return [None] * len(batch)
            running = process.running()
            if running and (overrun := self._overrun(process, running, Job(*batch[running.position]))):
                self._discard()
                return _only(batch, running, overrun)
        if isinstance(answer, str):
            self._discard()
            raise FraceError(answer)
        if self._leaks(process):
            self._discard()
        return [fields and Attempt._make(fields) for fields in answer]

    def _overrun(self, process: WorkerProcess, running: Running, job: Job) -> Attempt | None:
        """How a run ends that has to be killed by now."""
        _, timeout, clock, stops_itself, _ = self._assignment
        seconds = running.seconds - running.allowance
        if timeout and seconds > timeout + GRACE_SECONDS * stops_itself:
            return Attempt("timeout", None, seconds)
        if clock is None or job.cutoff is None:
            return None
        limit = job.cutoff + (GRACE_SECONDS if stops_itself else INTERRUPT_SECONDS)
        if clock == "wall":
            return Attempt("ok", job.cutoff, seconds) if seconds > limit else None
        if stops_itself:
            return None
        if not self._watched or self._watched[0] != running:
            limits = Limits(timeout + running.allowance if timeout else math.inf, limit + running.allowance)
            self._watched = running, Watch(limits, _FromNow(process.tree()), perf_counter())  # type: ignore[arg-type]
        return Attempt("ok", job.cutoff, seconds) if self._watched[1].passed(perf_counter()) else None

    def _leaks(self, process: WorkerProcess) -> bool:
        """Whether the target's memory has kept growing since its first batch."""
        if self._memory and monotonic() < self._memory[0] + 1:
            return False
        size = process.private_bytes()
        self._memory = monotonic(), self._memory[1] if self._memory else size
        return size > self._memory[1] + LEAK_BYTES

    def _discard(self) -> str:
        process, self._process, self._memory = self._process, None, None
        if process is None:
            return ""
        self._start_up = process.start_up()
        return process.kill()


class _FromNow:
    """A worker's processes, without the CPU time of its earlier runs."""

    def __init__(self, tree: Tree):
        self._tree, self._before = tree, tree.usage().cpu_seconds

    def usage(self) -> Usage:
        usage = self._tree.usage()
        return usage._replace(cpu_seconds=usage.cpu_seconds - self._before)


def _only(batch: Sequence[Job], running: Running, attempt: Attempt) -> list[Attempt | None]:
    """The attempts before it were lost with the process."""
    return [attempt if position == running.position else None for position in range(len(batch))]
