"""How each parameter's presence develops down the ranking, and what random rankings would give."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from frace.mining.design import Experiment, Flags, Floats

MOST_POINTS = 5000
RANDOM_RANKINGS = 200
LARGE_TIE = 0.01


class Curves(NamedTuple):
    """Both are [..., parameter, point]; NaN for a parameter that is never on or never off."""

    published: Floats
    adjusted: Floats  # less the mean curve of a random ranking


def ranking(cost: Floats) -> NDArray[np.intp]:
    """Rows from best to worst. Ties keep their order, as published, unless one holds over 1% of the rows.

    A grid lists its rows by level, so a large tie (capped runs, say) would draw that order into the curves.
    """
    if np.unique(cost, return_counts=True)[1].max() <= LARGE_TIE * len(cost):
        return np.argsort(cost, kind="stable")
    return np.lexsort((np.random.default_rng(0).random(len(cost)), cost))


def curves(experiment: Experiment, orders: NDArray[np.intp], points: int) -> Curves:
    """The curves for each ranking in `orders`, at `points` evenly spaced ranks."""
    result = np.full((2, len(orders), experiment.on.shape[1], points), np.nan)
    for column, (on, active) in enumerate(zip(experiment.on.T, experiment.active.T, strict=True)):
        if 0 < on.sum() < active.sum():
            rows = orders if active.all() else orders[active[orders]].reshape(len(orders), -1)
            result[:, :, column] = _curve(on[rows], points)
    return Curves(*result)


def _curve(on: Flags, points: int) -> Curves:
    best = _ranks(on.shape[1], points)
    return _scaled(on.cumsum(axis=1)[:, best - 1], best, on.shape[1], on[0].sum())


def _ranks(size: int, points: int) -> NDArray[np.intp]:
    return -(-np.arange(1, points + 1) * size // points)


def _scaled(count: Floats, best: NDArray[np.intp], size: int, total: int) -> Curves:
    """`count` of the `best` configurations have the parameter on, and `total` of all `size` do."""
    fewest, most = np.maximum(0, best - (size - total)), np.minimum(best, total)
    span = np.maximum(most - fewest, 1)  # at the last rank nothing can vary, and the curve is 0
    return Curves((count - fewest) / span, (count - best * total / size) / span)


def chance_band(size: int, total: int, points: int) -> Floats:
    """Low and high curves around 95% of random rankings, from the hypergeometric mean and variance."""
    best, share = _ranks(size, points), total / size
    deviation = np.sqrt(best * share * (1 - share) * (size - best) / (size - 1))
    return _scaled(best * share + np.outer([-1.96, 1.96], deviation), best, size, total).published.clip(0, 1)


def random_curves(experiment: Experiment, points: int) -> Curves:
    """The curves under random rankings of the same configurations, or of a sample of very many."""
    random = np.random.default_rng(0)
    rows = random.permutation(len(experiment.cost))[: 2 * MOST_POINTS]
    sample = Experiment(experiment.cost[rows], experiment.codes[rows], experiment.on[rows])
    orders = random.permuted(np.tile(np.arange(len(rows)), (RANDOM_RANKINGS, 1)), axis=1)
    return curves(sample, orders, points)


def correlations(lines: Floats) -> Floats:
    """Pearson's r between all rows of [..., line, point]; NaN for a flat line."""
    centred = lines - lines.mean(axis=-1, keepdims=True)
    products = centred @ centred.swapaxes(-1, -2)
    lengths = np.sqrt(np.diagonal(products, axis1=-1, axis2=-2))
    with np.errstate(divide="ignore", invalid="ignore"):
        return products / lengths[..., None] / lengths[..., None, :]
