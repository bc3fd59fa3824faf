"""The tables of impacts, interactions and level effects, for each experiment and overall."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from frace.mining.additive import Additive, Contrasts
from frace.mining.design import INACTIVE, Experiment, Floats, Noise, Parameter, told_apart
from frace.mining.impact import Pairs, holm_over_pairs, pair_effects
from frace.racing.estimates import holm

SIGNIFICANCE = 0.05
BEST_SHARE = 0.1  # of the configurations, whose values make the best part of a range


class Effects(NamedTuple):
    """All that is measured in one experiment."""

    experiment: Experiment
    pairs: Pairs
    contrasts: Contrasts
    level_p: Floats
    levels: pd.DataFrame
    best_levels: list[str | None]


def measure(experiment: Experiment, parameters: list[Parameter], *, steered: bool) -> Effects:
    """A search moves all parameters at once, so if `steered`, each is measured apart from the others."""
    additive, pairs = Additive(experiment, parameters, steered=steered), pair_effects(experiment)
    rows, best_levels = list[_Level](), list[str | None]()
    for column, parameter in enumerate(parameters):
        own = experiment.only(column)._replace(cost=additive.own_costs[:, column])
        if steered:
            for matrix, alone in zip(pairs, pair_effects(own), strict=True):
                matrix[column, column] = alone.item()
        active = own.active[:, 0]
        codes, raw, apart = own.codes[active, 0], experiment.cost[active], own.cost[active]
        level = parameter.level_of_code[codes]
        rows += _level_rows(parameter, level, apart if steered else raw)
        if not len(raw) or not np.ptp(apart):
            best_levels.append(None)
        elif parameter.binned_values:
            best_levels.append(_best_range(parameter, codes, raw if steered else apart))
        else:
            best_levels.append(parameter.levels[_best_level(level, apart)])
    contrasts, level_p = additive.contrasts(), additive.level_p()
    if steered:  # what an idle parameter seems to do with another is the path of the search
        idle = ~(holm(level_p) < SIGNIFICANCE)
        for matrix in (contrasts.contrast, contrasts.p):
            matrix[idle], matrix[:, idle] = np.nan, np.nan
    return Effects(
        experiment, pairs, contrasts, level_p, pd.DataFrame(rows, columns=_Level._fields), best_levels
    )


class _Level(NamedTuple):
    parameter: str
    order: int
    level: str
    configurations: int
    mean: float
    effect: float  # the mean, less the mean wherever the parameter is active


def _level_rows(parameter: Parameter, level: np.ndarray, cost: Floats) -> list[_Level]:
    counts, sums = np.bincount(level), np.bincount(level, cost)
    present = np.flatnonzero(counts)
    means, centre = sums[present] / counts[present], sums.sum() / len(cost) if len(present) > 1 else np.nan
    return [
        _Level(parameter.name, order, parameter.levels[order], counts[order], mean, mean - centre)
        for order, mean in zip(present.tolist(), means, strict=True)
    ]


def _best_level(level: np.ndarray, cost: Floats) -> int:
    """A level that was seldom tried must lead by more."""
    cost = (cost - cost.mean()) / np.ptp(cost)
    present, level, counts = np.unique(level, return_inverse=True, return_counts=True)
    means = np.bincount(level, cost) / counts
    return int(present[np.argmin(means + (cost - means[level]).std() / np.sqrt(counts))])


def _best_range(parameter: Parameter, codes: np.ndarray, cost: Floats) -> str:
    """Where the best configurations lie. A bin would not do: the best values may be at a bad one's edge."""
    leading = codes[cost <= np.quantile(cost, BEST_SHARE, method="higher")]
    ends = [codes[cost.argmin()], *np.quantile(leading, [0.02, 0.98], method="nearest")]
    return " to ".join(
        told_apart([parameter.binned_values[end] for end in sorted({min(ends), max(ends)})], 4)
    )


def pooled(experiments: list[Experiment]) -> Experiment:
    """Experiments share their configurations, so counting each row as new evidence would overstate it."""
    codes, on = (np.concatenate([getattr(one, name) for one in experiments]) for name in ("codes", "on"))
    cost = np.concatenate([one.cost - one.cost.mean() for one in experiments])
    configuration = pd.DataFrame(codes).groupby(list(range(codes.shape[1]))).ngroup().to_numpy()
    _, first, counts = np.unique(configuration, return_index=True, return_counts=True)
    origin = np.repeat(np.arange(len(experiments)), [len(one.cost) for one in experiments])
    noise = Noise.of(configuration, origin, cost)
    return Experiment(np.bincount(configuration, cost) / counts, codes[first], on[first], noise)


