"""Candidates that have not been tried, chosen without regard to any result."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from frace.racing.tuning.draws import Draws
from frace.racing.tuning.ledger import Candidate, Ledger
from frace.space import Space

MOST_LISTED = 100_000
MOST_DRAWN = 1_000_000  # values, in one attempt


class Sampler:
    def __init__(self, space: Space, ledger: Ledger, draws: Draws) -> None:
        self._space, self._ledger, self._draws = space, ledger, draws
        self._rest: Iterator[Candidate] | None = None  # set once drawing at random stops paying
        self.size = space.size()  # an upper bound, which tightens when the candidates run out

    def untried(self, count: int) -> list[int]:
        """Enter `count` new candidates, or all that can still be found."""
        found: list[int] = []
        rows, columns = count, len(self._space.parameters)
        while len(found) < count and self._rest is None:
            drawn = self._space.decode(self._draws.latin_hypercube(rows, columns))
            found += self._enter(drawn, count - len(found))
            if len(found) < count and rows > count and self.size <= MOST_LISTED:
                grid = self._space.grid()
                order = np.argsort(self._draws.uniform(len(grid)), kind="stable")
                self._rest, self.size = map(grid.__getitem__, order.tolist()), len(grid)
            elif len(found) < count and rows * columns > MOST_DRAWN / 4:
                self._rest = iter(())
            rows *= 4
        return found + self._enter(self._rest or (), count - len(found))

    def _enter(self, candidates: Iterable[Candidate | None], count: int) -> list[int]:
        new = (each for each in candidates if each is not None and self._ledger.find(each) is None)
        return [self._ledger.enter(each) for each in islice(new, count)]
