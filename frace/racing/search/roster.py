"""The candidates of a race, by their parameters and as points of the unit cube."""

from collections.abc import Iterable, Sequence

import numpy as np

from frace.racing.history import History
from frace.racing.records import Candidate, Floats, Ints
from frace.space import Space


class Roster:
    """Only a cache of the history's candidates, apart from those that the present step has `added`."""

    def __init__(self, space: Space, history: History) -> None:
        self.space, self.history = space, history
        self.added: list[Candidate] = []
        self._numbers: dict[frozenset, int] = {}
        self._points = np.empty((0, len(space.parameters)))

    def begin_step(self) -> None:
        for candidate in self.added:
            del self._numbers[frozenset(candidate.items())]
        self.added, known = [], len(self._points)
        if new := self.history.candidates[known:]:
            self._numbers.update({frozenset(each.items()): at for at, each in enumerate(new, known + 1)})
            self._points = np.vstack([self._points, self.encode(new)])

    def number(self, candidate: Candidate) -> int:
        """0 for one that is not in the race."""
        return self._numbers.get(frozenset(candidate.items()), 0)

    def enter(self, candidate: Candidate) -> int:
        following = len(self._points) + len(self.added) + 1
        number = self._numbers.setdefault(frozenset(candidate.items()), following)
        if number == following:
            self.added.append(candidate)
        return number

    def enter_new(self, candidates: Iterable[Candidate | None], count: int) -> list[int]:
        """Enter the first `count` that are not in the race yet."""
        entered: list[int] = []
        for candidate in candidates:
            if len(entered) >= count:
                break
            if candidate is not None and not self.number(candidate):
                entered.append(self.enter(candidate))
        return entered

    def settings(self, numbers: Iterable[int]) -> list[Candidate]:
        return [self.history.candidates[number - 1] for number in numbers]

    def points(self, numbers: Sequence[int] | Ints) -> Floats:
        return self._points[np.asarray(numbers, int) - 1]

    def encode(self, candidates: Sequence[Candidate]) -> Floats:
        return self.space.encode(candidates).round(12)
