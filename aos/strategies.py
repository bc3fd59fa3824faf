"""What an EA asks for its next operator: a rule with a credit scheme, or a baseline that never learns."""

from typing import Any

import numpy as np

from aos.credit import Credit
from aos.randomness import Random
from aos.rules import Rule


class Strategy:
    def observe(self, best: Any) -> None:
        """Hear the best score at the start of a generation."""

    def select(self, random: Random) -> int:
        raise NotImplementedError

    def update(self, operator: int, gain: float, random: Random) -> None:
        """Hear what an application of the operator gained: zero or more."""


class Adaptive(Strategy):
    def __init__(self, rule: Rule, credit: Credit) -> None:
        self.rule = rule
        self.credit = credit

    def select(self, random: Random) -> int:
        return self.rule.select(random)

    def update(self, operator: int, gain: float, random: Random) -> None:
        self.rule.update(operator, self.credit.reward(operator, gain), random)


class Uniform(Strategy):
    """A uniform choice among `count` operators from `first` on: all for `naive`, one for `fixed`."""

    def __init__(self, first: int, count: int) -> None:
        self.first = first
        self.count = count

    def select(self, random: Random) -> int:
        return self.first + random.below(self.count)


class Scheduled(Strategy):
    """The operator that a table names for the parent's score."""

    def __init__(self, table: np.ndarray) -> None:
        self.current = 0
        self.table = table

    def observe(self, best: int) -> None:
        self.current = int(self.table[best])

    def select(self, random: Random) -> int:
        return self.current
