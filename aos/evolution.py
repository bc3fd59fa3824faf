"""The loop that every problem's EA runs in."""

from typing import Any, ClassVar

import numpy as np

from aos.randomness import Random
from aos.strategies import Strategy

# Every word of a string costs compile time, so longer ones are refused.
MOST_BITS = 4096


class Problem:
    """A fitness function and its EA. Scores are whole numbers, so that equal ones compare equal."""

    OPERATORS: ClassVar[tuple[str, ...]]
    SIZES: ClassVar[dict[str, Any]]  # With their defaults.

    best: int
    optimum: int
    scale: int  # The score of a fitness of 1.

    @staticmethod
    def check(*sizes: Any, **named_sizes: Any) -> None:
        """Raise a SettingError if the sizes do not fit together."""
        raise NotImplementedError

    def start(self, random: Random) -> None:
        raise NotImplementedError

    def generation(self, strategy: Strategy, random: Random) -> None:
        raise NotImplementedError

    def uses(self, operator: int) -> int:
        """How often the operator has been applied so far."""
        raise NotImplementedError


class Evolution:
    def __init__(self, problem: Problem, strategy: Strategy, seed: int) -> None:
        self.started = False
        self.generations = 0
        self.random = Random(seed)
        self.strategy = strategy
        self.problem = problem

    def advance(self, until: int, log: np.ndarray) -> tuple[int, int]:
        """Run to the optimum or to generation `until`, and return the generations so far and the best score.

        If `log` has rows, each generation of this call fills one: the best score before it, and each
        operator's uses so far.
        """
        problem = self.problem
        if not self.started:
            problem.start(self.random)
            self.started = True
        row = 0
        while self.generations < until and problem.best != problem.optimum:
            before = problem.best
            self.strategy.observe(before)
            problem.generation(self.strategy, self.random)
            self.generations += 1
            if row < log.shape[0]:
                log[row, 0] = before
                for operator in range(log.shape[1] - 1):
                    log[row, operator + 1] = problem.uses(operator)
                row += 1
        return self.generations, problem.best
