"""Choosing workers for a target."""

from typing import Any

import cloudpickle
import joblib

from frace.errors import InputError
from frace.targets import Target
from frace.workers import Workers
from frace.workers.execution import Assignment, Report, Task
from frace.workers.local import LocalWorkers

MOST_JOBS = 1024


def start(target: Target, timeout: float | None, jobs: int | None = None, scheduler: Any = None) -> Workers:
    """Workers on this machine, or on a Dask cluster. No process starts before there is work."""
    try:
        pickled = cloudpickle.dumps(target)
    except Exception as error:
        raise InputError(
            f"The target cannot be sent to a worker process: {error}. "
            "Create such objects inside the function, or move it to a module."
        ) from None
    assignment = Assignment(pickled, target.fingerprint(), timeout, target.stops_itself)
    if scheduler is not None:
        from frace.workers.cluster import ClusterWorkers

        return ClusterWorkers(assignment, scheduler)
    if target.clock() == "wall":  # runs that wait for a core would measure each other
        return LocalWorkers(assignment, min(count(jobs), count(None)))
    return LocalWorkers(assignment, count(jobs))


def count(jobs: int | None) -> int:
    if jobs is None or jobs == -1:  # joblib's users know -1 as all cores
        return joblib.cpu_count()
    if not isinstance(jobs, int) or not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"jobs cannot be {jobs!r}. Give 1 to {MOST_JOBS}, or leave it out for all cores.")
    return jobs


def run_each(workers: Workers, tasks: list[Task]) -> list[Report]:
    """Make runs that belong to no race, and close the workers."""
    try:
        futures = [workers.submit([task]) for task in tasks]
        return [report for future in futures for report in future.result() if report]
    finally:
        workers.close()
