"""Tests and effect sizes for two samples of costs, which may tie or be infinite."""

import warnings

import numpy as np
from scipy import optimize, stats

from frace.racing.estimates import Estimate
from frace.racing.records import Floats
from frace.racing.statistics import ranks


def unpaired_tests(first: Floats, second: Floats) -> tuple[float, float]:
    """The two-sided p-values of the rank-sum and Kolmogorov-Smirnov tests."""
    (ranked,) = ranks(np.concatenate([first, second])[None])
    if not np.ptp(ranked):
        return 1.0, 1.0
    samples = np.split(ranked, [len(first)])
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
    reach = float(stats.norm.ppf((1 + confidence) / 2)) ** 2 * factor

    def limit(end: float) -> float:
        if value == end:
            return end
        inside = value + (end - value) * 1e-12
        return optimize.brentq(lambda chance: (chance - value) ** 2 - reach * variance(chance), inside, end)

    return Estimate(value, limit(0.0), limit(1.0))


def _share_below(values: Floats, others: Floats) -> Floats:
    ordered = np.sort(others)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / (2 * len(others))
