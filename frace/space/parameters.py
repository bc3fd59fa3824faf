"""The kinds of parameter, and how each lays its values along the unit interval."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np

from frace.errors import InputError, choose
from frace.space import labels
from frace.space.labels import Scalar
from frace.space.operators import equal

MOST_VALUES = 1_000_000
LARGEST_INTEGER = 2**50  # floats hold these exactly, and the halves between them
LARGEST_REAL = 1e290


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


class Choice:
    """One of the listed values. `when` is the condition under which the parameter is active.

    `values` holds scalars only. Anything else is there by its label, which is one of `literals` if it can
    be read back, and otherwise one of `opaque`. `objects` has what the opaque labels stand for, except in a
    parameter that was restored from storage.
    """

    def __init__(self, values: Sequence[Any] | np.ndarray, when: str | None = None) -> None:
        is_list = isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) >= 1
        if not is_list:
            raise InputError(f"Give the values as a list, such as [1, 2] or ['only'], not {values!r:.80}.")
        if not 1 <= len(values[: MOST_VALUES + 1]) <= MOST_VALUES:
            raise InputError(f"List from 1 to {MOST_VALUES:,} values. For a long range, use an Integer.")
        self.values, self.literals, self.objects = labels.labelled(list(values))
        self.opaque = tuple(self.objects)
        self.when = when

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and as_table(other) == as_table(self)

    def __hash__(self) -> int:
        return hash((self.values, self.when))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(values={self.values!r}, when={self.when!r})"

    def replacing(self, changes: Mapping[Any, Scalar]) -> Self:
        changed = copy.copy(self)
        changed.values = tuple(changes.get(value, value) for value in self.values)
        for cached in ("axis", "cells"):
            vars(changed).pop(cached, None)
        return changed

    def checked(self, value: Any) -> Scalar:
        """The one of `values` that a user means by a value, an object or its label."""
        for name, each in self.objects.items():
            if each is value:
                return name
        value = labels.native(value)
        for name in (*self.literals, *self.opaque) if type(value) is not str else ():
            if labels.label(value) == (labels.label(self.real(name)) if name in self.literals else name):
                return name
        if labels.is_scalar(value) and value in self.cells:
            return self.axis[self.cells[value]]
        for each in self.values if labels.is_scalar(value) else ():
            is_close = is_number(value) and type(each) is float and math.isclose(each, value, rel_tol=1e-12)
            if is_close or equal(each, value):  # a command line and a .pcs file spell numbers as text
                return each
        raise InputError(f"{labels.label(value)} is not among its values, {list(self.values[:20])}.")

    def real(self, value: Scalar) -> Any:
        """What one of `values` stands for. A list or dict is made anew, so a target may change it."""
        if not isinstance(value, str):
            return value
        return labels.read_literal(value) if value in self.literals else self.objects.get(value, value)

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
    step: float | None

    def __post_init__(self) -> None:
        if not isinstance(self.log, bool):
            raise InputError(f"log is true or false, not {self.log!r:.80}.")
        for side in ("low", "high"):
            bound = labels.native(getattr(self, side))
            if not isinstance(bound, str):
                bound = self.checked(bound)
                if self.log and bound <= 0:
                    raise InputError(f"A log scale needs bounds above 0, not {bound}.")
            object.__setattr__(self, side, bound)
        if not isinstance(self.low, str) and not isinstance(self.high, str) and self.low > self.high:
            raise InputError(f"The lower bound {self.low} is above the upper bound {self.high}. Swap them.")
        if self.step is not None:
            object.__setattr__(self, "step", self.checked(labels.native(self.step)))
            if self.step <= 0:
                raise InputError(f"A step is above 0, not {self.step}.")
            if self.log:
                raise InputError("Equal steps and a log scale exclude each other. List the values instead.")

    @property
    def stride(self) -> float:
        """The distance between neighbouring values; 0 where they are not counted."""
        return self.step or 0

    @property
    def origin(self) -> float:
        """Where the steps are counted from."""
        return 0 if isinstance(self.low, str) else self.low

    def checked(self, value: Any) -> float:
        """A bound or a value, as this kind of number."""
        raise NotImplementedError

    def inward(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest value between two bounds."""
        raise NotImplementedError

    def rounded(self, values: np.ndarray) -> np.ndarray:
        """The nearest values that the parameter takes."""
        raise NotImplementedError

    def _nearest_step(self, values: np.ndarray) -> np.ndarray:
        return self.origin + np.floor((values - self.origin) / self.stride + 0.5) * self.stride

    def _steps_within(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, last = ((end - self.origin) / self.stride for end in (low, high))
        # Rounding first keeps 0.1 * 30 from counting as more than 3.
        first, last = (np.where(abs(end - np.rint(end)) < 1e-9, np.rint(end), end) for end in (first, last))
        return self.origin + np.ceil(first) * self.stride, self.origin + np.floor(last) * self.stride

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return np.log(values) if self.log else values

    def decode(self, units: np.ndarray, low: np.ndarray, high: np.ndarray) -> list[Scalar]:
        start, stop = low - self.stride / 2, high + self.stride / 2
        values = _geometric(units, start, stop) if self.log else start + units * (stop - start)
        return self.rounded(np.clip(values, low, high)).tolist()

    def encode(self, values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        margin = self.stride / 2  # how far a value's cell reaches on either side
        start, stop = self._scaled(low - margin), self._scaled(high + margin)
        centres = (self._scaled(values - margin) + self._scaled(values + margin)) / 2
        units = (centres - start) / np.where(stop > start, stop - start, 1)
        return np.clip(units, 0, np.nextafter(1, 0))


@dataclass(frozen=True)
class Integer(Interval):
    """A whole number from `low` to `high`, both included, or every `step`th one."""

    low: int | str
    high: int | str
    log: bool = False
    when: str | None = None
    step: int | None = None

    @property
    def stride(self) -> float:
        return self.step or 1

    def checked(self, value: Any) -> int:
        if not is_number(value) or value % 1 or abs(value) > LARGEST_INTEGER:
            raise InputError(
                f"An integer parameter takes whole numbers up to 2^50, not {labels.label(value)}."
            )
        return int(value)

    def inward(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._steps_within(np.maximum(low, -LARGEST_INTEGER), np.minimum(high, LARGEST_INTEGER))

    def rounded(self, values: np.ndarray) -> np.ndarray:
        return (self._nearest_step(values) if self.step else np.floor(values + 0.5)).astype(np.int64)


@dataclass(frozen=True)
class Real(Interval):
    """A number from `low` to `high`, optionally rounded to `digits` decimals or in steps of `step`."""

    low: float | str
    high: float | str
    log: bool = False
    digits: int | None = None
    when: str | None = None
    step: float | None = None

    def __post_init__(self) -> None:
        if self.digits is not None and (type(self.digits) is not int or not 0 <= self.digits <= 15):
            raise InputError(f"digits is a whole number from 0 to 15, not {self.digits!r:.80}.")
        if self.digits is not None and self.step is not None:
            raise InputError("Give digits or step, not both.")
        super().__post_init__()

    def checked(self, value: Any) -> float:
        if not is_number(value) or not abs(value) <= LARGEST_REAL:
            raise InputError(
                f"A real parameter takes numbers up to {LARGEST_REAL}, not {labels.label(value)}."
            )
        if self.digits is not None and round(value, self.digits) != value:
            raise InputError(f"{value} has more than {self.digits} decimals. Round it, or raise digits.")
        return float(value)

    def inward(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.maximum(low, -LARGEST_REAL), np.minimum(high, LARGEST_REAL)
        if self.step:
            low, high = self._steps_within(low, high)
            return self.rounded(low), self.rounded(high)
        if self.digits is None:
            return low, high
        step = 10.0**-self.digits
        least, most = self.rounded(low), self.rounded(high)
        least = np.where(least - low < -1e-9 * step, self.rounded(least + step), least)
        return least, np.where(most - high > 1e-9 * step, self.rounded(most - step), most)

    def rounded(self, values: np.ndarray) -> np.ndarray:
        if self.step:
            decimals = max(-int(Decimal(repr(x)).as_tuple().exponent) for x in (self.step, self.origin, 0))
            return _round(self._nearest_step(values), decimals)
        return values if self.digits is None else _round(values, self.digits)


def _round(values: np.ndarray, decimals: int) -> np.ndarray:
    # Past this size a float has fewer decimals than asked for, and np.round would only add error.
    if decimals <= 15 and (abs(values) < math.ldexp(1, 51) / 10**decimals).all():
        return np.round(values, decimals) + 0.0  # no negative zero
    return np.array([round(value, decimals) + 0.0 for value in values.tolist()])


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
    return Ordinal(given) if all(map(is_number, listed.values)) else listed


def real_pairs(given: Mapping[str, Any]) -> dict[str, tuple[float, float]]:
    """Those given as two reals in a tuple: a range to most people, though a grid can only mean two values."""
    pairs = {name: each for name, each in given.items() if type(each) is tuple and len(each) == 2}
    kinds = {name: {type(labels.native(end)) for end in pair} for name, pair in pairs.items()}
    return {name: pair for name, pair in pairs.items() if kinds[name] in ({float}, {float, int})}


def with_condition(parameter: Parameter, when: str) -> Parameter:
    changed = copy.copy(parameter)
    object.__setattr__(changed, "when", when)
    return changed


def _from_table(table: Mapping[str, Any]) -> Parameter:
    keys = ["type", "values", "low", "high", "log", "digits", "step", "when"]
    given = {choose("key", str(key), keys): value for key, value in table.items()}
    if "type" in given:
        name = choose("type", str(given.pop("type")), KINDS)
    elif "values" in given:
        name = type(as_parameter(given["values"])).__name__.lower()
    else:
        raise InputError('Give its values, or its type ("integer" or "real") with low and high.')
    allowed = _keys(KINDS[name])
    for key in keys:
        if key in given and key not in allowed:
            raise InputError(f"A parameter of type {name} has no {key!r}. It takes: {', '.join(allowed)}.")
        if key in ("values", "low", "high") and key in allowed and key not in given:
            raise InputError(f"A parameter of type {name} needs {key!r}.")
    return KINDS[name](**given)


def _keys(kind: Any) -> list[str]:
    return ["values", "when"] if issubclass(kind, Choice) else [field.name for field in fields(kind)]


def as_table(parameter: Any) -> dict[str, Any]:
    """A parameter as it is stored."""
    table: dict[str, Any] = {"type": type(parameter).__name__.lower()}
    for key in (*_keys(type(parameter)), "literals", "opaque"):
        value = getattr(parameter, key, None)
        if value is not None and value is not False and value != ():
            table[key] = list(value) if isinstance(value, tuple) else value
    return table


def from_stored(stored: Mapping[str, Any]) -> Parameter:
    table = {key: value for key, value in stored.items() if key not in ("name", "literals", "opaque")}
    parameter = _from_table(table)
    if isinstance(parameter, Choice):
        parameter.literals, parameter.opaque = (tuple(stored.get(key, ())) for key in ("literals", "opaque"))
    return parameter
