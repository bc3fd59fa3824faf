"""Figures that compare candidates which ran on different blocks, and against different rivals.

`runs` is a table from `used_runs`. Runs of one *group* faced the same difficulty.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.linalg import LinearOperator, cg

from frace.racing.records import Floats

PLACE_DOUBT, LAG_DOUBT = 3.0, 1.0  # a candidate is taken to have had this many more runs, all middling
WIDEST_GAP = 100.0  # in typical gaps: that of a failure
SEED_SHARE = 0.75  # of the variance among a candidate's runs; if seeds explain more, they set groups apart


class TwoWay(NamedTuple):
    """A part for each run."""

    of_candidate: Floats
    of_group: Floats


def two_way(
    candidates: pd.Series,
    groups: pd.Series,
    values: Floats,
    weights: Floats | None = None,
    doubt: float = 0.0,
) -> TwoWay:
    """The least-squares fit of each value as its candidate's part plus its group's."""
    candidate, group = pd.factorize(candidates)[0], pd.factorize(groups)[0]
    weight = np.ones(len(values)) if weights is None else weights
    counts, sizes = np.bincount(candidate, weight) + doubt, np.bincount(group, weight)

    def group_means(each: Floats) -> Floats:
        return (np.bincount(group, weight * each) / sizes)[group]

    def leads(each: Floats) -> Floats:
        return np.asarray(np.bincount(candidate, weight * (each - group_means(each))), float)

    # With the groups' parts eliminated, one equation for each candidate is left.
    shape = (len(counts), len(counts))
    system = LinearOperator(shape, lambda own: leads(own[candidate]) + (doubt + 1e-9) * own, dtype=float)
    scaling = LinearOperator(shape, lambda own: own / counts, dtype=float)
    own = cg(system, leads(values), M=scaling, rtol=1e-6, maxiter=200)[0][candidate]
    return TwoWay(own, group_means(values - own))


def ranks_within(runs: pd.DataFrame, groups: pd.Series) -> pd.Series:
    """Each run's place, from 0 (best) to 1. A capped run lies midway between its bound and the last place."""
    cost, capped = runs["cost"], runs["capped"]
    costs = cost.mask(capped, np.nextafter(cost[capped], np.inf)).groupby(groups)  # a bound loses a tie
    size, rank = costs.transform("size"), costs.rank()
    if capped.any():
        rank = rank.mask(capped, (costs.rank(method="min") + size) / 2)
    return ((rank - 1) / (size - 1)).fillna(0.5)


def groups_of(runs: pd.DataFrame) -> pd.Series:
    """The instances; or the blocks, if a seed moves all costs together."""
    repeated = runs[runs.duplicated(["candidate", "instance"], keep=False)]
    cells = repeated.groupby(["candidate", "instance"]).ngroup()
    freedom = len(repeated) - cells.nunique()
    left = freedom - repeated["block"].nunique() + repeated["instance"].nunique()
    if left < 1:
        return runs["instance"]
    ranks = ranks_within(runs, runs["instance"])[repeated.index]
    spread = ((ranks - ranks.groupby(cells).transform("mean")) ** 2).sum() / freedom
    unexplained = ((ranks - sum(two_way(cells, repeated["block"], ranks.to_numpy()))) ** 2).sum() / left
    return runs["block" if unexplained < (1 - SEED_SHARE) * spread else "instance"]


def places(runs: pd.DataFrame, groups: pd.Series, *, by_mean: bool) -> pd.Series:
    """Each candidate's place, from 1, by its ranks within groups and the strength of its rivals there.

    `by_mean` gives more weight to the groups in which costs differ more, as a mean does.
    """
    return _by_candidate(runs, groups, ranks_within(runs, groups), by_mean, PLACE_DOUBT).rank()


def lags(runs: pd.DataFrame, groups: pd.Series, *, by_mean: bool) -> pd.Series:
    """How far each candidate is behind the best, from each run's log(1 + gap / its group's typical gap).

    Ranks would blow up the noise among the many good candidates of a search, and costs would show only its
    few terrible ones. A capped run is a typical gap behind its bound.
    """
    cost = runs["cost"].clip(lower=-np.finfo(float).max) / 2  # halves, so that no gap overflows
    gap = cost - cost.groupby(groups).transform("min")
    typical = (gap.where((gap > 0) & (gap < np.inf)) / 2).groupby(groups).transform("median").fillna(1)
    relative = (gap / typical / 2).fillna(0) + runs["capped"]
    lag = _by_candidate(runs, groups, np.log1p(relative.clip(upper=WIDEST_GAP)), by_mean, LAG_DOUBT)
    return lag - lag.min()


def _by_candidate(
    runs: pd.DataFrame, groups: pd.Series, values: pd.Series, by_mean: bool, doubt: float
) -> pd.Series:
    fit = two_way(
        runs["candidate"], groups, values.to_numpy(), _weights(runs, groups) if by_mean else None, doubt
    )
    return pd.Series(fit.of_candidate).groupby(runs["candidate"].to_numpy()).first().round(9)


def _weights(runs: pd.DataFrame, groups: pd.Series) -> Floats | None:
    finite = runs["cost"].where(np.isfinite(runs["cost"]))
    costs = (finite / (finite.abs().max() or 1)).groupby(groups)
    spread = np.sqrt((costs.transform("median") - costs.transform("min")).fillna(0).to_numpy())
    return np.maximum(spread / spread.mean(), 0.01) if spread.any() else None
