"""What mining finds, as tables."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from frace.mining.clusters import Web, chance_table, cluster_table, correlation_table
from frace.mining.progression import Curves

POOR_FIT = 0.1


@dataclass(frozen=True, eq=False)
class Mining:
    """A positive impact means that "on" helps. A negative effect or contrast means a better cost."""

    title: str
    maximize: bool
    descriptive: bool  # results influenced which configurations were run, so the findings may be biased
    notes: list[str]
    # Means over the experiments.
    parameters: pd.DataFrame = field(repr=False)
    levels: pd.DataFrame = field(repr=False)
    pairs: pd.DataFrame = field(repr=False)
    # The same for each experiment.
    experiments: pd.DataFrame = field(repr=False)
    impacts: pd.DataFrame = field(repr=False)
    level_effects: pd.DataFrame = field(repr=False)
    interactions: pd.DataFrame = field(repr=False)
    costs: pd.DataFrame = field(repr=False)
    curves: Curves = field(repr=False)  # [experiment, parameter, point]
    webs: list[Web] = field(repr=False)

    @property
    def importance(self) -> dict[str, float]:
        return self.parameters.set_index("parameter")["importance"].to_dict()

    @property
    def impact(self) -> dict[str, float]:
        return self.parameters.set_index("parameter")["impact"].to_dict()

    def extent(self) -> str:
        sizes, count = self.experiments["configurations"], len(self.experiments)
        each = f"{sizes.min():,}" + (f" to {sizes.max():,}" if sizes.nunique() > 1 else "")
        return f"{each} configurations in " + (
            f"each of {count:,} experiments." if count > 1 else "one experiment."
        )

    def fit(self) -> str:
        r2 = self.experiments["r2"].dropna()
        if r2.empty:
            return "The configurations are too few, or their costs too alike, to test the forest's fit."
        spread = f" on average, from {r2.min():.2f} to {r2.max():.2f}" if len(r2) > 1 else ""
        advice = " That is a poor fit: the importances mostly describe noise." if r2.mean() < POOR_FIT else ""
        return f"On configurations that the trees did not see, R² is {r2.mean():.2f}{spread}.{advice}"

    @cached_property
    def correlations(self) -> pd.DataFrame:
        return correlation_table(self.webs)

    @cached_property
    def clusters(self) -> pd.DataFrame:
        return cluster_table(self.webs)

    @cached_property
    def chance(self) -> pd.DataFrame:
        return chance_table(self.webs)
