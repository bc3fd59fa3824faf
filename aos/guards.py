"""Checks on what a user's part hands to the others, which would index memory with it unchecked.

`aos.compiler.own.checks` gives the functions here their machine code.
"""

import math
import numbers
from typing import Any

import numpy as np

from aos.credit import Credit
from aos.errors import CodeError, at_line
from aos.evolution import Evolution
from aos.randomness import Random
from aos.rules import Rule
from aos.strategies import Strategy


def _fault(method: Any, reason: str) -> CodeError:
    owner, code = type(method.__self__).__name__, method.__code__
    return at_line(code.co_filename, code.co_firstlineno, f"{owner}.{method.__name__} {reason}")


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | np.bool_) and math.isfinite(value)


def as_operator(value: Any, operators: int, rule: Rule | None = None) -> int:
    """`rule` has chosen the value. Without it, a problem has."""
    if _is_number(value) and value == int(value) and 0 <= value < operators:
        return int(value)
    reason = f"{value}, but the operators are numbered 0 to {operators - 1}."
    if rule is None:
        raise IndexError(f"The operator is {reason}")
    raise _fault(rule.select, f"returned {reason}")


def as_amount(value: Any, credit: Credit | None = None) -> float:
    """The reward of a `credit` scheme. Without one, a problem's gain."""
    if _is_number(value):
        return float(value)
    reason = f"{value}, which is not a finite number."
    if credit is None:
        raise ValueError(f"The gain is {reason}")
    raise _fault(credit.reward, f"returned {reason}")


def check_start(best: float, optimum: float, problem: Any) -> None:
    """A problem that is written to minimise would otherwise count as solved at once."""
    if not best <= optimum:
        raise _fault(
            problem.start,
            f"set best to {best}, above the optimum of {optimum}. Higher is better, so negate a cost.",
        )


class GuardedRule(Rule):
    def __init__(self, rule: Rule, operators: int) -> None:
        self.operators = operators
        self.rule = rule

    def select(self, random: Random) -> int:
        return as_operator(self.rule.select(random), self.operators, self.rule)

    def update(self, operator: int, reward: float, random: Random) -> None:
        self.rule.update(operator, reward, random)


class GuardedCredit(Credit):
    def __init__(self, credit: Credit) -> None:
        self.credit = credit

    def reward(self, operator: int, gain: float) -> float:
        return as_amount(self.credit.reward(operator, gain), self.credit)


class GuardedStrategy(Strategy):
    """What a user's problem is handed. It counts the applications, and takes a loss as no gain."""

    def __init__(self, strategy: Strategy, operators: int) -> None:
        self.uses = [0] * operators
        self.strategy = strategy

    def select(self, random: Random) -> int:
        return self.strategy.select(random)

    def update(self, operator: int, gain: float, random: Random) -> None:
        applied, amount = as_operator(operator, len(self.uses), None), as_amount(gain, None)
        self.uses[applied] += 1
        self.strategy.update(applied, amount if amount > 0 else 0.0, random)


class GuardedEvolution(Evolution):
    strategy: GuardedStrategy

    def __init__(self, problem: Any, strategy: Strategy, seed: int) -> None:
        if not isinstance(getattr(problem, "optimum", None), numbers.Real):
            raise CodeError(
                f"{type(problem).__name__} has no optimum. Set self.optimum, the score that ends a run, "
                "in its constructor."
            )
        super().__init__(problem, GuardedStrategy(strategy, len(problem.OPERATORS)), seed)

    def start(self) -> None:
        self.problem.start(self.random)
        check_start(self.problem.best, self.problem.optimum, self.problem)

    def uses(self, operator: int) -> int:
        return self.strategy.uses[operator]
