"""What mining finds, as tables."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from frace.mining import clusters, progression
from frace.mining.design import Experiment
from frace.mining.effects import SIGNIFICANCE

POOR_FIT = 0.1
LARGE_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Mining:
    """A positive impact means that "on" helps. A negative effect or contrast means a better cost."""

    title: str
    maximize: bool
    descriptive: bool  # results influenced which configurations were run, so the findings may be biased
    measure: str  # "cost", or "lag" where costs could not be compared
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
    _experiments: dict[str, Experiment] = field(repr=False)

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

    def leading(self) -> pd.DataFrame:
        """`parameters` for reading: first the changes from the default that gained, then by importance."""
        table = self.parameters.sort_values("importance", ascending=False, kind="stable")
        return table.loc[self.gains().index.append(table.index).unique()]

    def gains(self) -> pd.DataFrame:
        """The rows of `parameters` whose change from the default gave much of the gain, the largest first."""
        gain = self.parameters.get("change_gain", pd.Series(0.0, self.parameters.index))
        return self.parameters.loc[gain[gain > LARGE_SHARE * gain.clip(0).sum()].sort_values().index[::-1]]

    def impacts_by_experiment(self) -> pd.DataFrame:
        """For reading: each impact with what counts as on."""
        ordered = self.leading()[["parameter", "on"]]
        each = ordered.merge(self.impacts.drop(columns="on"))
        return each[["on", "experiment", "impact", "best_level", "p_corrected", "p_levels"]]

    def clear_pairs(self) -> pd.DataFrame:
        """The rows of `pairs` that were shown to interact, overall or in some experiment."""
        return self.pairs[(self.pairs["contrast_p_corrected"] < SIGNIFICANCE) | (self.pairs["found_in"] > 0)]

    def synergies(self) -> pd.DataFrame:
        """For reading: `pairs` with their levels, and each contrast turned so that positive is better."""
        pairs = self.pairs.dropna(subset="contrast")
        columns = {
            side: pairs[side]
            + pairs[f"{side}_level"].map(" = {}".format, na_action="ignore").fillna("").astype(str)
            for side in ("first", "second")
        }
        columns |= {"synergy": 0 - pairs["contrast"], "p_corrected": pairs["contrast_p_corrected"]}
        columns |= {"experiments": pairs["found_in"]} if len(self.experiments) > 1 else {}
        return pd.DataFrame(columns).assign(interaction_impact=pairs["interaction"])

    @cached_property
    def curves(self) -> progression.Curves:
        """[experiment, parameter, point]"""
        experiments = self._experiments.values()
        points = min(progression.MOST_POINTS, max(len(one.cost) for one in experiments))
        each = [progression.curves(one, progression.ranking(one.cost)[None], points) for one in experiments]
        return progression.Curves(*map(np.concatenate, zip(*each, strict=True)))

    @cached_property
    def curve_sets(self) -> list[clusters.CurveSet]:
        given = self._experiments, list(self.parameters["parameter"]), self.curves
        return [*clusters.between_parameters(*given), *clusters.between_experiments(*given)]

    @cached_property
    def correlations(self) -> pd.DataFrame:
        return clusters.correlation_table(self.curve_sets)

    @cached_property
    def chance(self) -> pd.DataFrame:
        return clusters.chance_table(self.curve_sets)

    @cached_property
    def clusters(self) -> pd.DataFrame:
        return clusters.cluster_table(self.curve_sets)
