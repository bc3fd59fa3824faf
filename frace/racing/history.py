"""A race so far: its candidates, trials, observations and decisions. It is all that a policy reads."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from frace.racing.records import CODES, Bools, Candidate, Codes, Comparison, Floats, Ints, Observations, Step


class Trials(NamedTuple):
    """Columns, with a row for each trial."""

    number: Ints
    candidate: Ints
    block: Ints
    limit: Floats  # +inf where there is none


class Observed(NamedTuple):
    """Columns, with a row for each observation, in trial order. See `Observations`."""

    trial: Ints
    candidate: Ints
    block: Ints
    cost: Floats
    seconds: Floats
    spent: Floats
    status: Codes

    def having(self, status: str) -> Bools:
        return self.status == CODES[status]


class _Columns:
    """Arrays that grow together."""

    def __init__(self, *kinds: type) -> None:
        self._arrays: list[np.ndarray] = [np.empty(64, kind) for kind in kinds]
        self.size = 0

    def extend(self, *columns: Any) -> None:
        start, self.size = self.size, self.size + len(columns[0])
        if self.size > len(self._arrays[0]):
            old, self._arrays = self._arrays, [np.empty(4 * self.size, each.dtype) for each in self._arrays]
            for array, earlier in zip(self._arrays, old, strict=True):
                array[:start] = earlier[:start]
        for array, column in zip(self._arrays, columns, strict=True):
            array[start : self.size] = column

    def rows(self, chosen: slice | Ints | None = None) -> list[np.ndarray]:
        return [array[: self.size][slice(None) if chosen is None else chosen] for array in self._arrays]


class _Latest:
    """The latest row of each candidate on each block. Sorted by block, it mostly grows at its end."""

    def __init__(self) -> None:
        self._table = _Columns(int, int)

    @property
    def rows(self) -> Ints:
        return self._table.rows()[1]

    def find(self, candidates: Ints, blocks: Ints) -> Ints:
        wanted, (cells, rows) = _cells(candidates, blocks), self._table.rows()
        if not len(cells):
            return np.full(wanted.shape, -1)
        places = cells[:-1].searchsorted(wanted)
        return np.where(cells[places] == wanted, rows[places], -1)

    def update(self, candidates: Ints, blocks: Ints, rows: Ints) -> None:
        table, cells = self._table, _cells(candidates, blocks)
        if len(cells):
            untouched = int(table.rows()[0].searchsorted(cells.min()))
            cells, rows = map(np.append, table.rows(slice(untouched, None)), (cells, rows))
            order = np.argsort(cells, kind="stable")
            order = order[np.diff(cells[order], append=-1) != 0]  # the last of each cell
            table.size = untouched
            table.extend(cells[order], rows[order])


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
        self._latest = _Latest()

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
        return self._latest.find(np.asarray(candidates, int), np.asarray(blocks, int)[:, None])

    def standing_rows(self) -> Ints:
        """The rows of `observed` that no later observation has replaced."""
        if not self.repeats:
            return np.arange(self._observed.size)
        return np.sort(self._latest.rows)

    def take(self, until: int, observations: Observations) -> None:
        """Add one observation for each trial of `open(until)`."""
        trials, first = self.open(until), self._observed.size
        self.taken = until
        self._observed.extend(trials.number, trials.candidate, trials.block, *observations)
        self.spent += sum(observations.spent.tolist())
        self._latest.update(trials.candidate, trials.block, np.arange(first, self._observed.size))
        self.repeats = self._observed.size - len(self._latest.rows)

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
    return blocks * 2**32 + candidates
