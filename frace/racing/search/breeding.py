"""New points of the unit cube, near good ones."""

import numpy as np

from frace.racing.records import Bools, Floats
from frace.racing.search.draws import Draws

RANDOM_SHARE = 0.1  # of the children: they owe nothing to their parents


def breed(parents: Floats, count: int, categorical: Bools, draws: Draws) -> Floats:
    """Children of `parents`, which come best first. Each child draws its own rates and step size."""
    columns = parents.shape[1]
    first, second, third = parents[(draws.uniform(3, count) ** 1.5 * len(parents)).astype(int)]
    fresh = draws.uniform(count, columns)
    children = np.where(draws.uniform(count, columns) < 0.5 * draws.uniform(count, 1), second, first)
    # An inactive parameter needs a value, in case the child activates it.
    children = np.where(np.isnan(children), np.where(np.isnan(second), fresh, second), children)
    changed = draws.uniform(count, columns) < np.maximum(draws.uniform(count, 1) ** 2, 1.5 / max(columns, 1))
    step = 0.5 * draws.uniform(count, 1) ** 2
    moved = children + changed * step * draws.normal(count, columns)
    # The difference of two parents follows a slanted valley, as in differential evolution.
    moved += np.nan_to_num(second - third) * np.maximum(draws.uniform(count, 1) - 0.5, 0)
    switched = changed & (draws.uniform(count, columns) < 0.2 + step)
    children = np.where(categorical, np.where(switched, fresh, children), moved)
    return np.where(draws.uniform(count, 1) < RANDOM_SHARE, fresh, children).round(8).clip(0, 1)
