"""Costs of a few candidates, with the difficulty of their instances or blocks taken out."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from frace.mining.scores import two_way
from frace.racing.records import Floats


class Levelled(NamedTuple):
    """`runs` gains `difficulty`: a factor if all costs are positive, and otherwise a term."""

    runs: pd.DataFrame
    is_ratio: bool
    scatter: float  # of single runs around the fit; in logarithms if `is_ratio`

    @property
    def relative(self) -> pd.Series:
        return self._less(self.runs["given"], self.runs["difficulty"])

    def plain(self) -> Self:
        """With the difficulty left in."""
        return self._replace(runs=self.runs.assign(difficulty=1.0 if self.is_ratio else 0.0))

    def averages(self, average: str) -> pd.Series:
        """Each candidate's median or mean, relative to the difficulty of its runs."""
        runs, candidates = self.runs, self.runs["candidate"]
        if average == "median":
            return 2 * (self.relative / 2).groupby(candidates).median()
        size = candidates.map(candidates.value_counts())  # dividing first keeps the largest floats finite
        means = runs[["given", "difficulty"]].div(size, axis=0).groupby(candidates).sum()
        return self._less(means["given"], means["difficulty"])

    def _less(self, costs: pd.Series, difficulty: pd.Series) -> pd.Series:
        return costs / difficulty if self.is_ratio else costs - difficulty


def levelled(runs: pd.DataFrame) -> Levelled:
    """`runs` are some of a snapshot's."""
    known = runs[np.isfinite(runs["given"]) & ~runs["capped"]]
    costs: Floats = known["given"].to_numpy()
    is_ratio = bool((costs > 0).all())
    if known.empty:
        return Levelled(runs.assign(difficulty=1.0), is_ratio, 0.0)
    scale = 1.0 if is_ratio else float(np.abs(costs).max()) or 1.0
    values = np.log(costs) if is_ratio else costs / scale
    fit = two_way(known["candidate"], known["group"], values)
    freedom = len(known) - known["candidate"].nunique() - known["group"].nunique() + 1
    scatter = np.sqrt(np.sum((values - sum(fit)) ** 2) / freedom) if freedom > 0 else 0.0
    parts = pd.Series(fit.of_group).groupby(known["group"].to_numpy()).first()
    part = runs["group"].map(parts).fillna(parts.max())  # what none of them finished is hard
    with np.errstate(over="ignore"):
        difficulty = (np.exp(part) if is_ratio else scale * part).clip(
            -np.finfo(float).max, np.finfo(float).max
        )
    return Levelled(runs.assign(difficulty=difficulty), is_ratio, scale * float(scatter))
