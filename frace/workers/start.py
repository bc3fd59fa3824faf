"""Choosing workers for a target."""

from collections.abc import Sequence
from time import sleep
from typing import Any

import joblib

from frace.errors import InputError
from frace.targets import Job, Target
from frace.workers import Attempt, Workers
from frace.workers.assignment import Assignment, Surroundings
from frace.workers.inline import InlineWorkers
from frace.workers.local import LocalWorkers
from frace.workers.objects import References
from frace.workers.packing import pack
from frace.workers.pool import Pool

MOST_JOBS = 1024


def start(
    target: Target,
    timeout: float | None,
    jobs: int | None = None,
    scheduler: Any = None,
    objects: Sequence[Any] = (),
) -> Workers:
    """Workers on this machine, or on a Dask cluster. No process starts before there is work.

    `objects` are the values of parameters that may hold the user's code or data.
    """
    if target.runs_in_caller and scheduler is None and timeout is None and count(jobs) == 1:
        return InlineWorkers(target)
    packed, references = pack(target, objects), References(objects)
    assignment = Assignment(
        target.fingerprint(), timeout, target.clock(), target.stops_itself, Surroundings.here()
    )
    if scheduler is not None:
        from frace.workers.cluster import ClusterWorkers

        return ClusterWorkers(assignment, packed, references, scheduler)
    return LocalWorkers(Pool(assignment, packed.pieces, count(jobs)), references)


def count(jobs: int | None) -> int:
    if jobs is None or jobs == -1:  # joblib's users know -1 as all cores
        return joblib.cpu_count()
    if not isinstance(jobs, int) or not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"jobs cannot be {jobs!r}. Give 1 to {MOST_JOBS}, or leave it out for all cores.")
    return jobs


def run_each(workers: Workers, jobs: list[Job]) -> list[Attempt]:
    """Make runs that belong to no race, and close the workers."""
    made: dict[int, Attempt] = {}
    try:
        while left := [index for index in range(len(jobs)) if index not in made]:
            while not workers.slots():  # a cluster may have no workers yet
                sleep(0.05)
            futures = {index: workers.submit([jobs[index]]) for index in left}
            made |= {index: answer for index, future in futures.items() if (answer := future.result()[0])}
    finally:
        workers.close()
    return [made[index] for index in range(len(jobs))]
