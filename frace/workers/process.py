"""One of joblib's worker processes, with a pipe to it and a lifeline that ends it."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.reduction import send_handle
from time import monotonic
from typing import IO, Any, NamedTuple

import psutil
from joblib.externals.loky.backend import get_context

from frace.targets.tree import Tree, adopted
from frace.workers import lifeline, worker
from frace.workers.assignment import Assignment

DESCRIPTORS = 4  # that the driver holds for each process

_starting = threading.Lock()


class Running(NamedTuple):
    position: int  # in its batch
    started: float
    allowance: float  # seconds beyond its limits, for a start-up

    @property
    def seconds(self) -> float:
        return monotonic() - self.started


class WorkerProcess:
    """`start_up` is how long a target's first call is expected to spend on loading things."""

    def __init__(self, assignment: Assignment, parcel: IO[bytes], start_up: float):
        mark = uuid.uuid4().hex
        with _starting, _quiet_trackers(), tempfile.TemporaryFile() as progress:
            progress.truncate(worker.PROGRESS_BYTES)
            self._progress = worker.map_progress(progress.fileno())
            self._progress[worker.START_UP] = start_up
            self._pipe, far_end = Pipe()
            environment = assignment.surroundings.environment | {lifeline.MARK: mark}
            with far_end:
                self._process = get_context("loky").Process(
                    target=worker.serve, args=(far_end,), env=environment, daemon=True
                )
                self._process.start()
            self._lifeline = subprocess.Popen(
                [sys.executable, "-P", lifeline.__file__, str(self._process.pid), mark],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
            )
            with suppress(OSError):  # it has died, which the first batch will show
                for file in (progress, parcel):
                    send_handle(self._pipe, file.fileno(), self._process.pid)
        with suppress(OSError), self._lifeline.stdout as ready:  # type: ignore[union-attr]
            ready.read(1)  # no run may start unwatched
            self._pipe.send(assignment)

    def send(self, batch: bytes) -> None:
        self._progress[worker.RUNNING] = worker.IDLE
        self._pipe.send_bytes(batch)

    def answer(self, seconds: float) -> Any:
        """None if there is none in that time. Raises EOFError or OSError if the process has died."""
        if self._pipe.poll(seconds):
            return self._pipe.recv()
        if self._process.exitcode is not None and not self._pipe.poll():  # something else holds its end
            raise EOFError
        return None

    def running(self) -> Running | None:
        position = int(self._progress[worker.RUNNING])
        if position == worker.IDLE:
            return None
        allowance = self._progress[worker.ALLOWANCE]  # in the reverse of the order in which they are written
        return Running(position, self._progress[worker.STARTED], allowance)

    def start_up(self) -> float:
        return self._progress[worker.START_UP]

    def tree(self) -> Tree:
        return Tree(self._process.pid, adopted())

    def private_bytes(self) -> int:
        with suppress(psutil.Error):
            memory = psutil.Process(self._process.pid).memory_info()
            return memory.rss - getattr(memory, "shared", 0)
        return 0

    def kill(self) -> str:
        """End the process and all that it started. Says how it ended."""
        self._lifeline.stdin.close()  # type: ignore[union-attr]
        self._lifeline.wait()
        if self._process.exitcode is None:  # in case that its lifeline was killed
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, signal.SIGKILL)
        self._process.join()
        self._pipe.close()
        code = self._process.exitcode or 0
        return (
            f"{signal.strsignal(-code)}, {signal.Signals(-code).name}" if code < 0 else f"exit status {code}"
        )


@contextmanager
def _quiet_trackers() -> Iterator[None]:
    """The first worker starts loky's trackers, which remove the semaphores that a killed target leaves.

    They inherit these options, and would otherwise warn the user of each one.
    """
    sys.warnoptions.append(option := "ignore:resource_tracker")
    try:
        yield
    finally:
        sys.warnoptions.remove(option)
