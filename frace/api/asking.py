"""Races whose runs the user makes: ask for a job, tell its cost."""

import copy
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Self

from frace.api.changes import asked_changes
from frace.api.claims import Claim
from frace.api.races import load
from frace.api.recall import recall
from frace.api.request import AnySpace, request
from frace.api.running import Running, describe_failure
from frace.driver.signals import deferred_signals
from frace.errors import InputError, RunFailedError
from frace.results.result import Result
from frace.stored import find, opened
from frace.targets import Job, Outcome
from frace.targets.absent import NoTarget
from frace.workers import Attempt
from frace.workers.execution import make, storable
from frace_storage import locks
from frace_storage.location import Location

# Several shells may each open the race for a moment, to tell one cost.
PATIENCE = 10.0


class Race:
    """An open race, from `open_race`. It holds the race's lock until it is closed."""

    def __init__(self, claim: Claim, held: ExitStack, db: Location):
        self.name, self._db, self._stored = claim.race.name, db, claim.race
        self._race, self._held = claim.open(), held.pop_all()
        self._asked: dict[int, float] = {}
        self._closed = False
        self._turn = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self.close()

    @property
    def finished(self) -> bool:
        return self._race.finished

    def ask(self) -> Job | None:
        """The next job. None: there is nothing to do until more is told, or the race is finished."""
        with self._whole_change():
            self._race.tell([])  # the wall time may have run out
            for job in self._race.ask():
                self._asked[job.number] = self._race.clock
                return job._replace(instance=copy.deepcopy(job.instance))
        return None

    def tell(self, job: Job | int, cost: float | Outcome | BaseException | None) -> None:
        """Store a job's cost. None, NaN or an exception says that its run failed."""
        with self._whole_change():
            self._tell(job, cost)

    def result(self) -> Result:
        if not self._closed:
            with self._whole_change():
                self._race.commit(whole=True)
        return load(self.name, db=self._db)

    def close(self) -> None:
        if not self._closed:
            with self._held, self._whole_change():
                self._closed = True
                self._race.commit(whole=True)

    @contextmanager
    def _whole_change(self) -> Iterator[None]:
        """Neither another thread nor Ctrl-C comes between the race in memory and its rows."""
        with self._turn, deferred_signals() as stopping:
            if self._closed:
                raise InputError(f"The race {self.name!r} is closed. Open it again with frace.open_race.")
            self._race.give_up = stopping
            yield

    def _tell(self, job: Job | int, cost: object) -> None:
        race, number = self._race, job.number if isinstance(job, Job) else job
        if type(number) is not int or not 1 <= number <= race.history.trial_count:
            raise InputError(f"The race {self.name!r} has asked for no job {number!r:.80}.")
        (ours,) = race.jobs([number])
        if isinstance(job, Job) and job[2:] != ours[2:]:
            raise InputError(f"This job is not job {number} of the race {self.name!r}. Is it another race's?")
        attempt = _attempt(ours, cost, race.clock - self._asked.pop(number, race.clock))
        if not race.lacks(number) and number not in race.history.withdrawn:
            return self._check_repeat(ours, attempt)
        race.tell([(ours, attempt)])
        race.commit()
        if failure := race.retry(number):
            raise RunFailedError(
                f"{describe_failure(NoTarget(), failure)}\n\nThat is stored, and the job will be asked "
                "for again. To rank failed runs last instead, open the race with on_error='worst'."
            )
        return None

    def _check_repeat(self, job: Job, attempt: Attempt) -> None:
        """The same cost again is harmless: its teller may have been killed before it heard back."""
        runs = find(self._stored.database, self.name).runs(candidate=job.candidate)
        stored = [run for run in runs if run["trial"] == job.number][-1]
        unfinished = job.cutoff is not None and (attempt.cost or 0) >= job.cutoff
        if stored["cost"] != (None if unfinished else attempt.cost):
            told = stored["status"] if stored["cost"] is None else stored["cost"]
            raise InputError(
                f"Job {job.number} was told already, as {told}, and a stored run is never changed."
            )


def open_race(
    space: AnySpace | None = None, *, name: str | None = None, db: Location = None, **options: Any
) -> Race:
    """Start a race without a target, or go on with it. With `name` alone, it opens any stored race."""
    running = Running(db)
    if space is None and name is None:
        raise InputError("Give a space, or the name of a stored race.")
    wanted = None if space is None else request(NoTarget(), space, name, options)
    with ExitStack() as held:
        database = held.enter_context(opened(db, create=wanted is not None))
        if wanted:
            claim = held.enter_context(running.claimed(database, wanted))
        else:
            check_lock = held.enter_context(locks.hold(database, find(database, name or "").name, PATIENCE))
            stored = find(database, name or "")
            claim = Claim(
                stored, recall(stored, NoTarget()), check_lock, changes=asked_changes(stored, options)
            )
            if stored.target["kind"] != NoTarget.kind and not stored.latest("told"):
                claim.events["told"] = {"told": True}
        return Race(claim, held, db)


@dataclass
class _Told(NoTarget):
    """A told cost is checked as a returned one is."""

    cost: Any

    def __call__(self, job: Job) -> Any:
        return self.cost


def _attempt(job: Job, cost: object, seconds: float) -> Attempt:
    if cost is None or isinstance(cost, BaseException):
        return Attempt(
            "failed", None, seconds, storable(f"{cost!r}" if cost else "The run was told as failed.")
        )
    attempt = make(_Told(cost), job)
    attempt = attempt if getattr(cost, "seconds", None) else attempt._replace(seconds=seconds)
    if attempt.status == "failed" and cost == cost:
        raise InputError((attempt.message or "").replace("The target returned", "The cost is"))
    return attempt
