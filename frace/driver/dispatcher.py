"""Keeps every worker busy: with the runs that the race waits for, then with later ones."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from time import sleep

from frace.driver.state import RaceState
from frace.racing.policy import Run
from frace.workers import Workers
from frace.workers.execution import Report, Task

LARGEST_BATCH = 2_000
POLL_SECONDS = 0.05


class Dispatcher:
    def __init__(self, state: RaceState, workers: Workers):
        self._state, self._workers = state, workers
        self._batches: dict[Future, list[Run]] = {}
        self._in_flight: set[Run] = set()
        self._failures: Counter[Run] = Counter()  # since this driver started
        self._given_up: dict[Run, Report] = {}
        self._batch_size = 1
        self._step = -1
        self._queue: deque[Run] = deque()
        self._certain: Iterator[Run] = iter(())
        self._likely: Iterator[Run] = iter(())

    def fill(self) -> None:
        if self._step != self._state.step:
            self._plan()
        slots = self._workers.slots()
        while len(self._batches) < slots + self._workers.spare and (batch := self._next_batch(slots)):
            self._in_flight.update(batch)
            self._batches[self._workers.submit(tasks(self._state, batch))] = batch

    def collect(self) -> list[tuple[Run, Report]]:
        """What has finished, after a short wait at most."""
        if not self._batches:
            sleep(POLL_SECONDS)  # a cluster may have no workers yet
        done = wait(self._batches, POLL_SECONDS, FIRST_COMPLETED).done
        # An error waits until the results that came with it have been handed over.
        sound = [future for future in done if not future.exception()]
        return [result for future in sound or done for result in self._unpack(future)]

    def blocking_failure(self) -> tuple[Run, Report] | None:
        """A failed run that the race cannot go on without."""
        return next((item for item in self._given_up.items() if item[0] in self._state.waiting), None)

    def _plan(self) -> None:
        state = self._state
        self._step = state.step
        self._queue = deque(
            run for run in state.needed if run in state.waiting and run not in self._in_flight
        )
        self._certain = filter(self._is_open, state.policy.ahead(certain=True))
        self._likely = filter(
            self._is_open, state.policy.ahead(certain=state.definition.options.budget is not None)
        )

    def _is_open(self, run: Run) -> bool:
        return run not in self._state.unused and run not in self._in_flight and run not in self._given_up

    def _next_batch(self, slots: int) -> list[Run]:
        share = min(self._batch_size, math.ceil(len(self._state.needed) / slots))
        batch = [self._queue.popleft() for _ in range(min(share, len(self._queue)))]
        if not self._queue:
            batch += islice(self._certain, self._batch_size - len(batch))
        # Only an idle slot risks a run in vain, and a lone one is never idle for lack of work.
        if not batch and slots > max(len(self._batches), 1):
            batch += islice(self._likely, share)
        return batch

    def _unpack(self, future: Future) -> list[tuple[Run, Report]]:
        batch, reports = self._batches.pop(future), future.result()
        self._in_flight.difference_update(batch)
        results, again = [], []
        for run, report in zip(batch, reports, strict=True):
            if report is not None:
                results.append((run, report))
            if report is None or (report[0] == "failed" and self._may_retry(run, report)):
                again.append(run)
        self._queue.extendleft(run for run in reversed(again) if run in self._state.waiting)
        if results:
            seconds = sum(report[2] for _, report in results) / len(results)
            fitting = self._workers.batch_seconds / max(seconds, 1e-9)
            self._batch_size = int(min(max(fitting, 1), LARGEST_BATCH))
        return results

    def _may_retry(self, run: Run, report: Report) -> bool:
        options = self._state.definition.options
        if options.on_error == "worst":
            return self._state.failures[run] < options.retries
        self._failures[run] += 1
        if self._failures[run] > options.retries:
            self._given_up[run] = report
        return run not in self._given_up


def tasks(state: RaceState, runs: list[Run]) -> list[Task]:
    """The fields of each run's Job."""
    candidates = state.policy.candidates
    blocks = {block: state.blocks[block] for block in {block for _, block in runs}}
    return [
        (candidates[candidate - 1], (block := blocks[number])[0], block[1], number, candidate, block[2])
        for candidate, number in runs
    ]
