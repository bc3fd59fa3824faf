"""Small tables whose structure is known."""

import itertools

import numpy as np
import pandas as pd


def factorial(**levels):
    return pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))


def modules(seed=0, noise=0.1):
    """a helps, b hurts, together they gain 1, c's two variants cancel out, and d, e and f do nothing."""
    table = factorial(a=[0, 1], b=[0, 1], c=[0, 1, 2], d=[0, 1], e=[0, 1], f=[0, 1, 2])
    signal = 5 - 2 * table.a + table.b - table.a * table.b + table.c.map({0: 0, 1: -0.5, 2: 0.5})
    return table.assign(cost=signal + np.random.default_rng(seed).normal(0, noise, len(table)))


def stacked(tables):
    return pd.concat([table.assign(problem=number) for number, table in enumerate(tables, 1)])
