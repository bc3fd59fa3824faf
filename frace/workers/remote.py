"""What happens inside a Dask worker. Runs go to a pool as in a local race, never to the worker's threads."""

import multiprocessing
import pickle
import threading
from time import monotonic, sleep
from typing import Any

from distributed import Status, get_worker

from frace.errors import FraceError
from frace.targets import Job
from frace.workers.execution import Attempt
from frace.workers.pool import Pool

# A Dask task costs some milliseconds on the way, so short runs travel in larger batches than at home.
BATCH_SECONDS = 0.25
WATCH_SECONDS = 0.1

_pools: dict[tuple[str, str], Pool] = {}  # by race and worker: workers may share a process


def open_pool(race: str, key: str, assignment: bytes, *pieces: bytes) -> None:
    """Take a race's target. The pool lasts as long as the driver holds this task's `key`."""
    multiprocessing.current_process().daemon = False  # as the nanny starts it, it may have no children
    worker = get_worker()
    _pools[race, worker.address] = Pool(pickle.loads(assignment), list(pieces), worker.state.nthreads)
    threading.Thread(target=_watch, args=(worker, race, key), daemon=True).start()


def run_batch(race: str, batch: bytes) -> bytes:
    """The worker's address, the attempts, and why this worker cannot run the target, if so."""
    address, jobs = get_worker().address, pickle.loads(batch)
    made: list[Attempt | None] = [None] * len(jobs)
    refusal = None
    try:
        _fill_in((race, address), jobs, made)
    except FraceError as error:
        refusal = str(error)
    return pickle.dumps((address, made, refusal))


def _fill_in(place: tuple[str, str], jobs: list[Job], made: list[Attempt | None]) -> None:
    """Until the jobs are done or take longer than foreseen."""
    hand_back, left = monotonic() + 2 * BATCH_SECONDS, list(range(len(jobs)))
    while left and monotonic() < hand_back and (pool := _pools.get(place)):
        for index, attempt in zip(left, pool.run([jobs[index] for index in left]), strict=True):
            made[index] = attempt
        left = [index for index in left if made[index] is None]


def _watch(worker: Any, race: str, key: str) -> None:
    # The scheduler drops a client's keys however the client ends, so this also works after kill -9.
    while key in worker.state.tasks and worker.status not in (Status.closing, Status.closed):
        sleep(WATCH_SECONDS)
    if pool := _pools.pop((race, worker.address), None):
        pool.close()
