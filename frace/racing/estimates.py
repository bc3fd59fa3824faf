"""How high a candidate's costs are, and how far from another's, with intervals.

Costs may tie, and except under `mean_shift` and `mean_ratio` be infinite. An interval has no ends if there
are too few blocks for its confidence.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, ndtr, ndtri, stdtrit

from frace.racing.records import Floats
from frace.racing.statistics import EXACT_BELOW, means, ranks, signed_rank_cdf

MOST_VALUES = 1000  # a larger sample is stood in for by its quantiles, since shifts take every pair
HALVINGS = 24
NEARLY_NORMAL = 2e-3  # of the sum of fourth powers, when the squares add up to 1


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


Interval = tuple[float | None, float | None]


def median_interval(costs: Floats, confidence: float) -> Interval:
    """Between order statistics. At 95% it takes six runs."""
    ordered = np.sort(costs)
    outside = int((bdtr(np.arange(len(costs)), len(costs), 0.5) <= (1 - confidence) / 2).sum())
    return (float(ordered[outside - 1]), float(ordered[-outside])) if outside else (None, None)


def mean_interval(costs: Floats, confidence: float) -> Interval:
    """Student's t."""
    if len(costs) < 2 or not np.isfinite(costs).all():
        return None, None
    scale = max(float(np.abs(costs).max()), 1.0)  # the squares of the largest floats would overflow
    mean, spread = float((costs / scale).mean()), float((costs / scale).std(ddof=1))
    half = float(stdtrit(len(costs) - 1, (1 + confidence) / 2)) * spread / math.sqrt(len(costs))
    return (mean - half) * scale, (mean + half) * scale


def holm(p: Floats) -> Floats:
    """Holm's correction over all of `p`. NaN stands for a test that was not made, and does not count."""
    flat = p.ravel()
    order = np.argsort(flat)[: np.isfinite(flat).sum()]  # NaN sorts last
    corrected = np.full(flat.shape, np.nan)
    corrected[order] = np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected.reshape(p.shape)


def paired_shift(first: Floats, second: Floats, confidence: float) -> Estimate:
    """Hodges and Lehmann's typical first − second, with the interval of the signed-rank test."""
    n, pairs = len(first), len(first) * (len(first) + 1) // 2
    halves = _thinned(minus(first, second)) / 2
    averages = minus(halves[:, None], -halves)[np.triu_indices(len(halves))]
    if n < EXACT_BELOW:
        return _middle(averages, pairs, int((signed_rank_cdf(n) <= (1 - confidence) / 2).sum()) - 1)
    return _middle(averages, pairs, _outside(pairs, pairs * (2 * n + 1) / 12, confidence))


def paired_ratio(first: Floats, second: Floats, confidence: float) -> Estimate:
    """The typical first / second of positive costs. Every block weighs the same, whatever its scale."""
    with np.errstate(over="ignore"):
        return Estimate(*np.exp(paired_shift(np.log(first), np.log(second), confidence)).tolist())


def unpaired_shift(first: Floats, second: Floats, confidence: float) -> Estimate:
    """Hodges and Lehmann's typical first − second, with the interval of the rank-sum test."""
    m, n = len(first), len(second)
    gaps = minus(_thinned(first)[:, None], _thinned(second)).ravel()
    return _middle(gaps, m * n, _outside(m * n, m * n * (m + n + 1) / 12, confidence))


def mean_shift(first: Floats, second: Floats, confidence: float) -> Estimate:
    """The mean of first − second, between the values that Fisher's test of signs would just accept."""
    halves = first / 2 - second / 2  # the largest floats stay finite
    scale = float(np.abs(halves).max()) or 1.0
    return Estimate(*(2 * each * scale for each in _centre(halves / scale, np.ones(len(first)), confidence)))


