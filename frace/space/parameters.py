"""The kinds of parameter, and how each lays its values along the unit interval."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from frace.errors import InputError, choose

MOST_VALUES = 1_000_000
LARGEST_INTEGER = 2**50  # floats hold these exactly, and the halves between them
LARGEST_REAL = 1e290

Scalar = str | int | float | bool | None


def scalar(value: Any) -> Scalar:
    """`value` as JSON would give it back."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    is_number = type(value) in (int, float, bool) and abs(value) <= 1e308
    if is_number or value is None or type(value) is str:
        return value
    shown = "So large a number" if type(value) is int else f"{value!r:.80}"
    raise InputError(
        f"{shown} cannot be stored as a parameter's value. Use text, finite numbers, True, False or None, "
        "and let the target look up anything else by name."
    )


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


@dataclass(frozen=True, init=False)
class Choice:
    """One of the listed values. `when` is the condition under which the parameter is active."""

    values: tuple[Scalar, ...]
    when: str | None = None

    def __init__(self, values: Sequence[Any] | np.ndarray, when: str | None = None) -> None:
        is_list = isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) == 1
        if not is_list:
            raise InputError(f"Give the values as a list, such as [1, 2] or ['only'], not {values!r:.80}.")
        if not 1 <= len(values[: MOST_VALUES + 1]) <= MOST_VALUES:
            raise InputError(f"List from 1 to {MOST_VALUES:,} values. For a long range, use an Integer.")
        object.__setattr__(self, "values", tuple(map(scalar, values)))
        object.__setattr__(self, "when", when)
        if len(set(self.values)) < len(self.values):
            repeated = Counter(self.values).most_common(1)[0][0]
            raise InputError(f"The value {repeated!r} is listed twice (1, 1.0 and True count as one).")

    @cached_property
    def axis(self) -> tuple[Scalar, ...]:
        """The values in their order along the unit interval."""
        return self.values

    @cached_property
    def cells(self) -> dict[Scalar, int]:
        return {value: cell for cell, value in enumerate(self.axis)}

    def decode(self, units: np.ndarray) -> list[Scalar]:
        cells = np.clip(units * len(self.axis), 0, len(self.axis) - 1).astype(int)
        return np.array(self.axis, dtype=object)[cells].tolist()

    def encode(self, values: list[Any]) -> np.ndarray:
        return (np.array([self.cells.get(value, np.nan) for value in values]) + 0.5) / len(self.axis)


class Categorical(Choice):
    """One of several values that have no order."""


class Ordinal(Choice):
    """One of several values whose neighbours behave alike: numbers by size, anything else as listed."""

    @cached_property
    def axis(self) -> tuple[Scalar, ...]:
        values: tuple[Any, ...] = self.values
        return tuple(sorted(values)) if all(map(is_number, values)) else values


