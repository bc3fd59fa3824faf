"""Hints on speed, for the compiler. None of them changes a result.

A step of the EA takes about as long as one mispredicted branch, or one wait for the step before it.
"""

from collections.abc import Callable
from typing import TypeVar

Method = TypeVar("Method", bound=Callable[..., object])


def rarely(condition: bool) -> bool:
    """A condition that is mostly false: the processor should run ahead without waiting for it."""
    return condition


def pick(condition: bool, chosen: int, otherwise: int) -> int:
    """A choice that the processor could not predict, and so should not be a branch."""
    return chosen if condition else otherwise


def foreseen(value: int) -> int:
    """Keeps the branch that leads here a branch, so that the processor learns its pattern and runs ahead."""
    return value


def out_of_line(method: Method) -> Method:
    """Marks a method that is seldom called, and so need not be inlined."""
    method.out_of_line = True  # type: ignore[attr-defined]
    return method
