"""The tests of a race. `costs` is blocks × candidates, and results refer to its columns.

Conover, Practical Nonparametric Statistics (3rd edition), sections 5.7 and 5.8. scipy.stats is avoided:
importing it takes longer than a small race.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr, stdtrit

from frace.racing.records import Floats

EXACT_BELOW = 50


class Decision(NamedTuple):
    test: str
    best: int
    leaving: NDArray[np.bool_]
    scores: Floats  # rank sums, or mean costs
    statistic: float | None
    p_value: float | None  # None when every block is fully tied
    critical_difference: float | None
    margins: Floats | None = None


def ranks(costs: Floats) -> Floats:
    """Ranks from 1 within each row; equal costs share their average rank."""
    order = np.argsort(costs, axis=1)
    ordered = np.take_along_axis(costs, order, axis=1)
    starts_tie = np.ones(costs.shape, dtype=bool)
    starts_tie[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(starts_tie)
    sizes = np.diff(starts, append=costs.size)
    shared = starts % costs.shape[1] + (sizes + 1) / 2
    result = np.empty(costs.shape)
    np.put_along_axis(result, order, np.repeat(shared, sizes).reshape(costs.shape), axis=1)
    return result


def compare(costs: Floats, confidence: float) -> Decision:
    """Friedman's test for three or more candidates, the signed-rank test for two."""
    if costs.shape[1] == 2:
        return wilcoxon(costs, confidence)
    ranked = ranks(costs)
    return friedman(ranked.sum(axis=0), float(np.square(ranked).sum()), len(costs), confidence)


def friedman(rank_sums: Floats, squared_ranks: float, blocks: int, confidence: float) -> Decision:
    """Friedman's test with tie correction, then Conover's comparison with the best."""
    n, k, alpha = blocks, len(rank_sums), 1 - confidence
    best = int(rank_sums.argmin())
    nobody = np.zeros(k, dtype=bool)
    spread = squared_ranks - n * k * (k + 1) ** 2 / 4
    if spread <= 0:
        return Decision("friedman", best, nobody, rank_sums, None, None, None)
    between = float(np.square(rank_sums - n * (k + 1) / 2).sum())
    statistic = (k - 1) * between / spread
    p_value = float(chdtrc(k - 1, statistic))
    if not p_value < alpha:
        return Decision("friedman", best, nobody, rank_sums, statistic, p_value, None)
    freedom = (n - 1) * (k - 1)
    # n·spread − between is Conover's n·A − ΣR², from smaller terms.
    residual = max(n * spread - between, 0.0)
    critical = float(stdtrit(freedom, 1 - alpha / 2)) * math.sqrt(2 * residual / freedom)
    leaving = rank_sums - rank_sums[best] > critical
    return Decision("friedman", best, leaving, rank_sums, statistic, p_value, critical)


def wilcoxon(costs: Floats, confidence: float) -> Decision:
    """The two-sided signed-rank test. The pseudo-median of the differences says which is better."""
    first, second = costs.T
    lead = (np.count_nonzero(first > second) - np.count_nonzero(first < second)) / 2
    rank_sums = 1.5 * len(costs) + np.array([lead, -lead])
    leaving = np.zeros(2, dtype=bool)
    nonzero = differences(first, second)[first != second]
    if not len(nonzero):
        return Decision("wilcoxon", 0, leaving, rank_sums, None, None, None)
    statistic, p_value = _signed_rank(nonzero, had_zeros=len(nonzero) < len(costs))
    best = int(_pseudo_median_is_positive(nonzero))
    leaving[1 - best] = p_value < 1 - confidence
    return Decision("wilcoxon", best, leaving, rank_sums, statistic, p_value, None)


def means(costs: Floats) -> Floats:
    """Of each column. One run that counts as the worst outweighs any that are infinitely good."""
    with np.errstate(invalid="ignore"):
        found = (costs / len(costs)).sum(axis=0)  # dividing first keeps the largest floats finite
    return np.where(np.isnan(found), np.inf, found)


def paired_t(costs: Floats, capped: NDArray[np.bool_], confidence: float) -> Decision:
    """Student's two-sided paired test of each candidate against the one with the best mean.

    A capped run counts at its limit, which can only flatter its candidate. So such a one is never the best.
    """
    n, scores, exact = len(costs), means(costs), capped.sum(axis=0) == 0
    best = int(np.lexsort((scores, ~exact))[0])
    gaps = np.column_stack([differences(column, costs[:, best]) for column in costs.T])
    scale = np.abs(gaps).max(axis=0, initial=np.finfo(float).tiny)
    spread = (gaps / scale).std(axis=0, ddof=1) if n > 1 else np.full(len(scores), np.inf)
    with np.errstate(over="ignore"):
        margins = float(stdtrit(max(n - 1, 1), (1 + confidence) / 2)) * spread / math.sqrt(n) * scale
    leaving = exact[best] & (means(gaps) > margins) & (scores > scores[best])
    return Decision("t-test", best, leaving, scores, None, None, None, margins)


def outrun(costs: Floats, capped: NDArray[np.bool_], factor: float) -> Decision:
    """No significance test: who has already needed more than `factor` times the first one's effort."""
    scores = means(costs)
    leaving = (scores > max(factor, 1.0) * scores[0]) & ~capped[:, 0].any()
    return Decision("outrun", 0, leaving, scores, factor, None, None)


def differences(first: Floats, second: Floats) -> Floats:
    """first − second. Equal costs differ by 0; an infinite difference is larger than all others."""
    with np.errstate(invalid="ignore", over="ignore"):
        result = np.where(first == second, 0.0, first - second)
    largest = float(np.abs(result[np.isfinite(result)]).max(initial=0.0))
    beyond = min(2 * largest + 1, float(np.finfo(float).max))
    return np.nan_to_num(result, posinf=beyond, neginf=-beyond)


def _signed_rank(nonzero: Floats, *, had_zeros: bool) -> tuple[float, float]:
    m = len(nonzero)
    ranked = ranks(np.abs(nonzero)[None])[0]
    statistic = float(ranked[nonzero > 0].sum())
    # ΣR²/4 is the variance with its tie correction; it is at its largest when nothing ties.
    variance = float(np.square(ranked).sum()) / 4
    if m < EXACT_BELOW and not had_zeros and 24 * variance == m * (m + 1) * (2 * m + 1):
        tail = int(min(statistic, m * (m + 1) / 2 - statistic))
        return statistic, min(1.0, 2 * float(signed_rank_cdf(m)[tail]))
    distance = max(abs(statistic - m * (m + 1) / 4) - 0.5, 0.0)
    return statistic, 2 * float(ndtr(-distance / math.sqrt(variance)))


@cache
def signed_rank_cdf(m: int) -> Floats:
    ways = np.zeros(m * (m + 1) // 2 + 1)
    ways[0] = 1
    for rank in range(1, m + 1):
        ways[rank:] = ways[rank:] + ways[:-rank]
    return np.cumsum(ways) / 2.0**m


def _pseudo_median_is_positive(values: Floats) -> bool:
    # Counting the positive Walsh averages settles the sign without forming all m²/2 of them.
    m, halves = len(values), np.sort(values) / 2
    partners = np.maximum(np.searchsorted(halves, -halves, side="right"), np.arange(m))
    excess = 2 * int((m - partners).sum()) - m * (m + 1) // 2
    if excess:
        return excess > 0
    return bool(np.median(np.add.outer(halves, halves)[np.triu_indices(m)]) > 0)
