"""The candidates so far, and the costs that they have had."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from frace.racing.policy import Floats, Run

Candidate = dict[str, Any]


class Step(NamedTuple):
    """Each of these candidates on each of these blocks."""

    candidates: list[int]
    blocks: list[int]


class Roster:
    def __init__(self) -> None:
        self.candidates: list[Candidate] = []
        self.rejected: set[int] = set()
        self.spent = 0
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._costs: list[dict[int, float]] = []

    def find(self, candidate: Candidate) -> int | None:
        return self._numbers.get(tuple(candidate.items()))

    def enter(self, candidate: Candidate) -> int:
        """The candidate's number, which is a new one unless it is already here."""
        number = self._numbers.setdefault(tuple(candidate.items()), len(self.candidates) + 1)
        if number > len(self.candidates):
            self.candidates.append(candidate)
            self._costs.append({})
        return number

    def enter_new(self, candidates: Iterable[Candidate | None], count: int) -> list[int]:
        """Enter the first `count` that are not here yet."""
        new = (each for each in candidates if each is not None and self.find(each) is None)
        return [self.enter(each) for each in islice(new, count)]

    def settings(self, numbers: Iterable[int]) -> list[Candidate]:
        return [self.candidates[number - 1] for number in numbers]

    def blocks_of(self, number: int) -> dict[int, float]:
        return self._costs[number - 1]

    def missing(self, step: Step) -> list[Run]:
        known = [(number, self._costs[number - 1]) for number in step.candidates]
        return [(number, block) for block in step.blocks for number, had in known if block not in had]

    def record(self, runs: list[Run], costs: Floats) -> list[int]:
        """Keep the costs, and return the candidates that they reject."""
        known = self._costs
        for (number, block), cost in zip(runs, costs.tolist(), strict=True):
            known[number - 1][block] = cost
        self.spent += len(runs)
        rejected = sorted({runs[position][0] for position in np.flatnonzero(np.isnan(costs))})
        self.rejected.update(rejected)
        return rejected

    def costs(self, step: Step) -> Floats:
        """Blocks × candidates."""
        rows = [list(map(self._costs[number - 1].__getitem__, step.blocks)) for number in step.candidates]
        return np.array(rows).reshape(len(step.candidates), len(step.blocks)).T
