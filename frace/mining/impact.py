"""Impacts, interaction impacts and two-way contrasts, with their tests.

Costs are ranked once, and matrix products then give the sums for all pairs of parameters at a time.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr

from frace.mining.design import Experiment, Flags, Floats


class Pairs(NamedTuple):
    """Symmetric matrices over the parameters; NaN where a side of the comparison is empty."""

    interaction: Floats  # the diagonal holds the impacts
    p: Floats
    contrast: Floats
    contrast_p: Floats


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
    cost = cost - np.median(cost)  # keeps the sums of squares exact for large, close costs
    scale = np.ptp(cost) or 1  # and this keeps them from overflowing
    ranks, ties = midranks(cost)

    def cells(values: Floats) -> Floats:
        """Sums over both on, only the left on, only the right on, and neither."""
        both = (left.T * values) @ right
        lefts, rights = (values @ left)[:, None], (values @ right)[None, :]
        return np.array([both, lefts - both, rights - both, values.sum() - lefts - rights + both])

    counts, sums, squares = cells(np.ones_like(cost)), cells(cost), cells((cost / scale) ** 2)
    inside, outside = counts[0], len(cost) - counts[0]
    interaction = sums[1:].sum(axis=0) / outside - sums[0] / inside
    p = _rank_test(cells(ranks)[0], inside, outside, ties)
    undefined = (inside == 0) | (outside == 0)
    interaction[undefined] = p[undefined] = np.nan
    contrast, contrast_p = _contrast(counts, sums / scale, squares)
    return Pairs(interaction, p, contrast * scale, contrast_p)


def midranks(values: Floats) -> tuple[Floats, Floats]:
    """Ranks from 1, equal values sharing their mean; and the size of each group of equal values."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group], sizes.astype(float)


def _rank_test(rank_sum: Floats, inside: Floats, outside: Floats, ties: Floats) -> Floats:
    """Two-sided Mann-Whitney U: normal approximation, corrected for ties and continuity."""
    total = inside + outside
    distance = np.abs(rank_sum - inside * (total + 1) / 2)
    variance = inside * outside / 12 * (total + 1 - (ties**3 - ties).sum() / (total * (total - 1)))
    return np.where(distance > 0.5, 2 * ndtr((0.5 - distance) / np.sqrt(variance)), 1.0)


def _contrast(counts: Floats, sums: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """q11 - q10 - q01 + q00 over the four cells' means, and Welch's test that it is zero."""
    means = np.where(counts > 0, sums / counts, np.nan)
    contrast = means[0] - means[1] - means[2] + means[3]
    rounding = 1e-12 * squares.sum(axis=0) / counts.sum(axis=0) + 1e-100  # the floor for constant cells
    variances = np.where(counts > 1, np.maximum((squares - sums * means) / (counts - 1), rounding), np.nan)
    errors = variances / counts
    shares = errors / errors.sum(axis=0)
    freedom = 1 / (shares**2 / (counts - 1)).sum(axis=0)
    return contrast, 2 * stdtr(freedom, -np.abs(contrast) / np.sqrt(errors.sum(axis=0)))


def holm(p: Floats) -> Floats:
    """Holm's correction over all of `p`, which holds however the tests depend on each other."""
    flat = p.ravel()
    order = np.argsort(flat)[: np.isfinite(flat).sum()]  # NaN sorts last
    corrected = np.full(flat.shape, np.nan)
    corrected[order] = np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected.reshape(p.shape)


def holm_over_pairs(p: Floats) -> Floats:
    """Correct symmetric matrices: the diagonals as one family, and each distinct pair once as another."""
    first, second = np.triu_indices(p.shape[-1], 1)
    same = np.arange(p.shape[-1])
    corrected = np.empty_like(p)
    corrected[..., first, second] = corrected[..., second, first] = holm(p[..., first, second])
    corrected[..., same, same] = holm(p[..., same, same])
    return corrected
