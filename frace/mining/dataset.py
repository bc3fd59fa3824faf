"""The data to mine, wherever it came from."""

import math
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from frace.errors import InputError

MOST_TREES = 10_000
FAILURE_MARGIN = 0.1
HUGE = 1e300  # targets return the largest float to mean infinity, and sums of it overflow


@dataclass(frozen=True)
class Question:
    """The user's choice of what to mine."""

    cost: str | None = None
    by: list[str] | None = None
    parameters: list[str] | None = None
    maximize: bool = False
    ert_max: float | None = None
    all_runs: bool = False
    trees: int | None = None

    def __post_init__(self) -> None:
        if self.trees is not None and not (
            isinstance(self.trees, Integral) and 1 <= self.trees <= MOST_TREES
        ):
            raise InputError(f"trees cannot be {self.trees!r}. Give a whole number from 1 to {MOST_TREES:,}.")
        if self.ert_max is not None and (self.cost or self.maximize or not 0 < self.ert_max < math.inf):
            raise InputError(
                "--ert-max is the runs times the budget, above 0, and replaces --cost and --maximize."
            )


class Change(NamedTuple):
    """The rows of a race's default and of its leader."""

    default: int
    leader: int
    runs: np.ndarray | None  # behind each row of a single experiment


@dataclass
class Dataset:
    """`costs` and `params` share their rows: one for each configuration in each experiment."""

    title: str
    costs: pd.DataFrame  # experiment and cost, perhaps ert and fce
    params: pd.DataFrame  # missing where a parameter is inactive
    runs: pd.DataFrame | None  # what the costs are means of: row, block and cost
    paired: bool = False  # every configuration ran on every block
    maximize: bool = False
    descriptive: bool = False  # results influenced which rows exist
    measure: Literal["cost", "lag"] = "cost"
    change: Change | None = None
    declared: dict[str, list[Any]] = field(default_factory=dict)  # the order of each parameter's categories
    notes: list[str] = field(default_factory=list)


def fill_failures(cost: pd.Series, groups: pd.Series, *, maximize: bool) -> tuple[pd.Series, list[str]]:
    """Put each cost that is not finite just past the worst of its group, with a note if there is any.

    Leaving failures out would flatter the levels that cause them. A group of failures alone stays missing.
    """
    sign = -1 if maximize else 1
    signed = sign * cost
    finite = signed.where(signed.abs() < HUGE)
    count = int(finite.isna().sum())
    if not count:
        return cost, []
    worst, best = finite.groupby(groups).transform("max"), finite.groupby(groups).transform("min")
    margin = FAILURE_MARGIN * (worst - best).where(worst > best, worst.abs().clip(lower=1))
    filled = finite.fillna((best - margin).where((cost <= -HUGE) & (not maximize), worst + margin))
    note = (
        f"{count:,} of {len(cost):,} costs are missing or infinite; each counts as just past the finite ones."
    )
    return sign * filled, [note]


def one_row_each(costs: pd.DataFrame, params: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """Average the rows that repeat a configuration in an experiment. Also returns each old row's new one."""
    keys = [costs["experiment"], *(column for _, column in params.items())]
    row = costs.groupby(keys, dropna=False, sort=False, observed=True).ngroup()
    first = ~row.duplicated()
    if not first.all():
        costs = costs[["experiment"]].assign(cost=costs["cost"].groupby(row).transform("mean"))
    return costs[first].reset_index(drop=True), params[first].reset_index(drop=True), row


def experiment_labels(keys: pd.DataFrame) -> pd.Series:
    """Names such as "dimension 5, function 10", as categories in the order of the keys."""
    if keys.columns.empty:
        return pd.Series("all", index=keys.index, dtype="category")
    codes = keys.groupby(list(keys.columns), dropna=False).ngroup().to_numpy()
    distinct = keys.iloc[np.unique(codes, return_index=True)[1]].to_dict("records")
    labels = [
        ", ".join(f"{name} {value}" for name, value in key.items() if pd.notna(value)) for key in distinct
    ]
    return pd.Series(
        pd.Categorical.from_codes(codes, [label or "other" for label in labels]), index=keys.index
    )
