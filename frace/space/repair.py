"""Moving points out of what linear rules forbid.

One draw in 40 million has eleven numbers in order, so drawing again is no way to satisfy such rules. A point
is mirrored in each plane that it lies behind, until there is none (Motzkin and Schoenberg, 1954). For
`a > b` that swaps the two, which keeps an even spread even, and a point near a plane stays near it.
"""

from typing import NamedTuple

import numpy as np

from frace.space.dimension import Columns, Dimension
from frace.space.expressions import Expression
from frace.space.inequalities import Inequality
from frace.space.operators import MISSING, number
from frace.space.parameters import Interval

MOST_SWEEPS = 100
SLACK = 1e-9  # as a share of the ranges


class _Plane(NamedTuple):
    """Forbids normal · x + offset > 0, with x scaled to the unit cube and a normal of length 1."""

    axes: np.ndarray
    normal: np.ndarray
    offset: float
    clearance: float  # for whole steps that may not lie on the plane: how far off they must be

    def beyond(self, scaled: np.ndarray) -> np.ndarray:
        return (scaled[self.axes] * self.normal[:, None]).sum(axis=0) + self.offset


class Mirrors:
    def __init__(self, dimensions: dict[str, Dimension], rules: list[Expression]) -> None:
        ruled = {name for rule in rules if rule.sufficient for name in rule.names}
        self._intervals = {
            name: each.parameter
            for name, each in dimensions.items()
            if name in ruled and isinstance(each.parameter, Interval) and not each.computed
        }
        self._columns = [place for place, name in enumerate(dimensions) if name in self._intervals]
        ends = np.array([dimensions[name].limits({}, 1)[:2] for name in self._intervals]).reshape(-1, 2)
        self._lows, self._highs = ends.T
        self._strides = np.array([each.stride for each in self._intervals.values()], dtype=float)
        self._starts = self._lows - self._strides / 2
        self._widths = np.maximum(self._highs - self._lows + self._strides, np.finfo(float).tiny)
        planes = (self._plane(rule, each) for rule in rules for each in rule.sufficient)
        self._planes = [plane for plane in planes if plane is not None]

    def _plane(self, rule: Expression, inequality: Inequality) -> _Plane | None:
        """Found by evaluating the inequality, and None unless that shows it to be linear."""
        names = [name for name in self._intervals if name in rule.names]
        axes = np.array([place for place, name in enumerate(self._intervals) if name in names], dtype=int)

        def excess(scaled: np.ndarray) -> float:
            point = dict(zip(names, (self._starts[axes] + scaled * self._widths[axes]).tolist(), strict=True))
            values = [point.get(name, MISSING) for name in rule.names]
            greater, lesser = number(inequality.greater(values)), number(inequality.lesser(values))
            return np.nan if MISSING in (greater, lesser) else greater - lesser

        offset = excess(np.zeros(len(axes)))
        slopes = np.array([excess(corner) - offset for corner in np.eye(len(axes))])
        length = np.hypot.reduce(slopes, initial=0)
        probes = np.random.RandomState(0).random_sample((8, len(axes)))
        if not 0 < length < np.inf or not all(
            abs(excess(probe) - offset - probe @ slopes) < SLACK * length for probe in probes
        ):
            return None
        axes, normal = axes[slopes != 0], slopes[slopes != 0] / length
        clearance = (abs(normal) * self._strides[axes] / self._widths[axes]).sum() / 2
        return _Plane(axes, normal, offset / length, clearance if inequality.or_equal else 0.0)

    def repaired(self, points: np.ndarray, columns: Columns) -> np.ndarray | None:
        """`points`, which decode to `columns`, with the forbidden ones moved. None if there are none."""
        if not self._planes:
            return None
        values = [[np.nan if each is MISSING else each for each in columns[name]] for name in self._intervals]
        scaled = (np.array(values, dtype=float) - self._starts[:, None]) / self._widths[:, None]
        behind = [plane.beyond(scaled) > (-SLACK if plane.clearance else SLACK) for plane in self._planes]
        rows = np.flatnonzero(np.any(behind, axis=0))
        if not len(rows):
            return None
        moved = self._starts[:, None] + self._mirrored(scaled[:, rows]) * self._widths[:, None]
        points = points.copy()
        for axis, interval in enumerate(self._intervals.values()):
            low, high, column = self._lows[axis], self._highs[axis], self._columns[axis]
            active = ~np.isnan(moved[axis])
            nearest = interval.rounded(np.clip(moved[axis, active], low, high))
            points[rows[active], column] = interval.encode(nearest, low, high)
        return points

    def _mirrored(self, scaled: np.ndarray) -> np.ndarray:
        for _ in range(MOST_SWEEPS):
            settled = True
            for plane in self._planes:
                beyond = plane.beyond(scaled) + plane.clearance
                if (behind := beyond > SLACK).any():
                    scaled[plane.axes] -= 2 * plane.normal[:, None] * np.where(behind, beyond, 0)
                    settled = False
            if settled:
                break
            outside = (scaled < 0) | (scaled > 1)
            scaled[outside] = 1 - abs(1 - scaled[outside] % 2)  # the cube's faces are mirrors too
        return scaled