def mean_ratio(first: Floats, second: Floats, confidence: float) -> Estimate:
    """The ratio of the means of costs that are not negative, likewise.

    Student's interval would rest on the few largest instances alone. Here the small ones count too.
    """
    scale = max(first.max(), second.max())
    both = first / scale + second / scale
    _, *ends = _centre((first / scale)[both > 0] / both[both > 0], both[both > 0], confidence)
    low, high = (max(end, 0) / (1 - max(end, 0)) if end < 1 else math.inf for end in ends)
    own, other = means(np.column_stack([first, second]) / scale).tolist()
    ratio = own / other if other else math.inf
    return Estimate(ratio, min(low, ratio), max(high, ratio))


def signed_rank_chance(gaps: Floats) -> float:
    """The one-sided p-value of the signed-rank test that `gaps` tend to be positive."""
    nonzero = gaps[gaps != 0]
    return _chance(np.sign(nonzero) * ranks(np.abs(nonzero)[None])[0]) if len(nonzero) else 1.0


def minus(first: Floats, second: Floats) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.where(first == second, 0.0, first - second)


def _centre(values: Floats, weights: Floats, confidence: float) -> Estimate:
    level, centre = (1 - confidence) / 2, float(np.average(values, weights=weights))
    if 0.5 ** len(values) > level:
        return Estimate(centre, -math.inf, math.inf)
    low = _edge(lambda at: _chance(weights * (values - at)) <= level, centre, float(values.min()))
    high = _edge(lambda at: _chance(weights * (at - values)) <= level, centre, float(values.max()))
    return Estimate(centre, low, high)


def _edge(is_refuted: Callable[[float], bool], inside: float, outside: float) -> float:
    for _ in range(HALVINGS):
        middle = (inside + outside) / 2
        inside, outside = (inside, middle) if is_refuted(middle) else (middle, outside)
    return outside


def _chance(terms: Floats) -> float:
    """That the terms would reach their sum with random signs. Only small chances are accurate.

    Barndorff-Nielsen's saddlepoint approximation holds far out in the tail, where a correction for many
    candidates needs it, and where drawing the signs would take millions of draws.
    """
    terms = terms[terms != 0] / (float(np.abs(terms).max()) or 1.0)
    least = 0.5 ** len(terms)
    if not (terms < 0).any():
        return least
    sizes = np.abs(terms) / math.sqrt(terms @ terms)
    total = float(np.sign(terms) @ sizes - sizes.min())  # with a correction for continuity
    if total < 0.1 or np.square(sizes) @ np.square(sizes) < NEARLY_NORMAL:
        return float(ndtr(-total))
    tilt = total
    for _ in range(100):  # Newton's method, which climbs a concave function without overshooting
        leaning = np.tanh(tilt * sizes)
        lacking, curvature = total - sizes @ leaning, np.square(sizes) @ (1 - np.square(leaning))
        if lacking < 1e-9:
            break
        tilt += lacking / curvature
    root = math.sqrt(2 * (tilt * total - (np.logaddexp(tilt * sizes, -tilt * sizes) - math.log(2)).sum()))
    if curvature <= 0:
        return least
    return max(float(ndtr(-root - math.log(tilt * math.sqrt(curvature) / root) / root)), least)


def _outside(count: int, variance: float, confidence: float) -> int:
    """How many of a rank test's `count` ordered values lie beyond each end of its interval."""
    return math.floor(count / 2 - 0.5 + float(ndtri((1 - confidence) / 2)) * math.sqrt(variance))


def _middle(values: Floats, count: int, outside: int) -> Estimate:
    ordered = np.sort(values)
    median = minus(ordered[(len(ordered) - 1) // 2] / 2, -ordered[len(ordered) // 2] / 2)
    if outside < 0:
        return Estimate(float(median), -math.inf, math.inf)
    outside = outside * len(ordered) // count
    return Estimate(float(median), float(ordered[outside]), float(ordered[-1 - outside]))


def _thinned(values: Floats) -> Floats:
    size = min(len(values), MOST_VALUES)
    return np.sort(values)[(2 * np.arange(size) + 1) * len(values) // (2 * size)]
