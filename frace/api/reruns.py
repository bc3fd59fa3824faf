"""Making stored runs again: for an audit, and as a spot check before they are reused."""

import logging
import math
from collections.abc import Callable, Iterable
from concurrent.futures import wait
from time import monotonic, sleep
from typing import NamedTuple

from frace.api.request import Request
from frace.stored import StoredRace
from frace.targets import Job
from frace.workers import Attempt, Workers
from frace_storage import queries
from frace_storage.queries import Record

SPOT_RUNS, THOROUGH_RUNS, QUICKEST = 5, 100, 400
# A spot check may take this share of the time that the race's runs took, within these seconds.
SPOT_SHARE, LEAST_SECONDS, MOST_SECONDS = 0.02, 60.0, 600.0
FURTHER_RUNS_SHARE = 0.05  # of that time: after it, no further run is begun
# Rounds that tell a changed problem from costs that do not repeat. Chance can pass two, so quick runs get 30.
REPEATS, MOST_REPEATS, REPEATS_SECONDS = 2, 30, 1.0
POLL_SECONDS = 0.05

log = logging.getLogger("frace")


class Reruns(NamedTuple):
    made: int
    differences: list[str]  # in words. There are none if the costs do not repeat
    repeat: bool = True


def spot_check(
    race: StoredRace, wanted: Request, workers: Callable[[], Workers], *, thorough: bool
) -> Reruns:
    """A few quick runs, of the leader and of as many candidates and instances as can be."""
    if not wanted.target.repeatable():
        return Reruns(0, [], repeat=False)
    runs = _spread(race, THOROUGH_RUNS if thorough else SPOT_RUNS)
    if not runs:
        return Reruns(0, [])
    typical = sum(run["seconds"] for run in runs) / len(runs)
    seconds = min(max(SPOT_SHARE * typical * race.heads["runs"].rows, LEAST_SECONDS), MOST_SECONDS)
    quick = [run for run in runs if run["seconds"] < seconds]
    found = rerun(wanted, quick, workers(), seconds) if quick else Reruns(0, [])
    if not found.made:
        log.warning("The runs of %r take too long to check that its data is still the same.", race.name)
    return found


def rerun(wanted: Request, runs: list[Record], workers: Workers, seconds: float = math.inf) -> Reruns:
    """The first run has `seconds` to end. If any differs, the repeats have as long again."""
    jobs = [_job(wanted, run) for run in runs]
    if seconds == math.inf and not wanted.target.one_run_per_candidate:
        first = [
            each for future in [workers.submit([job]) for job in jobs] for each in future.result() if each
        ]
    else:
        first = _attempts(workers, jobs, seconds, FURTHER_RUNS_SHARE * seconds)
    differing = [
        _difference(run, attempt)
        for run, attempt in zip(runs, first, strict=False)
        if not _same(run["cost"], attempt)
    ]
    if not differing:
        return Reruns(len(first), [])
    sample = sorted(range(len(first)), key=lambda n: _same(runs[n]["cost"], first[n]))[:SPOT_RUNS]
    repeat = _repeat(workers, [(jobs[n], first[n].cost) for n in sample], seconds)
    return Reruns(len(first), differing if repeat else [], repeat)


def _repeat(workers: Workers, made: list[tuple[Job, float | None]], seconds: float) -> bool:
    started = monotonic()
    for done, (job, cost) in enumerate(made * MOST_REPEATS):
        if done >= REPEATS * len(made) and monotonic() > started + REPEATS_SECONDS:
            break
        if not (attempt := _attempt(workers, job, started + seconds)):
            return done > 0
        if not _same(cost, attempt):
            return False
    return True


def _spread(race: StoredRace, count: int) -> list[Record]:
    leader = race.standings(1)[0]["candidate"]
    with race.database.read() as connection:
        numbers = queries.quickest(connection, race.id, 1, leader) + queries.quickest(
            connection, race.id, QUICKEST
        )
    # A change that was accepted may have altered the runs before it, and the user knows.
    accepted = race.latest("earlier_runs", 0)
    by_number = {run["run"]: run for run in race.runs(numbers=numbers)} if numbers else {}
    left = [by_number[n] for n in dict.fromkeys(numbers) if n in by_number]
    left = [run for run in left if run["run"] > accepted] or left
    chosen: list[Record] = []
    while left and len(chosen) < count:
        candidates, instances = ({repr(run[key]) for run in chosen} for key in ("candidate", "instance"))
        chosen.append(
            min(
                left,
                key=lambda run: (repr(run["candidate"]) in candidates) + (repr(run["instance"]) in instances),
            )
        )
        left.remove(chosen[-1])
    return chosen


def _job(wanted: Request, run: Record) -> Job:
    return wanted.definition.job(run["params"], (run["candidate"], run["block"], run["cutoff"]), run["trial"])


def _attempts(workers: Workers, jobs: Iterable[Job], seconds: float, begin_within: float) -> list[Attempt]:
    """One after another, so that a cost which hangs on a counter or a generator does not repeat."""
    attempts: list[Attempt] = []
    deadline, enough = monotonic() + seconds, math.inf
    for job in jobs:
        if monotonic() > enough or not (attempt := _attempt(workers, job, deadline)):
            break
        attempts.append(attempt)
        enough = min(enough, monotonic() + begin_within)  # the first run also waits for its worker to start
    return attempts


def _attempt(workers: Workers, job: Job, deadline: float) -> Attempt | None:
    future = None
    while monotonic() < deadline:
        workers.slots()  # raises if a cluster is lost
        future = future or workers.submit([job])
        if wait([future], POLL_SECONDS).done:
            if attempt := future.result()[0]:
                return attempt
            future = None
            sleep(POLL_SECONDS)  # a cluster may have no workers yet
    return None


def _same(cost: float | None, attempt: Attempt) -> bool:
    if cost is None or attempt.cost is None:
        return cost == attempt.cost
    return math.isclose(cost, attempt.cost, rel_tol=1e-9)  # another processor may round otherwise


def _difference(run: Record, attempt: Attempt) -> str:
    cause = (attempt.message or "").strip().splitlines()
    again = repr(attempt.cost) if attempt.cost is not None else attempt.status
    again += f" ({cause[-1 if cause[0].startswith('Traceback') else 0][:200]})" if cause else ""
    which = f"candidate {run['candidate']} on block {run['block']}"
    return f"{which} is stored as {run['cost']!r}, but now gives {again}"
