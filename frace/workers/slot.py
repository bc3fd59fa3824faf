"""One worker process on joblib's executor, replaced whenever a run crashes it or overruns."""

import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from time import monotonic
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from joblib.externals.loky.process_executor import ShutdownExecutorError

from frace.errors import FraceError
from frace.workers import execution
from frace.workers.execution import IDLE, RUNNING, STARTED, Assignment, Report, Task, timed_out

WATCH_SECONDS = 0.05
STUCK_SECONDS = 1.0
STARTS = 3
GRACE_SECONDS = 10

# Costs must not depend on the number of workers, nor on which process made the run.
STEADY_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
}


class Slot:
    """`run` is for one thread at a time; `close` may come from any."""

    def __init__(self, assignment: Assignment):
        self._assignment = assignment
        self._process: _Process | None = None
        self._closed = False
        self._lock = threading.Lock()

    def run(self, batch: list[Task], cancelled: Callable[[], bool] = lambda: False) -> list[Report | None]:
        """Wait for a batch. A None marks a task that is still to be run."""
        reports: list[Report | None] = [None] * len(batch)
        for _ in range(STARTS):
            with self._lock:
                if self._closed:
                    return reports
                process = self._process = self._process or _Process(self._assignment)
                future = process.submit([tuple(job) for job in batch])
            overrun = self._watch(process, future, cancelled)
            if future.done() and not isinstance(
                future.exception(), BrokenProcessPool | ShutdownExecutorError
            ):
                return [fields and Report(*fields) for fields in future.result()]
            index, seconds = overrun or process.running()
            self._discard()
            if self._closed:
                return reports
            if index != IDLE:
                death = f"The worker process died during this run ({process.ending()})."
                reports[index] = timed_out(seconds) if overrun else Report("failed", None, seconds, death)
                return reports
        raise FraceError(f"A worker process died {STARTS} times before it made a run ({process.ending()}).")

    def close(self) -> None:
        self._closed = True
        self._discard()

    def _watch(
        self, process: "_Process", future: Future, cancelled: Callable[[], bool]
    ) -> tuple[int, float] | None:
        """Wait until the batch or its process ends, or give the run that is past its timeout."""
        timeout = (self._assignment.timeout or math.inf) + GRACE_SECONDS * self._assignment.stops_itself
        while not wait([future], WATCH_SECONDS).done:
            if cancelled():
                self._closed = True
            if self._closed or process.died():
                break
            index, seconds = process.running()
            if index != IDLE and seconds > timeout:
                return index, seconds
        return None

    def _discard(self) -> None:
        with self._lock:
            if self._process:
                self._process.kill()
            self._process = None


class _Process:
    def __init__(self, assignment: Assignment):
        with tempfile.NamedTemporaryFile(prefix="frace-", delete=False) as board:
            board.write(bytes(execution.BOARD_BYTES))
        self._board = execution.open_board(board.name)
        self._lifeline = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("lifeline.py")), board.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._worker: Any = None
        self._executor = ProcessPoolExecutor(
            max_workers=1,
            initializer=execution.start,
            initargs=(assignment, board.name, os.getpid()),
            env={name: os.environ.get(name, value) for name, value in STEADY_ENVIRONMENT.items()},
        )

    def submit(self, batch: list[Task]) -> Future:
        self._board[RUNNING] = IDLE
        try:
            future = self._executor.submit(execution.run_batch, batch)
        except BrokenProcessPool as error:  # it died while idle
            future = Future()
            future.set_exception(error)
        self._follow()
        return future

    def running(self) -> tuple[int, float]:
        """The position in its batch of the run in hand, and its age."""
        index = int(self._board[RUNNING])
        return index, monotonic() - self._board[STARTED]

    def died(self) -> bool:
        # The executor misses a death while a fork of the worker holds its pipes.
        return self._follow() and self._worker.exitcode is not None

    def ending(self) -> str:
        code = getattr(self._worker, "exitcode", None) or 0
        return (
            f"{signal.strsignal(-code)}, {signal.Signals(-code).name}" if code < 0 else f"exit status {code}"
        )

    def kill(self) -> None:
        self._lifeline.communicate()
        manager, answers = self._executor._executor_manager_thread, self._executor._result_queue
        self._executor.shutdown(wait=False, kill_workers=True)
        manager.join(STUCK_SECONDS)
        if manager.is_alive():  # it would wait for ever for the rest of an answer that was cut short
            answers._writer.close()
            manager.join()

    def _follow(self) -> bool:
        # The executor replaces, between batches, a process whose memory keeps growing.
        current = list((self._executor._processes or {}).values())
        if current:
            self._worker = current[0]
        return bool(current)