def _geometric(units: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """start * (stop / start) ** units, a binary digit at a time.

    A race must replay on any machine. Square roots are the same everywhere; np.exp and np.log are not.
    """
    values, root, rest = start, np.sqrt(stop) / np.sqrt(start), np.clip(units, 0, 1)
    for _ in range(50):
        rest, digit = np.modf(2 * rest)
        values, root = np.where(digit, values * root, values), np.sqrt(root)
    return np.where(units < 1, values, stop)


class Interval:
    """A number between inclusive bounds, each a number or an expression over other parameters."""

    low: float | str
    high: float | str
    log: bool
    when: str | None
    margin = 0.0  # how far the end values' cells reach past the bounds

    def __post_init__(self) -> None:
        if not isinstance(self.log, bool):
            raise InputError(f"log is true or false, not {self.log!r:.80}.")
        for side in ("low", "high"):
            bound = scalar(getattr(self, side))
            if not isinstance(bound, str):
                bound = self.checked(bound)
                if self.log and bound <= 0:
                    raise InputError(f"A log scale needs bounds above 0, not {bound}.")
            object.__setattr__(self, side, bound)
        if not isinstance(self.low, str) and not isinstance(self.high, str) and self.low > self.high:
            raise InputError(f"The lower bound {self.low} is above the upper bound {self.high}. Swap them.")

    def checked(self, value: Any) -> float:
        """A bound or a value, as this kind of number."""
        raise NotImplementedError

    def inward(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest value between computed bounds."""
        raise NotImplementedError

    def rounded(self, values: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return np.log(values) if self.log else values

    def decode(self, units: np.ndarray, low: np.ndarray, high: np.ndarray) -> list[Scalar]:
        start, stop = low - self.margin, high + self.margin
        values = _geometric(units, start, stop) if self.log else start + units * (stop - start)
        return self.rounded(np.clip(values, low, high)).tolist()

    def encode(self, values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        start, stop = self._scaled(low - self.margin), self._scaled(high + self.margin)
        centres = (self._scaled(values - self.margin) + self._scaled(values + self.margin)) / 2
        units = (centres - start) / np.where(stop > start, stop - start, 1)
        return np.clip(units, 0, np.nextafter(1, 0))


@dataclass(frozen=True)
class Integer(Interval):
    """A whole number from `low` to `high`, both included."""

    low: int | str
    high: int | str
    log: bool = False
    when: str | None = None
    margin = 0.5

    def checked(self, value: Any) -> int:
        if not is_number(value) or value % 1 or abs(value) > LARGEST_INTEGER:
            raise InputError(f"An integer parameter takes whole numbers up to 2^50, not {value!r:.80}.")
        return int(value)

    def inward(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Rounding first keeps 0.1 * 30 from counting as more than 3.
        low, high = (np.where(abs(end - np.rint(end)) < 1e-9, np.rint(end), end) for end in (low, high))
        return np.maximum(np.ceil(low), -LARGEST_INTEGER), np.minimum(np.floor(high), LARGEST_INTEGER)

    def rounded(self, values: np.ndarray) -> np.ndarray:
        return np.floor(values + 0.5).astype(np.int64)


@dataclass(frozen=True)
class Real(Interval):
    """A number from `low` to `high`, rounded to `digits` decimals if that is given."""

    low: float | str
    high: float | str
    log: bool = False
    digits: int | None = None
    when: str | None = None

    def __post_init__(self) -> None:
        if self.digits is not None and (type(self.digits) is not int or not 0 <= self.digits <= 15):
            raise InputError(f"digits is a whole number from 0 to 15, not {self.digits!r:.80}.")
        super().__post_init__()

    def checked(self, value: Any) -> float:
        if not is_number(value) or abs(value) > LARGEST_REAL:
            raise InputError(f"A real parameter takes numbers up to {LARGEST_REAL}, not {value!r:.80}.")
        if self.digits is not None and round(value, self.digits) != value:
            raise InputError(f"{value} has more than {self.digits} decimals. Round it, or raise digits.")
        return float(value)

    def inward(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.maximum(low, -LARGEST_REAL), np.minimum(high, LARGEST_REAL)
        if self.digits is None:
            return low, high
        step = 10.0**-self.digits
        least, most = self.rounded(low), self.rounded(high)
        least = np.where(least - low < -1e-9 * step, self.rounded(least + step), least)
        return least, np.where(most - high > 1e-9 * step, self.rounded(most - step), most)

    def rounded(self, values: np.ndarray) -> np.ndarray:
        if self.digits is None:
            return values
        # Past this size a float has fewer decimals than asked for, and np.round would only add error.
        has_decimals = abs(values) < math.ldexp(1, 51) / 10**self.digits
        if has_decimals.all():
            return np.round(values, self.digits) + 0.0  # no negative zero
        return np.array([round(value, self.digits) + 0.0 for value in values.tolist()])


Parameter = Categorical | Ordinal | Integer | Real
KINDS: dict[str, type[Parameter]] = {
    "categorical": Categorical,
    "ordinal": Ordinal,
    "integer": Integer,
    "real": Real,
}


def as_parameter(given: Any) -> Parameter:
    """A parameter, a plain list of values, or a table such as {"type": "real", "low": 0, "high": 1}."""
    if isinstance(given, Parameter):
        return given
    if isinstance(given, Mapping):
        return _from_table(given)
    listed = Categorical(given)
    return Ordinal(listed.values) if all(map(is_number, listed.values)) else listed


def _from_table(table: Mapping[str, Any]) -> Parameter:
    keys = ["type", "values", "low", "high", "log", "digits", "when"]
    given = {choose("key", str(key), keys): value for key, value in table.items()}
    if "type" in given:
        name = choose("type", str(given.pop("type")), KINDS)
    elif "values" in given:
        name = type(as_parameter(given["values"])).__name__.lower()
    else:
        raise InputError('Give its values, or its type ("integer" or "real") with low and high.')
    allowed = [field.name for field in fields(KINDS[name])]
    for key in keys:
        if key in given and key not in allowed:
            raise InputError(f"A parameter of type {name} has no {key!r}. It takes: {', '.join(allowed)}.")
        if key in ("values", "low", "high") and key in allowed and key not in given:
            raise InputError(f"A parameter of type {name} needs {key!r}.")
    return KINDS[name](**given)


def as_table(parameter: Parameter) -> dict[str, Any]:
    table: dict[str, Any] = {"type": type(parameter).__name__.lower()}
    for field in fields(parameter):
        value = getattr(parameter, field.name)
        if value is not None and value is not False:
            table[field.name] = list(value) if isinstance(value, tuple) else value
    return table
