"""A parameter within its space: where it is active and what its bounds are, for many candidates at once."""

from collections.abc import Collection
from typing import Any

import numpy as np

from frace.errors import InputError
from frace.space.expressions import Expression
from frace.space.operators import MISSING, number, truth
from frace.space.parameters import Choice, Parameter, scalar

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
        if not self.computed:
            return low, high, np.zeros(rows, dtype=bool)
        finite = np.isfinite(low) & np.isfinite(high)
        with np.errstate(all="ignore"):
            low, high = self.parameter.inward(low, high)
        empty = ~finite | (low > high) | (self.parameter.log & (low <= 0))
        return np.where(empty, 1, low), np.where(empty, 1, high), empty

    def decode(self, units: np.ndarray, columns: Columns) -> tuple[list[Any], np.ndarray]:
        """The values at `units`, and the rows in which the bounds leave none."""
        rows = len(units)
        if isinstance(self.parameter, Choice):
            values, empty = self.parameter.decode(units), np.zeros(rows, dtype=bool)
        else:
            low, high, empty = self.limits(columns, rows)
            values = self.parameter.decode(units, low, high)
        active = self.active(columns, rows)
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
        value = scalar(value)
        if isinstance(parameter, Choice):
            if value not in parameter.cells:
                raise InputError(f"{value!r} is not among its values, {list(parameter.values[:20])}.")
            return parameter.axis[parameter.cells[value]]
        value = parameter.checked(value)
        low, high, empty = self.limits(row, 1)
        if empty[0] or not low[0] <= value <= high[0]:
            raise InputError(f"{value} is not between {parameter.low} and {parameter.high}.")
        return value