def interactions(each: dict[str, Effects], parameters: list[Parameter]) -> pd.DataFrame:
    """Every cell of each experiment's matrix, as published: both orders of a pair, and the diagonal."""
    interaction, p = np.stack([one.pairs for one in each.values()], axis=1)
    contrast, contrast_p, level = np.stack([one.contrasts for one in each.values()], axis=1)
    labels = np.empty(level.shape, object)
    for row, parameter in enumerate(parameters):
        labels[:, row] = np.array([*parameter.levels, None], object)[level[:, row].astype(int)]
    columns = {
        "interaction": interaction,
        "p": p,
        "p_corrected": holm_over_pairs(p),
        "contrast": contrast,
        "contrast_p": contrast_p,
        "contrast_p_corrected": holm_over_pairs(contrast_p),
        "first_level": labels,
        "second_level": labels.swapaxes(1, 2),
    }
    names = [parameter.name for parameter in parameters]
    index = pd.MultiIndex.from_product([list(each), names, names], names=["experiment", "first", "second"])
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()


def impacts(interactions: pd.DataFrame, each: dict[str, Effects], importance: Floats) -> pd.DataFrame:
    diagonal = interactions[interactions["first"] == interactions["second"]].reset_index(drop=True)
    level_p = holm(np.concatenate([one.level_p for one in each.values()]))
    best = pd.Series([level for one in each.values() for level in one.best_levels], dtype="str")
    # A lone parameter without repeats leaves nothing to test its levels against.
    is_shown = (level_p < SIGNIFICANCE) | (np.isnan(level_p) & (importance.shape[1] == 1))
    return pd.DataFrame(
        {
            "experiment": diagonal["experiment"],
            "parameter": diagonal["first"],
            "active": np.concatenate([one.experiment.active.sum(axis=0) for one in each.values()]),
            "on": np.concatenate([one.experiment.on.sum(axis=0) for one in each.values()]),
            "importance": importance.ravel(),
            "impact": diagonal["interaction"],
            "p": diagonal["p"],
            "p_corrected": diagonal["p_corrected"],
            "p_levels": level_p,
            "best_level": best.where(is_shown),
        }
    )


def distinct_pairs(overall: pd.DataFrame, each: pd.DataFrame) -> pd.DataFrame:
    """Each pair once, from the clearest. `overall` has the interactions of the pooled experiments."""
    by_pair = each.assign(found_in=each["contrast_p_corrected"] < SIGNIFICANCE).groupby(
        ["first", "second"], sort=False
    )
    table = overall.drop(columns="experiment").assign(
        interaction=by_pair["interaction"].mean().to_numpy(), found_in=by_pair["found_in"].sum().to_numpy()
    )
    position = {name: place for place, name in enumerate(table["first"].unique())}
    once = table[table["first"].map(position) < table["second"].map(position)].dropna(subset="interaction")
    order = once.assign(contrast=-once["contrast"].abs(), found_in=-once["found_in"]).sort_values(
        ["contrast_p_corrected", "found_in", "contrast"]
    )
    return once.loc[order.index].reset_index(drop=True)


def level_effects(each: dict[str, Effects], *, maximize: bool) -> pd.DataFrame:
    table = pd.concat({label: one.levels for label, one in each.items()}, names=["experiment"])
    table = table.reset_index("experiment").reset_index(drop=True)
    return table.assign(mean=-table["mean"]) if maximize else table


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


def summary(parameters: list[Parameter], overall: pd.DataFrame, each: pd.DataFrame) -> pd.DataFrame:
    """Means over `each` experiment's impacts, with the tests of the pooled experiments."""
    clear = each["impact"].where(each["p_corrected"] < SIGNIFICANCE)
    by_parameter = each.assign(helps=clear > 0, hurts=clear < 0).groupby("parameter", sort=False)
    means = by_parameter[["importance", "impact"]].mean()
    # A parameter that varies only from one experiment to the next has nothing to test.
    tests = overall.set_index("parameter").where(means["impact"].notna(), axis=0)
    on = pd.Series({parameter.name: parameter.on for parameter in parameters}, name="on")
    columns = [means["importance"], tests["best_level"], on, means["impact"]]
    columns += [tests[["p", "p_corrected"]], by_parameter[["helps", "hurts"]].sum(), tests["p_levels"]]
    return pd.concat(columns, axis=1).rename_axis("parameter").reset_index()


def paired_p(runs: pd.DataFrame, parameters: list[Parameter]) -> Floats:
    """Student's test on each parameter's impact block by block, corrected by Holm's method.

    The rank test draws its power from the number of configurations, which a small grid lacks.
    """
    p, cost = np.full(len(parameters), np.nan), runs["cost"] / (runs["cost"].abs().max() or 1)
    for position, parameter in enumerate(parameters):
        codes = parameter.codes[runs["row"]]
        on, off = codes >= parameter.first_on, (codes < parameter.first_on) & (codes != INACTIVE)
        means = [cost[side].groupby(runs["block"][side]).mean() for side in (off, on)]
        impact = (means[0] - means[1]).dropna()
        if len(impact) > 1:
            p[position] = 2 * stdtr(len(impact) - 1, -abs(impact.mean()) / max(impact.sem(), 1e-12))
    return holm(p)
