"""A race so far: its candidates, trials, observations and decisions. It is all that a policy reads."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frace.racing.records import Bools, Candidate, Comparison, Floats, Ints, Observation, Step

STATUSES = ("ok", "capped", "timeout", "failed", "rejected")
_CODES = {status: code for code, status in enumerate(STATUSES)}


class Trials(NamedTuple):
    """Columns, with a row for each trial."""

    number: Ints
    candidate: Ints
    block: Ints
    limit: Floats  # +inf where there is none


class Observed(NamedTuple):
    """Columns, with a row for each observation, in trial order. See `Observation`."""

    trial: Ints
    candidate: Ints
    block: Ints
    cost: Floats
    seconds: Floats
    spent: Floats
    status: NDArray[np.int8]  # a position in STATUSES

    def having(self, status: str) -> Bools:
        return self.status == _CODES[status]


class _Columns:
    """Arrays that grow together."""

    def __init__(self, *kinds: type) -> None:
        self._arrays: list[np.ndarray] = [np.empty(64, kind) for kind in kinds]
        self.size = 0

    def extend(self, *columns: Any) -> None:
        start, self.size = self.size, self.size + len(columns[0])
        if self.size > len(self._arrays[0]):
            self._arrays = [np.resize(array, 2 * self.size) for array in self._arrays]
        for array, column in zip(self._arrays, columns, strict=True):
            array[start : self.size] = column

    def rows(self, chosen: slice | Ints | None = None) -> list[np.ndarray]:
        return [array[: self.size][slice(None) if chosen is None else chosen] for array in self._arrays]


class History:
    """Results are taken in trial order, so a history never depends on which run finished first."""

    def __init__(self) -> None:
        self.candidates: list[Candidate] = []
        self.survivors: dict[int, None] = {}  # those not eliminated, in the order that they came or came back
        self.eliminated_in: dict[int, int] = {}  # a comparison's number
        self.comparisons: list[Comparison] = []
        self.steps = 0
        self.last = Step()
        self.leaders: list[int] | None = None  # of the latest step that named any
        self.taken = 0  # the trials up to this number are observed or withdrawn, and the others are open
        self.withdrawn: set[int] = set()
        self.spent = 0.0  # of the time budget, by the observations
        self.clock = 0.0  # seconds that drivers have run. It is 0 unless the race has a wall time
        self.repeats = 0  # observations that replaced an earlier one of their candidate and block
        self._trials = _Columns(int, int, int, float)
        self._observed = _Columns(int, int, int, float, float, float, np.int8)
        self._observed_at_last_step = 0
        self._latest: dict[int, int] = {}  # a row of the observations, by `_cells`

    @property
    def trials(self) -> Trials:
        """All of them, the withdrawn ones too."""
        return Trials(*self._trials.rows())

    @property
    def trial_count(self) -> int:
        return self._trials.size

    @property
    def committed(self) -> int:
        """The runs that count against the budget: observed or open."""
        return self._trials.size - len(self.withdrawn)

    @property
    def observed(self) -> Observed:
        return Observed(*self._observed.rows())

    @property
    def fresh(self) -> Observed:
        """The observations since the last step."""
        return Observed(*self._observed.rows(slice(self._observed_at_last_step, None)))

    def open(self, until: int | None = None) -> Trials:
        """The trials that are neither observed nor withdrawn, up to number `until`."""
        trials = Trials(*self._trials.rows(slice(self.taken, until)))
        if not self.withdrawn:
            return trials
        gone = np.fromiter(map(self.withdrawn.__contains__, trials.number.tolist()), bool, len(trials.number))
        return Trials(*(column[~gone] for column in trials))

    def rows(self, candidates: Sequence[int] | Ints, blocks: Sequence[int] | Ints) -> Ints:
        """Blocks × candidates: the row in `observed` of the latest observation, or -1."""
        cells = _cells(np.asarray(candidates, int), np.asarray(blocks, int)[:, None])
        found = map(self._latest.get, cells.ravel().tolist(), repeat(-1))
        return np.fromiter(found, int, cells.size).reshape(cells.shape)

    def standing_rows(self) -> Ints:
        """The rows of `observed` that no later observation has replaced."""
        if not self.repeats:
            return np.arange(self._observed.size)
        return np.sort(np.fromiter(self._latest.values(), int, len(self._latest)))

    def take(self, until: int, observations: Sequence[Observation]) -> None:
        """Add one observation for each trial of `open(until)`."""
        trials, first = self.open(until), self._observed.size
        self.taken = until
        if not observations:
            return
        statuses, costs, seconds, spent = zip(*observations, strict=True)
        codes = list(map(_CODES.__getitem__, statuses))
        self._observed.extend(trials.number, trials.candidate, trials.block, costs, seconds, spent, codes)
        self.spent += sum(spent)
        cells = _cells(trials.candidate, trials.block).tolist()
        self._latest.update(zip(cells, range(first, self._observed.size), strict=True))
        self.repeats = self._observed.size - len(self._latest)

    def apply(self, step: Step) -> None:
        first = len(self.candidates) + 1
        self.candidates += step.candidates
        self.survivors.update(dict.fromkeys(range(first, len(self.candidates) + 1)))
        if step.trials:
            candidates, blocks, limits = zip(*step.trials, strict=True)
            numbers = np.arange(len(blocks)) + self._trials.size + 1
            self._trials.extend(numbers, candidates, blocks, [limit or np.inf for limit in limits])
        self.withdrawn.update(step.withdrawn)
        for comparison in step.comparisons:
            self.comparisons.append(comparison)
            for candidate in comparison.eliminated:
                self.eliminated_in[candidate] = len(self.comparisons)
                self.survivors.pop(candidate, None)
        if step.leaders is not None:
            self.leaders = step.leaders
            for candidate in step.leaders:
                self.eliminated_in.pop(candidate, None)
                self.survivors[candidate] = None
        self.steps, self.last, self._observed_at_last_step = self.steps + 1, step, self._observed.size


def _cells(candidates: Ints, blocks: Ints) -> Ints:
    # An odd factor, since a dictionary looks at the low bits of a number first.
    return blocks * (2**32 + 0x9E3779B1) + candidates
