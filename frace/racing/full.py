"""The F-race: every survivor runs on every block, and a rank test follows each block."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frace.errors import InputError
from frace.racing.policy import Comparison, Floats, Placing, Run
from frace.racing.statistics import friedman, ranks, wilcoxon


class FRace:
    """`blocks` is the number of blocks that exist, if they can run out."""

    def __init__(
        self,
        candidates: Sequence[dict[str, Any]],
        *,
        min_runs: int,
        max_runs: int,
        confidence: float,
        eliminate: bool = True,
        blocks: int | None = None,
    ):
        self.candidates = candidates
        self._min_runs, self._max_runs, self._confidence = min_runs, max_runs, confidence
        self._eliminate, self._blocks = eliminate, blocks
        self._survivors = np.arange(1, len(candidates) + 1)
        self._eliminated: list[Placing] = []  # worst first
        self._done = 0
        self._costs = np.empty((1, len(candidates)))  # blocks × survivors, with spare rows
        self._rank_sums = np.zeros(len(candidates))
        self._squared_ranks = 0.0

    def ask(self) -> list[Run]:
        if self._done >= self._last_block():
            return []
        return [(candidate, self._done + 1) for candidate in self._survivors.tolist()]

    def tell(self, costs: Floats) -> list[Comparison]:
        comparisons = []
        rejected = np.isnan(costs)
        if rejected.any():
            leaving = self._survivors[rejected].tolist()
            comparisons.append(Comparison(self._done + 1, "rejected", None, [], [], leaving))
            self._remove(rejected)
        self._add_block(costs[~rejected])
        if self._eliminate and self._done >= self._min_runs and len(self._survivors) > 1:
            comparisons.append(self._compare())
        return comparisons

    def ahead(self, *, certain: bool) -> Iterator[Run]:
        last = self._last_block()
        if certain and self._eliminate:
            last = min(last, self._min_runs)
        survivors = self._survivors.tolist()
        return ((candidate, block) for block in range(self._done + 2, last + 1) for candidate in survivors)

    def set_limits(self, *, max_runs: int | None, budget: int | None) -> None:
        if budget is not None or max_runs is None:
            raise InputError("This race covers a whole grid and has no budget. Change max-runs instead.")
        reached = self._done + bool(self.ask())
        if max_runs < reached:
            raise InputError(f"This race has reached block {reached}, so max-runs cannot be {max_runs}.")
        self._max_runs = max_runs

    def ranking(self) -> list[Placing]:
        return self._placings(np.ones(len(self._survivors), dtype=bool), True) + self._eliminated[::-1]

    def runs_left(self) -> int:
        return len(self._survivors) * max(self._last_block() - self._done, 0)

    def stop_reason(self) -> str:
        if not len(self._survivors):
            return "the target rejected every candidate"
        if self._eliminate and len(self._survivors) == 1:
            return "one candidate was left" if self._eliminated else "there was only one candidate"
        if self._done == self._blocks:
            return "every instance had been used, and repeating a deterministic run is no evidence"
        return f"the survivors had reached the limit of {self._max_runs} runs"

    def _last_block(self) -> int:
        if not len(self._survivors):
            return 0
        last = min(self._max_runs, self._blocks or self._max_runs)
        # A lone candidate still gets its first runs, so that there are figures to show.
        return min(last, self._min_runs) if self._eliminate and len(self._survivors) == 1 else last

    def _add_block(self, costs: Floats) -> None:
        if self._done == len(self._costs):
            self._costs = np.concatenate([self._costs, np.empty((self._done + 1, len(costs)))])
        self._costs[self._done] = costs
        self._done += 1
        self._count_ranks(costs[None])

    def _count_ranks(self, costs: Floats) -> None:
        if costs.size:
            ranked = ranks(costs)
            self._rank_sums = self._rank_sums + ranked.sum(axis=0)
            self._squared_ranks += float(np.square(ranked).sum())

    def _compare(self) -> Comparison:
        if len(self._survivors) == 2:
            verdict = wilcoxon(self._costs[: self._done], self._confidence)
        else:
            verdict = friedman(self._rank_sums, self._squared_ranks, self._done, self._confidence)
        comparison = verdict.comparison(self._done, self._survivors)
        if comparison.eliminated:
            self._remove(verdict.leaving)
        return comparison

    def _remove(self, leaving: NDArray[np.bool_]) -> None:
        self._eliminated += self._placings(leaving, False)[::-1]
        self._survivors = self._survivors[~leaving]
        self._costs = self._costs[: self._done].compress(~leaving, axis=1)
        # Those who left have no say in the others' ranks.
        self._rank_sums, self._squared_ranks = np.zeros(len(self._survivors)), 0.0
        self._count_ranks(self._costs)

    def _placings(self, chosen: NDArray[np.bool_], survivor: bool) -> list[Placing]:
        sums = self._rank_sums[chosen]
        order = np.argsort(sums, kind="stable")
        return [
            Placing(candidate, survivor, total / self._done if self._done else None)
            for candidate, total in zip(
                self._survivors[chosen][order].tolist(), sums[order].tolist(), strict=True
            )
        ]
