"""Impacts and interaction impacts, with their rank tests.

Costs are ranked once, and matrix products then give the sums for all pairs of parameters at a time.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from frace.mining.design import Experiment, Flags, Floats
from frace.racing.estimates import holm
from frace.racing.statistics import ranks


class Pairs(NamedTuple):
    """Symmetric matrices over the parameters; NaN where a side of the comparison is empty."""

    interaction: Floats  # the diagonal holds the impacts
    p: Floats


def pair_effects(experiment: Experiment) -> Pairs:
    """Each pair is measured on the configurations in which both parameters are active."""
    active, size = experiment.active, experiment.on.shape[1]
    alike: dict[bytes, list[int]] = {}
    for column in range(size):
        alike.setdefault(active[:, column].tobytes(), []).append(column)
    result = np.full((len(Pairs._fields), size, size), np.nan)
    for left, right in combinations_with_replacement(alike.values(), 2):
        rows = active[:, left[0]] & active[:, right[0]]
        if rows.sum() < 2:
            continue
        on = experiment.on[rows]
        with np.errstate(divide="ignore", invalid="ignore"):
            blocks = _compare(experiment.cost[rows], on[:, left], on[:, right])
        for matrix, block in zip(result, blocks, strict=True):
            matrix[np.ix_(left, right)], matrix[np.ix_(right, left)] = block, block.T
    return Pairs(*result)


def _compare(cost: Floats, left_on: Flags, right_on: Flags) -> Pairs:
    left, right = left_on.astype(float), right_on.astype(float)
    cost = cost - np.median(cost)  # keeps the sums exact for large, close costs
    ranked = ranks(cost[None])[0]
    inside, sums, rank_sums = ((left.T * values) @ right for values in (1, cost, ranked))
    outside = len(cost) - inside
    interaction = (cost.sum() - sums) / outside - sums / inside
    p = _rank_test(rank_sums, inside, outside, ranked.var())
    undefined = (inside == 0) | (outside == 0)
    interaction[undefined] = p[undefined] = np.nan
    return Pairs(interaction, p)


def _rank_test(rank_sum: Floats, inside: Floats, outside: Floats, rank_variance: float) -> Floats:
    """Two-sided Mann-Whitney U: normal approximation, corrected for ties and continuity."""
    total = inside + outside
    distance = np.abs(rank_sum - inside * (total + 1) / 2)
    variance = inside * outside / (total - 1) * rank_variance
    return np.where(distance > 0.5, 2 * ndtr((0.5 - distance) / np.sqrt(variance)), 1.0)


def holm_over_pairs(p: Floats) -> Floats:
    """Correct symmetric matrices: the diagonals as one family, and each distinct pair once as another."""
    first, second = np.triu_indices(p.shape[-1], 1)
    same = np.arange(p.shape[-1])
    corrected = np.empty_like(p)
    corrected[..., first, second] = corrected[..., second, first] = holm(p[..., first, second])
    corrected[..., same, same] = holm(p[..., same, same])
    return corrected
