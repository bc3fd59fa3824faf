"""Points of the unit cube, as the model sees them."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from frace.racing.policy import Floats
from frace.space import Categorical, Space

MOST_LEVELS = 32  # beyond this, a categorical parameter's values share columns
DEGREE = 5
DECAY = 0.6
WARP = 0.5


class Features(NamedTuple):
    effects: Floats  # basis functions of one parameter each
    places: Floats  # coordinates in which near points behave alike


class Layout:
    """Which columns of the features belong to which parameter."""

    def __init__(self, space: Space) -> None:
        parameters = list(space.parameters.values())
        self.levels = np.array([len(p.values) if isinstance(p, Categorical) else 0 for p in parameters], int)
        self.ordered = np.flatnonzero(self.levels == 0)
        widths = np.minimum(self.levels, MOST_LEVELS)
        self._owners = np.repeat(np.arange(len(parameters)), widths)
        self._values = np.arange(len(self._owners)) - np.repeat(np.cumsum(widths) - widths, widths)
        self.effect_owners = np.concatenate([np.repeat(self.ordered, DEGREE), self._owners])
        self.place_owners = np.concatenate([self.ordered, self._owners])
        degrees = np.arange(1, DEGREE + 1)
        heights = DECAY ** np.maximum(degrees - 2, 0)
        self._heights = heights / np.linalg.norm(heights) * np.sqrt(2 * degrees + 1)

    def knots(self, points: Floats) -> Floats:
        """Quantiles of each ordered parameter, for `features` to stretch the axis where points crowd."""
        ordered = np.sort(points[:, self.ordered], axis=0)
        counts = np.count_nonzero(~np.isnan(ordered), axis=0)
        rows = (np.arange(1, 8)[:, None] / 8 * counts).astype(int)
        inner = np.nan_to_num(np.take_along_axis(ordered, rows, axis=0), nan=0.5)
        return np.vstack([np.zeros(len(counts)), inner, np.ones(len(counts))])

    def features(self, points: Floats, knots: Floats) -> Features:
        values = points[:, self.ordered]
        active = ~np.isnan(values)
        values = np.where(active, values, knots[4])
        low, width = knots[:-1, None], np.diff(knots, axis=0)[:, None]
        crowding = np.clip((values - low + 0.01) / (width + 0.02), 0, 1).mean(axis=0)
        places = 2 * ((1 - WARP) * values + WARP * crowding) - 1
        curves = legvander(places, DEGREE)[..., 1:] * self._heights * active[..., None]
        cells = np.floor(points[:, self._owners] * self.levels[self._owners]) % MOST_LEVELS
        chosen = (cells == self._values).astype(float)
        return Features(
            np.hstack([curves.reshape(len(points), -1), chosen]), np.hstack([places, 0.7 * chosen])
        )
