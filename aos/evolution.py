"""The loop that every problem's EA runs in."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from aos.randomness import Random
from aos.strategies import Strategy

# Every word of a string costs compile time, so longer ones are refused.
MOST_BITS = 4096

Advance = Callable[[int, np.ndarray], tuple[int, float, bool]]


class Problem:
    """A fitness function with its EA. Its constructor takes its sizes. A higher score is better."""

    OPERATORS: ClassVar[tuple[str, ...]]

    best: float = 0  # The best score so far.
    optimum: float  # The score at which a run is solved.
    scale: int = 1  # The score of a fitness of 1. The built-in problems keep whole scores, which tie exactly.

    def start(self, random: Random) -> None:
        """Make the first generation, and set `best`."""
        raise NotImplementedError

    def generation(self, strategy: Strategy, random: Random) -> None:
        """Make the next one, with `strategy.select` before each application and `strategy.update` after."""
        raise NotImplementedError


class Evolution:
    def __init__(self, problem: Any, strategy: Strategy, seed: int) -> None:
        self.started = False
        self.generations = 0
        self.random = Random(seed)
        self.strategy = strategy
        self.problem = problem

    def start(self) -> None:
        self.problem.start(self.random)

    def uses(self, operator: int) -> int:
        """How often the operator has been applied so far."""
        return self.problem.uses(operator)

    def advance(self, until: int, log: np.ndarray) -> tuple[int, float, bool]:
        """Run to the optimum or to generation `until`. Returns the generations, best score, and if solved.

        If `log` has rows, each generation of this call fills one: the best score before it, and each
        operator's uses so far.
        """
        problem = self.problem
        if not self.started:
            self.start()
            self.started = True
        row = 0
        while self.generations < until and not problem.best >= problem.optimum:
            before = problem.best
            self.strategy.observe(before)
            problem.generation(self.strategy, self.random)
            self.generations += 1
            if row < log.shape[0]:
                log[row, 0] = before
                for operator in range(log.shape[1] - 1):
                    log[row, operator + 1] = self.uses(operator)
                row += 1
        return self.generations, problem.best, problem.best >= problem.optimum
