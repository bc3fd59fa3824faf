"""The tables of impacts, interactions and level effects, for each experiment and overall."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtr

from frace.mining.clusters import SIGNIFICANCE
from frace.mining.design import INACTIVE, Experiment, Floats, Parameter
from frace.mining.impact import holm, holm_over_pairs, pair_effects


def interactions(experiments: dict[str, Experiment], names: Sequence[str]) -> pd.DataFrame:
    """Every cell of each experiment's matrix, as published: both orders of a pair, and the diagonal."""
    interaction, p, contrast, contrast_p = np.stack(
        [pair_effects(one) for one in experiments.values()], axis=1
    )
    columns = {
        "interaction": interaction,
        "p": p,
        "p_corrected": holm_over_pairs(p),
        "contrast": contrast,
        "contrast_p": contrast_p,
        "contrast_p_corrected": holm_over_pairs(contrast_p),
    }
    index = pd.MultiIndex.from_product(
        [list(experiments), names, names], names=["experiment", "first", "second"]
    )
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()


def impacts(
    interactions: pd.DataFrame, experiments: dict[str, Experiment], importance: Floats
) -> pd.DataFrame:
    diagonal = interactions[interactions["first"] == interactions["second"]].reset_index(drop=True)
    table = diagonal.rename(columns={"first": "parameter", "interaction": "impact"})
    table["importance"] = importance.ravel()
    table["active"] = np.concatenate([one.active.sum(axis=0) for one in experiments.values()])
    table["on"] = np.concatenate([one.on.sum(axis=0) for one in experiments.values()])
    return table[["experiment", "parameter", "active", "on", "importance", "impact", "p", "p_corrected"]]


def overall_interactions(
    each: pd.DataFrame, experiments: dict[str, Experiment], names: Sequence[str]
) -> pd.DataFrame:
    """Means over the experiments, tested on each configuration's mean cost."""
    table = interactions({"all": _pooled(list(experiments.values()))}, names).drop(columns="experiment")
    means = each.groupby(["first", "second"], sort=False)[["interaction", "contrast"]].mean()
    table[means.columns] = means.to_numpy()
    # A parameter that varies only from one experiment to the next has nothing to test.
    table.loc[table["interaction"].isna(), ["p", "p_corrected"]] = np.nan
    table.loc[table["contrast"].isna(), ["contrast_p", "contrast_p_corrected"]] = np.nan
    return table


def _pooled(experiments: Sequence[Experiment]) -> Experiment:
    """Experiments share their configurations, so counting each row as new evidence would overstate it."""
    if len(experiments) == 1:
        return experiments[0]
    codes = np.concatenate([one.codes for one in experiments])
    cost = np.concatenate([one.cost - one.cost.mean() for one in experiments])
    configuration = pd.DataFrame(codes).groupby(list(range(codes.shape[1]))).ngroup().to_numpy()
    _, first, counts = np.unique(configuration, return_index=True, return_counts=True)
    on = np.concatenate([one.on for one in experiments])
    return Experiment(np.bincount(configuration, cost) / counts, codes[first], on[first])


def distinct_pairs(overall: pd.DataFrame) -> pd.DataFrame:
    """Each pair once, the strongest contrast first."""
    position = {name: place for place, name in enumerate(overall["first"].unique())}
    once = overall[overall["first"].map(position) < overall["second"].map(position)]
    once = once.dropna(subset="interaction")
    return once.sort_values("contrast", key=abs, ascending=False, kind="stable", ignore_index=True)


def level_effects(
    experiments: dict[str, Experiment], parameters: Sequence[Parameter], *, maximize: bool
) -> pd.DataFrame:
    """A level's effect is its mean cost less the mean wherever the parameter is active."""
    rows = []
    for label, experiment in experiments.items():
        for parameter, codes in zip(parameters, experiment.codes.T, strict=True):
            level, cost = (
                parameter.level_of_code[codes[codes != INACTIVE]],
                experiment.cost[codes != INACTIVE],
            )
            counts, sums = np.bincount(level), np.bincount(level, cost)
            for position in np.flatnonzero(counts):
                mean = sums[position] / counts[position]
                effect = mean - sums.sum() / counts.sum() if counts[position] < len(cost) else np.nan
                rows.append(
                    (
                        label,
                        parameter.name,
                        position,
                        parameter.levels[position],
                        counts[position],
                        -mean if maximize else mean,
                        effect,
                    )
                )
    columns = ["experiment", "parameter", "order", "level", "configurations", "mean", "effect"]
    return pd.DataFrame(rows, columns=columns)


def overall_levels(each: pd.DataFrame) -> pd.DataFrame:
    groups = each.groupby([pd.factorize(each["parameter"])[0], "order"])
    table = groups.agg(
        parameter=("parameter", "first"),
        level=("level", "first"),
        configurations=("configurations", "sum"),
        mean=("mean", "mean"),
        effect=("effect", "mean"),
    )
    return table.reset_index(drop=True)


def summary(
    parameters: Sequence[Parameter], overall: pd.DataFrame, impacts: pd.DataFrame, levels: pd.DataFrame
) -> pd.DataFrame:
    diagonal = overall[overall["first"] == overall["second"]].set_index("first")
    clear = impacts["impact"].where(impacts["p_corrected"] < SIGNIFICANCE)
    differing = levels[levels.groupby("parameter")["effect"].transform("nunique") > 1]
    columns = {
        "importance": impacts.groupby("parameter")["importance"].mean(),
        "best_level": differing.sort_values("effect").groupby("parameter")["level"].first(),
        "on": pd.Series({parameter.name: parameter.on for parameter in parameters}),
        "impact": diagonal["interaction"],
        "p": diagonal["p"],
        "p_corrected": diagonal["p_corrected"],
        "helps": (clear > 0).groupby(impacts["parameter"]).sum(),
        "hurts": (clear < 0).groupby(impacts["parameter"]).sum(),
    }
    return pd.DataFrame(columns, diagonal.index.rename("parameter")).reset_index()


def paired_p(runs: pd.DataFrame, parameters: Sequence[Parameter]) -> Floats:
    """Student's test on each parameter's impact block by block, corrected by Holm's method.

    The rank test draws its power from the number of configurations, which a small grid lacks.
    """
    p = np.full(len(parameters), np.nan)
    for position, parameter in enumerate(parameters):
        codes = parameter.codes[runs["row"]]
        on, off = codes >= parameter.first_on, (codes < parameter.first_on) & (codes != INACTIVE)
        means = [runs[side].groupby("block")["cost"].mean() for side in (off, on)]
        impact = (means[0] - means[1]).dropna()
        if len(impact) > 1:
            rounding = 1e-12 * runs["cost"].abs().max() + 1e-300
            p[position] = 2 * stdtr(len(impact) - 1, -abs(impact.mean()) / max(impact.sem(), rounding))
    return holm(p)
