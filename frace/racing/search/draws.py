"""Random numbers that no upgrade can change.

NumPy promises a fixed stream for a bit generator's raw output, but not for `Generator`'s distributions.
"""

import numpy as np
from scipy.special import ndtri

from frace.racing.records import Floats


class Draws:
    def __init__(self, *seeds: int) -> None:
        self._bits = np.random.PCG64(seeds)

    def uniform(self, *shape: int) -> Floats:
        """Strictly between 0 and 1."""
        return ((self._bits.random_raw(shape) >> 12) + 0.5) / 2**52

    def normal(self, *shape: int) -> Floats:
        return ndtri(self.uniform(*shape))

    def latin_hypercube(self, rows: int, columns: int) -> Floats:
        """Points that fall once into each of `rows` slices of every axis."""
        slices = np.argsort(self.uniform(rows, columns), axis=0, kind="stable")
        return (slices + self.uniform(rows, columns)) / rows
