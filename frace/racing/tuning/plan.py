"""How a budget is split into a first sample, search steps and a final."""

import math
from dataclasses import dataclass

FINALISTS = 8
FIRST_SHARE, FINAL_SHARE = 0.12, 0.2  # of the budget
STEPS = 18  # of the search, and more under a budget of over 8,100
BATCH, BATCH_PER_PARAMETER, LARGEST_BATCH = 12, 1.5, 48  # the candidates of a search step


@dataclass(frozen=True)
class Plan:
    """`limit` is the number of blocks that may be used, and `size` bounds the number of candidates."""

    budget: int
    parameters: int
    size: float
    limit: float
    min_runs: int

    def first(self, starting: int) -> tuple[int, int]:
        """The first step's numbers of candidates and blocks."""
        runs = max(int(FIRST_SHARE * self.budget), min(self.budget // 2, 8))
        count, blocks = self._shape(runs, min(3 * self._batch(), self.size))
        count = max(count, starting)
        return count, max(min(blocks, self.budget // 2 // count), 1)

    def search(self, runs_left: int) -> tuple[int, int]:
        """A search step's numbers of candidates and blocks, within `runs_left`."""
        steps = max(STEPS, math.sqrt(self.budget) / 5)
        runs = max(int((1 - FIRST_SHARE - FINAL_SHARE) * self.budget / steps), 8)
        runs = runs_left // max(round(runs_left / runs), 1)
        return self._shape(runs, min(self._batch(), max(self.size // 2, 2)))

    def reserve(self) -> int:
        """The runs kept for the final."""
        runs = max(int(FINAL_SHARE * self.budget), min(3 * self.min_runs, self.budget // 2))
        return int(min(runs, FINALISTS * (self.limit - self.search(self.budget)[1])))

    def _batch(self) -> int:
        return int(min(BATCH + BATCH_PER_PARAMETER * self.parameters, LARGEST_BATCH))

    def _shape(self, runs: int, wanted: float) -> tuple[int, int]:
        blocks = int(min(max(round(runs / max(wanted, 1)), 1), self.limit))
        return int(min(runs // blocks, self.size)), blocks
