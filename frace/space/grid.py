"""Every candidate of a discrete space, built one parameter at a time so that conditions prune early."""

import math
from collections.abc import Iterable

import numpy as np

from frace.errors import InputError
from frace.space.dimension import Columns, Dimension, holds
from frace.space.expressions import Expression
from frace.space.operators import MISSING
from frace.space.parameters import Choice

MOST_CANDIDATES = 1_000_000
MOST_CELLS = 30_000_000  # candidates times parameters
_USE_TUNE = "Give a budget (--budget N, or frace.tune in Python), and candidates are sampled instead."


def enumerate_grid(dimensions: dict[str, Dimension], forbidden: list[Expression]) -> tuple[Columns, int]:
    """The grid's columns and its length. Each of `dimensions` comes after those that it needs."""
    for name, dimension in dimensions.items():
        if not isinstance(dimension.parameter, Choice) and not dimension.parameter.stride:
            raise InputError(f"{name!r} is a real parameter, so there is no grid to race. {_USE_TUNE}")
    limit = min(MOST_CANDIDATES, MOST_CELLS // max(len(dimensions), 1))
    ruled = {name for rule in forbidden for name in rule.names}
    free = [d for name, d in dimensions.items() if not (d.condition or d.computed or name in ruled)]
    _refuse_above(limit, math.prod(map(Dimension.count, free)))

    arrays: dict[str, np.ndarray] = {}
    rows = 0 if any(holds(rule, {}, 1)[0] for rule in forbidden if not rule.names) else 1
    for name, dimension in dimensions.items():
        parents, values = _branch(dimension, _lists(arrays, dimension.needs), rows, limit)
        if len(parents) != rows or dimension.computed:
            arrays = {other: array[parents] for other, array in arrays.items()}
        arrays[name], rows = values, len(parents)
        for rule in forbidden:
            if name in rule.names and all(needed in arrays for needed in rule.names):
                allowed = ~holds(rule, _lists(arrays, rule.names), rows)
                arrays, rows = {other: array[allowed] for other, array in arrays.items()}, int(allowed.sum())
    return _lists(arrays, list(arrays)), rows


def _lists(arrays: dict[str, np.ndarray], names: Iterable[str]) -> Columns:
    return {name: arrays[name].tolist() for name in names}


def _refuse_above(limit: int, candidates: float) -> None:
    if candidates > limit:
        raise InputError(f"The grid has more than {limit:,} candidates, too many to race. {_USE_TUNE}")


def _branch(dimension: Dimension, columns: Columns, rows: int, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Give each row every value of one more parameter. Returns each new row's old row, and its value."""
    parameter = dimension.parameter
    active = dimension.active(columns, rows)
    if isinstance(parameter, Choice):
        counts = np.where(active, len(parameter.values), 1.0)
    else:
        low, high, empty = dimension.limits(columns, rows)
        counts = np.where(active, np.where(empty, 0, np.rint((high - low) / parameter.stride) + 1), 1)
    _refuse_above(limit, counts.sum())
    counts = counts.astype(int)
    parents = np.repeat(np.arange(rows), counts)
    steps = np.arange(len(parents)) - (np.cumsum(counts) - counts)[parents]
    if isinstance(parameter, Choice):
        values = np.array(parameter.values, dtype=object)[steps]
    else:
        values = parameter.rounded(low[parents] + steps * parameter.stride).astype(object)
    values[~active[parents]] = MISSING
    return parents, values


def product_order(dimensions: dict[str, Dimension], columns: Columns) -> list[int]:
    """The rows, sorted so that the last of `dimensions` changes fastest. Inactive comes before any value."""
    keys: list[list[float]] = []
    for name, dimension in dimensions.items():
        if isinstance(dimension.parameter, Choice):
            places = {value: place for place, value in enumerate(dimension.parameter.values)}
            keys.append([places.get(value, -1) for value in columns[name]])
        else:
            keys.append([-math.inf if value is MISSING else value for value in columns[name]])
    return np.lexsort(keys[::-1]).tolist()
