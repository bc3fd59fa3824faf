"""The tests that eliminate. They are stable: an audit repeats them on races of any release."""

from collections.abc import Sequence

import numpy as np

from frace.options import Options
from frace.racing import statistics
from frace.racing.history import History
from frace.racing.records import CODES, Bools, Comparison, Floats, Ints

RANK_TESTS = ("friedman", "wilcoxon")


class Judge:
    """Every candidate named needs an observation on every block named.

    A policy may spare a candidate that a test would eliminate, but eliminate no other in its name.
    """

    def __init__(self, options: Options) -> None:
        self._by_rank, self._confidence = options.objective == "rank", options.confidence
        self._table = _Table([], 0)

    def test(self, history: History, candidates: Sequence[int], blocks: Sequence[int]) -> Comparison:
        """The test that belongs to the race's objective."""
        table = self._filled(history, candidates, blocks)
        if not self._by_rank:
            decision = statistics.paired_t(*self._costs(history), self._confidence)
        elif len(candidates) == 2:
            decision = statistics.wilcoxon(self._costs(history)[0], self._confidence)
        else:
            decision = statistics.friedman(*table.rank_sums(history), len(blocks), self._confidence)
        return _comparison(decision, candidates, blocks)

    def outrun(
        self, history: History, candidates: Sequence[int], blocks: Sequence[int], factor: float
    ) -> Comparison:
        """Eliminate those that need over `factor` times the effort of the first candidate, capped or not."""
        self._filled(history, candidates, blocks)
        return _comparison(statistics.outrun(*self._costs(history), factor), candidates, blocks)

    def rejections(self, history: History) -> list[Comparison]:
        """The candidates that the target has rejected since the last step, if any."""
        fresh = history.fresh
        rejected = fresh.having("rejected")
        if not rejected.any():
            return []
        blocks, leaving = (np.unique(column[rejected]).tolist() for column in (fresh.block, fresh.candidate))
        return [Comparison("rejected", blocks, None, [], [], leaving)]

    def again(self, history: History, made: Comparison) -> Comparison | None:
        """What a stored comparison should say. None for a claim, which no test can repeat."""
        if made.test == "outrun":
            return self.outrun(history, made.candidates, made.blocks, made.statistic or 1.0)
        if made.test in (*RANK_TESTS, "t-test"):
            return self.test(history, made.candidates, made.blocks)
        return None

    def mean_ranks(self, history: History, candidates: Sequence[int], blocks: Sequence[int]) -> Floats:
        return self._filled(history, candidates, blocks).rank_sums(history)[0] / len(blocks)

    def _filled(self, history: History, candidates: Sequence[int], blocks: Sequence[int]) -> "_Table":
        table = self._table
        same = table.repeats == history.repeats and table.candidates == list(candidates)
        if not (same and table.blocks == blocks[: len(table.blocks)]):
            table = self._table = _Table(list(candidates), history.repeats)
        table.extend(history, blocks)
        return table

    def _costs(self, history: History) -> tuple[Floats, Bools]:
        observed, rows = history.observed, self._table.rows
        return observed.cost[rows], observed.status[rows] == CODES["capped"]


class _Table:
    """The last test's observations and ranks. The next one mostly adds a single block to them."""

    def __init__(self, candidates: list[int], repeats: int) -> None:
        self.candidates, self.repeats = candidates, repeats
        self.blocks: Sequence[int] = range(0)
        self.rows: Ints = np.empty((0, len(candidates)), int)
        self._ranked, self._sums, self._squares = 0, np.zeros(len(candidates)), 0.0

    def extend(self, history: History, blocks: Sequence[int]) -> None:
        added = history.rows(self.candidates, blocks[len(self.blocks) :])
        if (added < 0).any():
            raise LookupError("A candidate is compared on a block that it has not run.")
        self.blocks, self.rows = blocks[:], np.concatenate([self.rows, added])

    def rank_sums(self, history: History) -> tuple[Floats, float]:
        """Also the sum of all squared ranks."""
        if self.rows[self._ranked :].size:
            ranked = statistics.ranks(history.observed.cost[self.rows[self._ranked :]])
            self._sums = self._sums + ranked.sum(axis=0)
            self._ranked, self._squares = len(self.rows), self._squares + float(np.square(ranked).sum())
        return self._sums, self._squares


def _comparison(
    decision: statistics.Decision, candidates: Sequence[int], blocks: Sequence[int]
) -> Comparison:
    numbers = np.asarray(candidates)
    return Comparison(
        test=decision.test,
        blocks=blocks,
        best=int(numbers[decision.best]),
        candidates=numbers.tolist(),
        scores=decision.scores.tolist(),
        eliminated=numbers[decision.leaving].tolist(),
        statistic=decision.statistic,
        p_value=decision.p_value,
        critical_difference=decision.critical_difference,
        margins=None if decision.margins is None else decision.margins.tolist(),
    )
