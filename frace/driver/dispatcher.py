"""Keeps every worker busy: with the jobs that the race is sure to need, then with later ones."""

import math
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, wait
from time import sleep

from frace.driver.race import OpenRace
from frace.targets import Job
from frace.workers import Attempt, Workers

LARGEST_BATCH = 2_000
MEMORY = 0.8  # of earlier batches' times, so that one quick run among slow ones makes no large batch
POLL_SECONDS = 0.05


class Dispatcher:
    """With `one_run_per_candidate`, a candidate's jobs are never in two batches at once."""

    def __init__(self, race: OpenRace, workers: Workers, one_run_per_candidate: bool = False):
        self._race, self._workers, self._exclusive = race, workers, one_run_per_candidate
        self._batches: dict[Future, list[Job]] = {}
        self._held: list[Job] = []  # handed out by the race, but their candidate is running
        self._batch_size, self._recent_runs, self._recent_seconds = 1, 0.0, 0.0

    def close(self) -> None:
        self._workers.close()

    def fill(self) -> None:
        slots = self._workers.slots()
        while len(self._batches) < slots + self._workers.spare and (batch := self._next_batch(slots)):
            self._batches[self._workers.submit(batch)] = batch

    def collect(self) -> list[tuple[Job, Attempt]]:
        """What has finished, after a short wait at most."""
        if not self._batches:
            sleep(POLL_SECONDS)  # a cluster may have no workers yet
        done = wait(self._batches, POLL_SECONDS, FIRST_COMPLETED).done
        # An error waits until the results that came with it have been handed over.
        sound = [future for future in done if not future.exception()]
        return [result for future in sound or done for result in self._unpack(future)]

    def _next_batch(self, slots: int) -> list[Job]:
        # Only an idle slot risks a run in vain, and a lone one is never idle for lack of work.
        idle = slots > max(len(self._batches), 1)
        for ahead in (False, True) if idle else (False,):
            work = self._race.ready(ahead=ahead) + len(self._held) + sum(map(len, self._batches.values()))
            size = min(self._batch_size, math.ceil(work / max(slots, 1)))
            if batch := self._apart(size, ahead) if self._exclusive else self._race.ask(size, ahead=ahead):
                return batch
        return []

    def _apart(self, size: int, ahead: bool) -> list[Job]:
        """Jobs of candidates that are not running, and of few of them, to leave the others to other slots."""
        running = {job.candidate for batch in self._batches.values() for job in batch}
        self._held = [job for job in self._held if self._race.lacks(job.number)]
        while True:
            free = Counter(job.candidate for job in self._held if job.candidate not in running)
            if free.total() >= size or not (more := self._race.ask(size, ahead=ahead)):
                break
            self._held += more
        order = {candidate: place for place, candidate in enumerate(free)}
        batch = sorted(
            (job for job in self._held if job.candidate in free), key=lambda job: order[job.candidate]
        )[:size]
        taken = {job.number for job in batch}
        self._held = [job for job in self._held if job.number not in taken]
        return batch

    def _unpack(self, future: Future) -> list[tuple[Job, Attempt]]:
        results = []
        for job, attempt in zip(self._batches.pop(future), future.result(), strict=True):
            if attempt is None:
                self._race.hand_back(job)
            else:
                results.append((job, attempt))
        if results:
            self._recent_runs = MEMORY * self._recent_runs + len(results)
            self._recent_seconds = MEMORY * self._recent_seconds + sum(each.seconds for _, each in results)
            fitting = self._workers.batch_seconds * self._recent_runs / max(self._recent_seconds, 1e-9)
            self._batch_size = int(min(max(fitting, 1), LARGEST_BATCH))
        return results
