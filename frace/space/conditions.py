"""Holding a user's expressions against the values that they speak of."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

from frace.errors import InputError
from frace.space.dimension import Dimension
from frace.space.expressions import Expression
from frace.space.operators import MISSING, number, truth
from frace.space.parameters import Choice, Integer, Interval

MOST_TRIED = 20_000  # combinations, for one condition
NOISE = 1e-12  # relative; what adding up a thousand steps may be off by


def denoised(choice: Choice, constants: Iterable[float]) -> Choice:
    """`choice` with 0.15 for 0.15000000000000002, where an expression about it says 0.15."""
    floats = [value for value in choice.values if type(value) is float]
    meant = [signed + 0.0 for constant in constants for signed in (constant, -constant)]
    around_zero = NOISE * max(0, min(-min(floats, default=0), max(floats, default=0)))
    changes = {
        value: constant
        for value in floats
        for constant in meant
        if math.isclose(value, constant, rel_tol=NOISE, abs_tol=around_zero)
        and float(f"{value:.12g}") != value
        and constant not in choice.cells
    }
    return choice.replacing(changes) if changes and len(set(changes.values())) == len(changes) else choice


def refuse_impossible(condition: Expression, dimensions: Mapping[str, Dimension]) -> None:
    """Refuse a condition that is proved never to hold. One that names nothing is switched off on purpose."""
    parents = {name: dimensions[name] for name in condition.names}
    values = _telling_values(condition, parents)
    if not parents or values is None or math.prod(map(len, values)) > MOST_TRIED:
        return
    rows = (dict(zip(parents, row, strict=True)) for row in itertools.product(*values))
    if not any(truth(condition(row)) is True for row in rows):
        facts = "; ".join(f"{name} is {_described(parent)}" for name, parent in parents.items())
        raise InputError(
            f"Its condition {condition.text!r:.200} never holds, since {facts}. "
            "Correct the condition, or leave the parameter out."
        )


def _telling_values(condition: Expression, parents: dict[str, Dimension]) -> list[list[Any]] | None:
    """For each parent, values that between them bring out every result. None if there is no such list."""
    values: dict[str, list[Any]] = {}
    ranges: dict[str, Interval] = {}
    for name, parent in parents.items():
        parameter = parent.parameter
        if parent.computed:
            return None
        if isinstance(parameter, Choice):
            values[name] = list(parameter.values)
        elif parent.count() <= 1000:
            values[name] = parent.every_value()
        else:
            ranges[name] = parameter
    if len(ranges) > 1 or (ranges and condition.computes):
        return None
    for name, interval in ranges.items():
        others = map(number, itertools.chain(*values.values()))
        values[name] = _around(interval, [*condition.constants, *(x for x in others if x is not MISSING)])
    return [values[name] + [MISSING] * bool(parent.condition) for name, parent in parents.items()]


def _around(interval: Interval, marks: list[float]) -> list[float]:
    """The marks within an interval, its ends, and a value between each two of these."""
    low, high = float(interval.low), float(interval.high)
    points = sorted({low, high, *(x for mark in marks for x in (mark, -mark) if low < x < high)})
    points += [(left + right) / 2 for left, right in itertools.pairwise(points)]
    if isinstance(interval, Integer):
        return [whole for point in points for whole in (math.floor(point), math.ceil(point))]
    return points


def _described(parent: Dimension) -> str:
    parameter = parent.parameter
    if isinstance(parameter, Choice):
        return f"one of {list(parameter.values[:20])}"
    steps = f" in steps of {parameter.step}" if parameter.step else ""
    return f"from {parameter.low} to {parameter.high}{steps}"
