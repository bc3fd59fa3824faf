"""Small steps around the best point of each region, for costs without noise.

The model sees the whole space at once, and so cannot tell apart points that lie very close together.
"""

import numpy as np

from frace.racing.records import Bools, Floats
from frace.racing.search.draws import Draws

REGIONS = 3
APART = 0.2  # regions' best points differ by this much in a typical parameter
NEIGHBOURS_PER_TERM, MOST_NEIGHBOURS = 1.5, 150  # to which a parabola is fitted
ALONG, ACROSS = 0.6, 0.1  # the sizes of a random step: along the valley, and in any direction
RIDGES = 10.0 ** np.arange(-8, 2)


def region_bests(points: Floats) -> list[int]:
    """The first few of `points`, which come best first, that have no better one nearby."""
    filled, bests = np.nan_to_num(points, nan=0.5), [0]
    for position in range(1, len(points)):
        if np.square(filled[:position] - filled[position]).mean(axis=1).min() > APART**2:
            bests.append(position)
            if len(bests) == REGIONS:
                break
    return bests


def refined(points: Floats, costs: Floats, best: int, categorical: Bools, count: int, draws: Draws) -> Floats:
    """`count` points near point `best`, with its categories: a parabola's low points, and random ones."""
    centre = points[best]
    free = ~categorical & ~np.isnan(centre)
    alike = (np.nan_to_num(points - centre)[:, ~free] == 0).all(axis=1) & ~np.isnan(points[:, free]).any(
        axis=1
    )
    offsets, costs, size = (points - centre)[alike][:, free], costs[alike], int(free.sum())
    if not size or len(offsets) < size + 2:
        return points[:0]
    distances = np.linalg.norm(offsets, axis=1)
    wanted = min(int(NEIGHBOURS_PER_TERM * (size + 1) * (size + 2) / 2) + 2, MOST_NEIGHBOURS)
    near = np.argsort(distances.round(12), kind="stable")[:wanted]
    reach = distances[near[min(size + 1, len(near) - 1)]]
    good = near[np.argsort(costs[near], kind="stable")[: 2 * size + 1]]
    # Sums of the ways to good neighbours follow the shape of the valley.
    steps = draws.normal(count, len(good)) @ offsets[good] / np.sqrt(len(good)) * ALONG
    steps += draws.normal(count, size) * ACROSS * reach / np.sqrt(size)
    if reach > 0:
        slope, curvature = _parabola(offsets[near] / reach, costs[near] - costs[near].min())
        for position, radius in zip(range(0, count, 2), (1, 0.3, 3), strict=False):
            steps[position] = reach * _lowest(slope, curvature, radius)
    moved = np.tile(centre, (count, 1))
    moved[:, free] += steps
    return moved.round(10).clip(0, 1)


def _parabola(offsets: Floats, costs: Floats) -> tuple[Floats, Floats]:
    """Slope and curvature. Near points weigh most, and the ridge is what predicts left-out points best."""
    size = offsets.shape[1]
    squares = np.square(offsets).sum(axis=1)
    weights, products = 1 / (1 + squares), offsets @ offsets.T
    # Curvature along the axes, and alike in all directions, is likelier than any other.
    kernel = (
        10 + products + products**2 + np.square(offsets) @ np.square(offsets).T + np.outer(squares, squares)
    )
    spectrum, basis = np.linalg.eigh(kernel * weights * weights[:, None])
    inverses = 1 / (spectrum.clip(0) + RIDGES[:, None])
    duals = (inverses * (basis.T @ (weights * costs / (costs.max() or 1)))) @ basis.T
    errors = np.abs(duals / (inverses @ np.square(basis).T)).sum(axis=1)
    dual = duals[errors.round(9).argmin()] * weights
    curvature = (
        (offsets.T * dual) @ offsets + np.diag(dual @ np.square(offsets)) + np.eye(size) * (dual @ squares)
    )
    return dual @ offsets, 2 * curvature


def _lowest(slope: Floats, curvature: Floats, radius: float) -> Floats:
    """The parabola's lowest point within about `radius`: Newton's step, damped until it is short enough."""
    spectrum, basis = np.linalg.eigh(curvature)
    scale = max(np.abs(spectrum).max(), np.abs(slope).max(), 1e-12)
    dampings = max(-spectrum[0], 0) + scale * 1.5 ** np.arange(-50.0, 15)
    steps = -(slope @ basis) / (spectrum + dampings[:, None])
    return basis @ steps[(np.linalg.norm(steps, axis=1) <= radius).argmax()]
