"""Points of the unit cube, as the model sees them."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from frace.racing.records import Floats
from frace.space import Categorical, Space

MOST_LEVELS = 32  # beyond this, a categorical parameter's values share columns
# The expected size of each Legendre polynomial in a parameter's effect: a slope, a bend, and little else.
HEIGHTS = np.array([1, 1, 0.3, 0.09, 0.027])
CATEGORY_DISTANCE = 0.7


class Features(NamedTuple):
    effects: Floats  # basis functions of one parameter each
    places: Floats  # coordinates in which near points behave alike


class Layout:
    """Which columns of the features belong to which parameter."""

    def __init__(self, space: Space) -> None:
        parameters = list(space.parameters.values())
        self.levels = np.array([len(p.values) if isinstance(p, Categorical) else 0 for p in parameters], int)
        self._ordered = np.flatnonzero(self.levels == 0)
        widths = np.minimum(self.levels, MOST_LEVELS)
        self._owners = np.repeat(np.arange(len(parameters)), widths)
        self._values = np.arange(len(self._owners)) - np.repeat(np.cumsum(widths) - widths, widths)
        self.effect_owners = np.concatenate([np.repeat(self._ordered, len(HEIGHTS)), self._owners])
        self.place_owners = np.concatenate([self._ordered, self._owners])
        self._heights = HEIGHTS / np.linalg.norm(HEIGHTS) * np.sqrt(2 * np.arange(len(HEIGHTS)) + 3)

    def features(self, points: Floats) -> Features:
        """An inactive parameter, which is NaN, has no effect and lies in the middle of its range."""
        values = points[:, self._ordered]
        active = ~np.isnan(values)
        places = np.where(active, 2 * values - 1, 0)
        curves = legvander(places, len(HEIGHTS))[..., 1:] * self._heights * active[..., None]
        cells = np.floor(points[:, self._owners] * self.levels[self._owners]) % MOST_LEVELS
        chosen = (cells == self._values).astype(float)
        return Features(
            np.hstack([curves.reshape(len(points), -1), chosen]),
            np.hstack([places, CATEGORY_DISTANCE * chosen]),
        )
