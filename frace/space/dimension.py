"""A parameter within its space: where it is active and what its bounds are, for many candidates at once."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from frace.errors import InputError
from frace.space.expressions import Expression
from frace.space.labels import native
from frace.space.operators import MISSING, number, truth
from frace.space.parameters import Categorical, Choice, Parameter

Columns = dict[str, list[Any]]  # a list of values for each parameter, MISSING where it is inactive


def holds(expression: Expression, columns: Columns, rows: int) -> np.ndarray:
    return np.array(expression.over(columns, rows, lambda result: truth(result) is True), dtype=bool)


def _as_float(result: Any) -> float:
    result = number(result)
    return np.nan if result is MISSING else float(result)


class Dimension:
    def __init__(self, parameter: Parameter, known: Collection[str]) -> None:
        self.parameter = parameter
        self.condition = None if parameter.when is None else Expression(parameter.when, known)
        bounds = () if isinstance(parameter, Choice) else (parameter.low, parameter.high)
        self.bounds = [Expression(bound, known) if isinstance(bound, str) else bound for bound in bounds]
        self.computed = [bound for bound in self.bounds if isinstance(bound, Expression)]
        self.bounded_by = [name for bound in self.computed for name in bound.names]
        self.needs = [*self.bounded_by, *(self.condition.names if self.condition else ())]

    def count(self) -> float:
        """How many values the parameter has, whatever the others are."""
        if isinstance(self.parameter, Choice):
            return len(self.parameter.values)
        if self.computed or not self.parameter.stride:
            return math.inf
        low, high, _ = self.limits({}, 1)
        return round((high[0] - low[0]) / self.parameter.stride) + 1

    def every_value(self) -> list[Any]:
        """The values of a parameter whose count is finite."""
        count = int(self.count())
        return self._at((np.arange(count) + 0.5) / count, {})[0]

    def typical(self, row: Columns) -> Any:
        """The value for a user who gave none: the first of a categorical's, otherwise the middle one."""
        if isinstance(self.parameter, Categorical):
            return self.parameter.values[0]
        value = self._at(np.array([0.5]), row)[0][0]
        if isinstance(self.parameter, Choice) or self.parameter.stride:
            return value
        low, high, _ = self.limits(row, 1)
        tidy = float(f"{value:.4g}")  # 0.01 is the middle of a log scale, and 0.010000000000000004 is noise
        return tidy if low[0] < tidy < high[0] else value

    def active(self, columns: Columns, rows: int) -> np.ndarray:
        """Where the condition holds, and all that the bounds depend on is active too."""
        active = holds(self.condition, columns, rows) if self.condition else np.ones(rows, dtype=bool)
        for name in self.bounded_by:
            active &= np.array([value is not MISSING for value in columns[name]], dtype=bool)
        return active

    def limits(self, columns: Columns, rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's least and greatest value, and whether there is none (then both read 1)."""
        assert not isinstance(self.parameter, Choice)
        low, high = (
            np.array(bound.over(columns, rows, _as_float))
            if isinstance(bound, Expression)
            else np.full(rows, float(bound))
            for bound in self.bounds
        )
        if not self.computed and not self.parameter.step:
            return low, high, np.zeros(rows, dtype=bool)
        finite = np.isfinite(low) & np.isfinite(high)
        with np.errstate(all="ignore"):
            low, high = self.parameter.inward(low, high)
        empty = ~finite | (low > high) | (self.parameter.log & (low <= 0))
        return np.where(empty, 1, low), np.where(empty, 1, high), empty

    def _at(self, units: np.ndarray, columns: Columns) -> tuple[list[Any], np.ndarray]:
        if isinstance(self.parameter, Choice):
            return self.parameter.decode(units), np.zeros(len(units), dtype=bool)
        low, high, empty = self.limits(columns, len(units))
        return self.parameter.decode(units, low, high), empty

    def decode(self, units: np.ndarray, columns: Columns) -> tuple[list[Any], np.ndarray]:
        """The values at `units`, and the rows in which the bounds leave none."""
        values, empty = self._at(units, columns)
        active = self.active(columns, len(units))
        if not active.all():
            values = [value if on else MISSING for value, on in zip(values, active.tolist(), strict=True)]
        return values, empty & active

    def encode(self, values: list[Any], columns: Columns) -> np.ndarray:
        if isinstance(self.parameter, Choice):
            return self.parameter.encode(values)
        low, high, _ = self.limits(columns, len(values))
        numbers = np.array([np.nan if value is MISSING else value for value in values], dtype=float)
        return self.parameter.encode(numbers, low, high)

    def checked(self, value: Any, row: Columns) -> Any:
        """A value that a user gave (MISSING if none), as the space spells it."""
        parameter = self.parameter
        if (self.condition or self.computed) and not self.active(row, 1)[0]:
            return MISSING
        if value is MISSING:
            if isinstance(parameter, Choice) and len(parameter.values) == 1:
                return parameter.values[0]
            raise InputError("It is active, so it needs a value.")
        if isinstance(parameter, Choice):
            return parameter.checked(value)
        is_spelled = isinstance(value, str) and number(value) is not MISSING  # as on a command line
        value = parameter.checked(number(value) if is_spelled else native(value))
        if parameter.step:
            nearest = parameter.rounded(np.array([value], dtype=float)).item()
            if abs(nearest - value) > 1e-9 * parameter.step:
                raise InputError(
                    f"{value} is not on its steps of {parameter.step}. The nearest is {nearest}."
                )
            value = nearest
        low, high, empty = self.limits(row, 1)
        if empty[0] or not low[0] <= value <= high[0]:
            raise InputError(f"{value} is not between {parameter.low} and {parameter.high}.")
        return value
