"""Candidates that have not been tried, chosen without regard to any result."""

from collections.abc import Iterator

import numpy as np

from frace.racing.tuning.draws import Draws
from frace.racing.tuning.roster import Candidate, Roster
from frace.space import Space

MOST_LISTED = 100_000
MOST_DRAWN = 1_000_000  # values, in one attempt


class Sampler:
    def __init__(self, space: Space, roster: Roster, draws: Draws) -> None:
        self._space, self._roster, self._draws = space, roster, draws
        self._rest: Iterator[Candidate] | None = None  # set once drawing at random stops paying
        self.size = space.size()  # an upper bound, which tightens when the candidates run out

    def untried(self, count: int) -> list[int]:
        """Enter `count` new candidates, or all that can still be found."""
        found: list[int] = []
        rows, columns = count, len(self._space.parameters)
        while len(found) < count and self._rest is None:
            drawn = self._space.decode(self._draws.latin_hypercube(rows, columns))
            found += self._roster.enter_new(drawn, count - len(found))
            if len(found) < count and rows > count and self.size <= MOST_LISTED:
                grid = self._space.grid()
                order = np.argsort(self._draws.uniform(len(grid)), kind="stable")
                self._rest, self.size = map(grid.__getitem__, order.tolist()), len(grid)
            elif len(found) < count and rows * columns > MOST_DRAWN / 4:
                self._rest = iter(())
            rows *= 4
        return found + self._roster.enter_new(self._rest or (), count - len(found))
