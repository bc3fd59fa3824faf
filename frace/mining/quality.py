"""The quality q of van Rijn et al. (2017), which puts successful and failing optimisers on one scale."""

import numpy as np
import pandas as pd

PRECISION = 1e-8


def quality(ert: pd.Series, fce: pd.Series, ert_max: float) -> pd.Series:
    """q for the configurations of one experiment: up to 1 where the ERT is finite, and up to 2 elsewhere."""
    decades = np.log(fce.clip(lower=PRECISION) / PRECISION)
    largest = decades[np.isfinite(decades)].max()
    missed = 1 + (decades / largest).fillna(1).clip(upper=1)
    return (ert / ert_max).where(np.isfinite(ert), missed)


def quality_of_runs(runs: pd.DataFrame, budget: int) -> pd.DataFrame:
    """ERT, FCE and q for each candidate of one experiment.

    `runs` has the columns candidate, evaluations, first_hit and best_error. A run without them failed: it
    counts as a miss that used the whole budget and ended on the experiment's worst error.
    """
    filled = runs.fillna({"evaluations": budget, "best_error": runs["best_error"].max()})
    groups = filled.groupby("candidate")
    ert = groups["evaluations"].sum() / groups["first_hit"].count()
    fce = groups["best_error"].mean()
    q = quality(ert, fce, groups.size().max() * budget)
    return pd.DataFrame({"ert": ert.where(np.isfinite(ert)), "fce": fce, "cost": q})
