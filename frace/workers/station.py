"""What happens inside a Dask worker. Runs go to the same slots as in a local race, never to its threads."""

import multiprocessing
import os
import pickle
import threading
from time import monotonic, sleep
from typing import Any

from distributed import Status, get_worker

from frace.errors import FraceError
from frace.workers.execution import Assignment, Report, Task
from frace.workers.slot import Slot

# A Dask task costs some milliseconds on the way, so short runs travel in larger batches than at home.
BATCH_SECONDS = 0.25
WATCH_SECONDS = 0.1

_stations: dict[tuple[str, str], "_Station"] = {}  # by race and worker: workers may share a process


def open_station(race: str, key: str, assignment: bytes, environment: dict[str, str]) -> None:
    """Take a race's target. The station lasts as long as the driver holds this task's `key`."""
    multiprocessing.current_process().daemon = False  # as the nanny starts it, it may have no children
    os.environ.update(environment)  # the nanny sets a hash seed of its own
    worker = get_worker()
    station = _stations[race, worker.address] = _Station(pickle.loads(assignment))
    threading.Thread(target=_watch, args=(worker, race, key, station), daemon=True).start()


def run_batch(race: str, batch: bytes) -> bytes:
    """The worker's address, the reports, and why this worker cannot run the target, if so."""
    address, tasks = get_worker().address, pickle.loads(batch)
    reports: list[Report | None] = [None] * len(tasks)
    refusal = None
    if station := _stations.get((race, address)):
        try:
            station.run(tasks, reports)
        except FraceError as error:
            refusal = str(error)
    return pickle.dumps((address, reports, refusal))


def _watch(worker: Any, race: str, key: str, station: "_Station") -> None:
    # The scheduler drops a client's keys however the client ends, so this also works after kill -9.
    while key in worker.state.tasks and worker.status not in (Status.closing, Status.closed):
        sleep(WATCH_SECONDS)
    _stations.pop((race, worker.address), None)
    station.close()


class _Station:
    """One race's slots on one worker."""

    def __init__(self, assignment: Assignment):
        self._assignment = assignment
        self._free: list[Slot] = []
        self._closed = False
        self._lock = threading.Lock()

    def run(self, tasks: list[Task], reports: list[Report | None]) -> None:
        """Fill in `reports`, until the tasks are done or take longer than foreseen."""
        with self._lock:
            slot = self._free.pop() if self._free else Slot(self._assignment)
        hand_back, left = monotonic() + 2 * BATCH_SECONDS, list(range(len(tasks)))
        try:
            while left and not self._closed and monotonic() < hand_back:
                made = slot.run([tasks[index] for index in left], lambda: self._closed)
                for index, report in zip(left, made, strict=True):
                    reports[index] = report
                left = [index for index in left if reports[index] is None]
        finally:
            with self._lock:
                self._free.append(slot)
            if self._closed:
                slot.close()

    def close(self) -> None:
        with self._lock:
            self._closed, idle = True, list(self._free)
        for slot in idle:
            slot.close()
