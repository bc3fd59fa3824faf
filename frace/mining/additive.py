"""The cost as a sum of one effect for each parameter's level, and what that sum leaves to pairs.

Testing against what the sum leaves over, rather than against all variation, finds small effects beside
large ones.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from frace.mining.design import Experiment, Floats, Parameter

ENOUGH_FREEDOM = 10  # with less, the noise is taken from repeats where there are any
LEAST_VARIANCE = 1e-14  # of costs with a range of 1: below it lies rounding
MISPLACED = 0.01  # of the variance, which is no evidence if a search chose the configurations
ROWS_AT_A_TIME = 10_000


class Contrasts(NamedTuple):
    """Matrices over the parameters, with each pair's strongest contrast between levels."""

    contrast: Floats
    p: Floats  # for any departure from the sum, over all the pair's levels
    level: NDArray[np.intp]  # that of the row's parameter, or -1


class Additive:
    """A search ties parameters to each other, and tries some levels once or twice.

    So if `steered`, effects are drawn toward 0, and a small one may belong to another parameter.
    """

    def __init__(self, experiment: Experiment, parameters: list[Parameter], *, steered: bool) -> None:
        self._experiment, sizes = experiment, np.array([len(each.levels) for each in parameters])
        self._starts, self._owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
        levels = [
            each.level_of_code[codes] for each, codes in zip(parameters, experiment.codes.T, strict=True)
        ]
        # All parameters' levels are numbered in one row, and the number after the last stands for inactive.
        self._levels = np.where(experiment.active, np.column_stack(levels) + self._starts, sizes.sum())
        self._scale = float(np.ptp(experiment.cost)) or 1.0
        cost = (experiment.cost - experiment.cost.mean()) / self._scale
        self._misplaced = steered * MISPLACED * np.sum(cost**2)
        self._counts = self._cell_sums(np.ones(len(cost)))
        counts = self._counts.diagonal()
        shares = counts / np.maximum(np.bincount(self._owner, counts), 1)[self._owner]
        # Effects average 0 where their parameter is active, so that a child takes nothing from its parent.
        centring = np.eye(len(counts)) - (self._owner[:, None] == self._owner) * shares
        gram = centring.T @ self._counts @ centring
        self._inverse = np.linalg.inv(gram + (steered + 1e-10 * len(cost)) * np.eye(len(gram)))
        sums = np.bincount(self._levels.ravel(), np.repeat(cost, len(sizes)), len(counts) + 1)[:-1]
        self._weights = self._inverse @ (centring.T @ sums)
        self._effects = np.append(centring @ self._weights, 0)[self._levels]
        self._residuals = cost - self._effects.sum(axis=1)
        self._freedom = len(cost) - 1 - round((gram * self._inverse).sum())

    @cached_property
    def own_costs(self) -> Floats:
        """Configurations × parameters: the cost, without the effects of the other parameters."""
        return self._experiment.cost.mean() + self._scale * (self._effects + self._residuals[:, None])

    def level_p(self) -> Floats:
        """For each parameter, the F test that its levels are alike, given the other parameters."""
        gained = np.zeros(len(self._starts))
        for position in range(len(gained)):
            own = self._owner == position
            gained[position] = self._weights[own] @ np.linalg.solve(
                self._inverse[own][:, own], self._weights[own]
            )
        freedom = np.bincount(self._owner, self._counts.diagonal() > 0).astype(float) - 1
        return self._test(gained, freedom, np.sum(self._residuals**2), self._freedom)

    def contrasts(self) -> Contrasts:
        counts, sums = self._margins(self._counts), self._margins(self._cell_sums(self._residuals))
        signs = np.array([1, -1, -1, 1])[:, None, None]
        # Each cell of a pair's table carries its share of its row's, its column's and the table's terms.
        shares = counts[0] / np.maximum(counts, 1)
        gained = self._by_pair(np.add, (signs * shares * sums**2 / np.maximum(counts, 1)).sum(axis=0)).clip(0)
        freedom = self._by_pair(np.add, (signs * shares).sum(axis=0)).round()
        np.fill_diagonal(freedom, 0)
        p = self._test(gained, freedom, np.sum(self._residuals**2) - gained, self._freedom - freedom)
        contrast, level = self._strongest(_quarters(counts), _quarters(sums))
        return Contrasts(self._scale * contrast, np.fmax(p, p.T), level)

    def _strongest(self, counts: Floats, sums: Floats) -> tuple[Floats, NDArray[np.intp]]:
        with np.errstate(divide="ignore", invalid="ignore"):
            means = sums / counts
            contrasts = means[0] - means[1] - means[2] + means[3]
            strength = np.where(counts.all(axis=0), np.abs(contrasts) / np.sqrt((1 / counts).sum(axis=0)), -1)
        off = self._starts[np.bincount(self._owner) == 2]  # of two levels, one says all: the one that is on
        strength[off], strength[:, off] = -1, -1
        strongest = self._by_pair(np.maximum, strength)[np.ix_(self._owner, self._owner)]
        cells = np.nonzero((strength == strongest) & (strength >= 0) & (self._owner[:, None] < self._owner))
        contrast, level = np.full((len(self._starts),) * 2, np.nan), np.full((len(self._starts),) * 2, -1)
        for row, column in (cells, cells[::-1]):
            pair = self._owner[row], self._owner[column]
            contrast[pair], level[pair] = contrasts[cells], row - self._starts[pair[0]]
        return contrast, level

    def _test(self, gained: Floats, freedom: Floats, left: Floats, left_freedom: Floats | int) -> Floats:
        variance, noise = left / np.maximum(left_freedom, 1), self._experiment.noise
        if noise:
            scarce = left_freedom < min(ENOUGH_FREEDOM, noise.freedom)
            variance = np.where(scarce, (noise.deviation / self._scale) ** 2, variance)
            left_freedom = np.where(scarce, noise.freedom, left_freedom)
        ratio = (gained - self._misplaced) / np.maximum(freedom, 1) / np.maximum(variance, LEAST_VARIANCE)
        p = fdtrc(np.maximum(freedom, 1), np.maximum(left_freedom, 1), ratio.clip(0))
        return np.where((freedom > 0) & (left_freedom > 0), p, np.nan)

    def _cell_sums(self, values: Floats) -> Floats:
        """Levels × levels: the sum of `values` over the configurations that have both."""
        total = np.zeros((len(self._owner) + 1,) * 2)
        for start in range(0, len(values), ROWS_AT_A_TIME):
            rows = slice(start, start + ROWS_AT_A_TIME)
            has = np.zeros((len(values[rows]), len(total)))
            np.put_along_axis(has, self._levels[rows], 1, axis=1)
            total += (has.T * values[rows]) @ has
        return total[:-1, :-1]

    def _margins(self, cells: Floats) -> Floats:
        """Each cell, and the sums of its row, its column and the whole of its pair's table."""
        rows = np.add.reduceat(cells, self._starts, axis=1)[:, self._owner]
        return np.array([cells, rows, rows.T, np.add.reduceat(rows, self._starts)[self._owner]])

    def _by_pair(self, combine: np.ufunc, cells: Floats) -> Floats:
        return combine.reduceat(combine.reduceat(cells, self._starts), self._starts, axis=1)


def _quarters(margins: Floats) -> Floats:
    """Sums over both levels, only the first, only the second, and neither."""
    cell, row, column, whole = margins
    return np.array([cell, row - cell, column - cell, whole - row - column + cell])
