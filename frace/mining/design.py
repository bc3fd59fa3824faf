"""Turns parameters of any type into ordered levels, and each level into off or on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.intp]

OFF_WORDS = {"off", "false", "no", "none", "default", "disabled", "0"}
MOST_POOLED_VALUES = 3  # the published method pools 1 and 2 against 0
MOST_NUMERIC_LEVELS = 12
BINS = 5
INACTIVE = -1


@dataclass(frozen=True)
class Parameter:
    """`codes` holds each row's position in the parameter's ordered values, or INACTIVE."""

    name: str
    codes: Codes
    first_on: int  # values from this position onward count as on
    on: str  # the same, in words
    levels: list[str]
    level_of_code: Codes
    binned_values: Sequence[float] = ()  # by code, if the levels are ranges


class Noise(NamedTuple):
    """How uncertain a configuration's cost is, as its repeats show."""

    deviation: float
    freedom: int

    @classmethod
    def of(cls, configurations: Any, blocks: Any, cost: Floats) -> Self | None:
        configuration, block = pd.factorize(configurations)[0], pd.factorize(blocks)[0]
        freedom = len(cost) - configuration.max() - block.max() - 1
        if freedom < 1:
            return None
        scale = np.ptp(cost) or 1.0  # keeps the squares from overflowing
        left = (cost - cost.mean()) / scale
        for group in (configuration, block):
            left = left - (np.bincount(group, left) / np.bincount(group))[group]
        return cls(
            scale * np.sqrt((left**2).sum() / freedom * np.mean(1 / np.bincount(configuration))), freedom
        )


class Experiment(NamedTuple):
    """One cost for each configuration, lower being better. Matrices are configurations × parameters."""

    cost: Floats
    codes: Codes
    on: Flags
    noise: Noise | None = None

    @property
    def active(self) -> Flags:
        return self.codes != INACTIVE

    def only(self, column: int) -> Self:
        return self._replace(codes=self.codes[:, [column]], on=self.on[:, [column]])


def encode(name: str, column: pd.Series, declared: list[Any] | None = None) -> Parameter | None:
    """The parameter in `column`, where a missing value is inactive; None if it takes fewer than two values.

    `declared` gives the order of categories; without it they are sorted.
    """
    codes, found = pd.factorize(column)
    values = found.tolist()
    if len(values) < 2:
        return None
    numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
    order = np.argsort(values) if numeric else _category_order(values, declared or [])
    values = [values[position] for position in order]
    codes = np.where(codes < 0, INACTIVE, np.argsort(order)[codes])
    if numeric:
        return _numeric(name, codes, values)
    labels = list(map(str, values))
    on = f"= {labels[1]}" if len(labels) == 2 else f"≠ {labels[0]}"
    return Parameter(name, codes, 1, f"{name} {on}", labels, np.arange(len(labels)))


def _category_order(values: list[Any], declared: list[Any]) -> NDArray[np.intp]:
    def place(position: int) -> tuple[bool, int, str]:
        value = values[position]
        word = str(value).casefold()
        return word not in OFF_WORDS, declared.index(value) if value in declared else len(declared), word

    return np.array(sorted(range(len(values)), key=place))


def _numeric(name: str, codes: Codes, values: list[float]) -> Parameter:
    counts = np.bincount(codes[codes != INACTIVE])
    below = np.cumsum(counts) - counts
    if len(values) <= MOST_POOLED_VALUES:
        first_on = 1
    else:
        first_on = 1 + int(np.abs(2 * below[1:] - counts.sum()).argmin())
    if len(values) <= MOST_NUMERIC_LEVELS:
        labels = told_apart(values, 6)
        return Parameter(
            name, codes, first_on, f"{name} > {labels[first_on - 1]}", labels, np.arange(len(labels))
        )
    level_of_code = np.unique(below * BINS // counts.sum(), return_inverse=True)[1]
    starts = np.unique(level_of_code, return_index=True)[1]
    last_off, *edges = told_apart([values[each] for each in (first_on - 1, *starts, -1)], 4)
    levels = [f"{low} to {high}" if low != high else low for low, high in pairwise(edges)]
    return Parameter(name, codes, first_on, f"{name} > {last_off}", levels, level_of_code, values)


def told_apart(values: Sequence[float], digits: int) -> list[str]:
    """With at least that many digits, and as many more as keep different numbers different."""
    while True:
        shown = [f"{value:.{digits}g}" if isinstance(value, float) else str(value) for value in values]
        if len(set(shown)) >= len(set(values)) or digits >= 17:
            return shown
        digits += 1


def experiment(
    parameters: list[Parameter], rows: NDArray[np.intp], cost: Floats, noise: Noise | None
) -> Experiment:
    """The experiment on the given rows of the table that `parameters` were encoded from."""
    codes = np.column_stack([parameter.codes[rows] for parameter in parameters])
    return Experiment(cost, codes, codes >= [parameter.first_on for parameter in parameters], noise)
