"""From a dataset to every table."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from frace.errors import InputError
from frace.mining import design, effects, importance
from frace.mining.dataset import Change, Dataset
from frace.mining.design import Experiment, Floats, Noise, Parameter
from frace.mining.effects import SIGNIFICANCE
from frace.mining.result import Mining

MOST_PARAMETERS = 100
MOST_EXPERIMENTS = 1000
MOST_CATEGORIES = 100
MOST_PAIRS = 20_000_000
MOST_LEVELS = 2_000
FEW_CONFIGURATIONS = 20
MOST_OPPOSITES = 3


def analyse(dataset: Dataset, trees: int | None = None) -> Mining:
    parameters = _parameters(dataset)
    names = [parameter.name for parameter in parameters]
    experiments = _experiments(dataset, parameters)
    forests = [importance.grow(experiment, trees) for experiment in experiments.values()]
    shares = np.array([forest.importance for forest in forests])
    measure = partial(effects.measure, parameters=parameters, steered=dataset.measure == "lag")
    each = {label: measure(experiment) for label, experiment in experiments.items()}
    pooled = (
        measure(effects.pooled(list(experiments.values()))) if len(each) > 1 else next(iter(each.values()))
    )
    whole = {"all": pooled}
    interactions, overall = (effects.interactions(measured, parameters) for measured in (each, whole))
    impacts = effects.impacts(interactions, each, shares)
    summary = effects.summary(parameters, effects.impacts(overall, whole, shares[:1]), impacts)
    if dataset.paired:
        summary["p_blocks"] = effects.paired_p(dataset.runs, parameters)
    level_effects = effects.level_effects(each, maximize=dataset.maximize)
    if dataset.change:
        summary.insert(1, "change_gain", _change_gains(dataset.change, parameters, pooled.experiment))
    return Mining(
        title=dataset.title,
        maximize=dataset.maximize,
        descriptive=dataset.descriptive,
        measure=dataset.measure,
        notes=[
            *dataset.notes,
            *_cautions(dataset, names, experiments),
            *_opposites(impacts, level_effects, summary),
        ],
        parameters=summary,
        levels=effects.overall_levels(level_effects),
        pairs=effects.distinct_pairs(overall, interactions),
        experiments=_experiment_table(experiments, forests),
        impacts=impacts,
        level_effects=level_effects,
        interactions=interactions,
        costs=pd.concat([dataset.costs, dataset.params.rename(columns=_free_name)], axis=1),
        _experiments=experiments,
    )


def _change_gains(change: Change, parameters: list[Parameter], whole: Experiment) -> Floats:
    default, leader = (
        np.array([each.codes[row] for each in parameters]) for row in (change.default, change.leader)
    )
    return importance.change_gains(whole, default, leader, change.runs)


def _free_name(name: str) -> str:
    return f"params.{name}" if name in ("experiment", "cost", "ert", "fce") else name


def _parameters(dataset: Dataset) -> list[Parameter]:
    if dataset.params.shape[1] > MOST_PARAMETERS:
        raise InputError(
            f"Mining takes at most {MOST_PARAMETERS} parameters, not {dataset.params.shape[1]:,}. "
            "Choose some with --parameters."
        )
    encoded = (
        design.encode(name, column, dataset.declared.get(name)) for name, column in dataset.params.items()
    )
    parameters = [parameter for parameter in encoded if parameter]
    if not parameters:
        raise InputError("No parameter takes more than one value, so there is nothing to mine.")
    for parameter in parameters:
        if len(parameter.levels) > MOST_CATEGORIES:
            raise InputError(
                f"{parameter.name!r} has {len(parameter.levels):,} categories, and the most is "
                f"{MOST_CATEGORIES}. If it is no parameter, name those that are with --parameters."
            )
    if (levels := sum(len(parameter.levels) for parameter in parameters)) > MOST_LEVELS:
        raise InputError(
            f"Mining takes at most {MOST_LEVELS:,} levels in all, not {levels:,}. Choose fewer --parameters."
        )
    return parameters


def _experiments(dataset: Dataset, parameters: list[Parameter]) -> dict[str, Experiment]:
    cost = dataset.costs["cost"].to_numpy(float) * (-1 if dataset.maximize else 1)
    groups = dataset.costs.groupby("experiment", observed=True).indices
    usable = {
        label: rows for label, rows in groups.items() if len(rows) > 1 and np.isfinite(cost[rows]).all()
    }
    if not usable:
        raise InputError("No experiment has two configurations with a finite cost. Check --by and --cost.")
    count, size = len(usable), len(parameters)
    if count > MOST_EXPERIMENTS or count * size * (count + size) > MOST_PAIRS:
        raise InputError(
            f"{count:,} experiments of {size} parameters are too many to compare with each other. "
            "Form fewer with --by."
        )
    noise = _noise(dataset)
    return {
        label: design.experiment(parameters, rows, cost[rows], noise.get(label))
        for label, rows in usable.items()
    }


def _noise(dataset: Dataset) -> dict[str, Noise | None]:
    runs = dataset.runs
    if runs is None or len(runs) == len(dataset.costs):
        return {}
    groups = runs.groupby(dataset.costs["experiment"].to_numpy()[runs["row"]])
    return {label: Noise.of(own["row"], own["block"], own["cost"].to_numpy()) for label, own in groups}


def _experiment_table(experiments: dict[str, Experiment], forests: list[importance.Forest]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "experiment": list(experiments),
            "configurations": [len(experiment.cost) for experiment in experiments.values()],
            "trees": [forest.trees for forest in forests],
            "r2": [forest.r2 for forest in forests],
        }
    )


def _cautions(dataset: Dataset, names: Sequence[str], experiments: dict[str, Experiment]) -> list[str]:
    notes = []
    if dataset.maximize:
        notes.append("Higher is better here, and a positive impact still helps.")
    if fixed := [name for name in dataset.params if name not in names]:
        notes.append(f"Left out for taking one value only: {', '.join(fixed)}.")
    if conditional := [name for name in names if dataset.params[name].isna().any()]:
        notes.append(f"Measured only where active: {', '.join(conditional)}.")
    if mixed := [name for name in names if _mixes_words_and_numbers(dataset.params[name])]:
        notes.append(f"Treated as categories, for holding both words and numbers: {', '.join(mixed)}.")
    if skipped := dataset.costs["experiment"].nunique() - len(experiments):
        notes.append(f"Experiments left out for lack of two configurations with a finite cost: {skipped}.")
    if flat := sum(np.ptp(experiment.cost) == 0 for experiment in experiments.values()):
        notes.append(f"Experiments in which all costs are equal, so that nothing is important: {flat}.")
    if min(len(experiment.cost) for experiment in experiments.values()) < FEW_CONFIGURATIONS:
        notes.append(f"With under {FEW_CONFIGURATIONS} configurations, importances and p-values are rough.")
    return notes


def _opposites(impacts: pd.DataFrame, levels: pd.DataFrame, summary: pd.DataFrame) -> list[str]:
    """A mean over the experiments hides an impact that changes its sign."""
    by_level = levels.groupby(["experiment", "parameter"])["effect"]
    impacts = impacts.join(by_level.max() - by_level.min(), ["experiment", "parameter"])
    # Levels that differ vouch for an impact only if it is most of that difference.
    by_levels = (impacts["p_levels"] < SIGNIFICANCE) & (impacts["impact"].abs() > impacts["effect"] / 2)
    clear, notes = impacts[by_levels | (impacts["p_corrected"] < SIGNIFICANCE)], []
    for parameter in summary.sort_values("importance", ascending=False).itertuples():
        own = clear[clear["parameter"] == parameter.parameter].sort_values("impact")
        if len(own) and own["impact"].iloc[0] < 0 < own["impact"].iloc[-1]:
            worst, best = own.iloc[0], own.iloc[-1]
            notes.append(
                f"{parameter.on} helps in {best.experiment} (impact {best.impact:+.3g}) and hurts in "
                f"{worst.experiment} ({worst.impact:+.3g}), which its mean impact hides."
            )
    if len(notes) > MOST_OPPOSITES:
        notes[MOST_OPPOSITES:] = [f"{len(notes) - MOST_OPPOSITES} more do both, as the table impacts shows."]
    return notes


def _mixes_words_and_numbers(column: pd.Series) -> bool:
    numbers = pd.to_numeric(pd.Series(column.dropna().unique()).astype(str), errors="coerce")
    return 0 < numbers.count() < len(numbers)
