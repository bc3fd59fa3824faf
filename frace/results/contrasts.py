"""Tests and effect sizes for two samples of costs, which may tie or be infinite."""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats

from frace.racing.records import Floats

MOST_VALUES = 1000  # a larger sample is stood in for by its quantiles, since shifts take every pair


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's step-down correction. A test that was not made stays None and does not count."""
    made = sorted((p, position) for position, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for smaller, (p, position) in enumerate(made):
        adjusted[position] = highest = min(1.0, max(highest, p * (len(made) - smaller)))
    return adjusted


def unpaired_tests(first: Floats, second: Floats) -> tuple[float, float]:
    """The two-sided p-values of the rank-sum and Kolmogorov-Smirnov tests."""
    ranks = stats.rankdata(np.concatenate([first, second]))
    if not np.ptp(ranks):
        return 1.0, 1.0
    samples = np.split(ranks, [len(first)])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "ks_2samp: Exact calculation unsuccessful")
        return float(stats.mannwhitneyu(*samples).pvalue), float(stats.ks_2samp(*samples).pvalue)


def superiority(first: Floats, second: Floats, confidence: float) -> Estimate:
    """The chance that a cost of `first` is below one of `second`, a tie counting half.

    The interval is Newcombe's score interval, which does not collapse when one side always wins. Ties
    narrow it, as they do the rank-sum test. It assumes samples of like shape, so it is widened where
    DeLong's variance shows that they are not.
    """
    wins, losses = 1 - _share_below(first, second), _share_below(second, first)
    value, m, n = float(wins.mean()), len(first), len(second)

    def variance(chance: float) -> float:
        shape = (1 - chance) / (2 - chance) + chance / (1 + chance)
        return chance * (1 - chance) * (1 + ((m + n) / 2 - 1) * shape) / (m * n)

    observed = wins.var() / max(m - 1, 1) + losses.var() / max(n - 1, 1)
    # Four more runs that tie with nothing keep the interval open when all the real ones tie.
    ties = np.unique(np.concatenate([first, second]), return_counts=True)[1] / (m + n + 4)
    factor = max(1 - float((ties**3).sum()), observed / variance(value) if 0 < value < 1 else 0.0)
    reach = _normal_quantile(confidence) ** 2 * factor

    def limit(end: float) -> float:
        if value == end:
            return end
        inside = value + (end - value) * 1e-12
        return optimize.brentq(lambda chance: (chance - value) ** 2 - reach * variance(chance), inside, end)

    return Estimate(value, limit(0.0), limit(1.0))


def paired_shift(first: Floats, second: Floats, confidence: float) -> Estimate:
    """Hodges and Lehmann's typical first − second, with the interval of the signed-rank test."""
    n = len(first)
    halves = _thinned(_minus(first, second)) / 2
    averages = _minus(halves[:, None], -halves)[np.triu_indices(len(halves))]
    return _middle(averages, n * (n + 1) // 2, n * (n + 1) * (2 * n + 1) / 24, confidence)


def unpaired_shift(first: Floats, second: Floats, confidence: float) -> Estimate:
    """Hodges and Lehmann's typical first − second, with the interval of the rank-sum test."""
    m, n = len(first), len(second)
    differences = _minus(_thinned(first)[:, None], _thinned(second)).ravel()
    return _middle(differences, m * n, m * n * (m + n + 1) / 12, confidence)


def _middle(values: Floats, count: int, variance: float, confidence: float) -> Estimate:
    """The median of `count` values, between the order statistics that a rank test would just accept."""
    ordered = np.sort(values)
    median = _minus(ordered[(len(ordered) - 1) // 2] / 2, -ordered[len(ordered) // 2] / 2)
    outside = math.floor(count / 2 - 0.5 - _normal_quantile(confidence) * math.sqrt(variance))
    if outside < 0:  # too few runs for the test to reject anything
        return Estimate(float(median), -math.inf, math.inf)
    outside = outside * len(ordered) // count
    return Estimate(float(median), float(ordered[outside]), float(ordered[-1 - outside]))


def _minus(first: Floats, second: Floats) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.where(first == second, 0.0, first - second)


def _thinned(values: Floats) -> Floats:
    size = min(len(values), MOST_VALUES)
    return np.sort(values)[(2 * np.arange(size) + 1) * len(values) // (2 * size)]


def _share_below(values: Floats, others: Floats) -> Floats:
    ordered = np.sort(others)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / (2 * len(others))


def _normal_quantile(confidence: float) -> float:
    return float(stats.norm.ppf((1 + confidence) / 2))
