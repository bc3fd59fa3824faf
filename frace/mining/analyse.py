"""From a sample to every table."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from frace.errors import InputError
from frace.mining import clusters, design, effects, importance, progression
from frace.mining.design import Experiment, Parameter
from frace.mining.result import Mining
from frace.mining.sample import Sample

MOST_PARAMETERS = 100
MOST_EXPERIMENTS = 1000
MOST_CATEGORIES = 100
MOST_PAIRS = 20_000_000
MOST_TREES = 10_000
FEW_CONFIGURATIONS = 20


def check_trees(trees: int | None) -> None:
    if trees is not None and not (isinstance(trees, Integral) and 1 <= trees <= MOST_TREES):
        raise InputError(f"trees cannot be {trees!r}. Give a whole number from 1 to {MOST_TREES:,}.")


def analyse(sample: Sample, trees: int | None = None) -> Mining:
    parameters = _parameters(sample)
    names = [parameter.name for parameter in parameters]
    experiments = _experiments(sample, parameters)
    forests = [importance.grow(experiment, trees) for experiment in experiments.values()]
    interactions = effects.interactions(experiments, names)
    impacts = effects.impacts(interactions, experiments, np.array([forest.importance for forest in forests]))
    overall = effects.overall_interactions(interactions, experiments, names)
    level_effects = effects.level_effects(experiments, parameters, maximize=sample.maximize)
    levels = effects.overall_levels(level_effects)
    summary = effects.summary(parameters, overall, impacts, levels)
    if sample.runs is not None:
        summary["p_blocks"] = effects.paired_p(sample.runs, parameters)
    curves = _curves(experiments)
    return Mining(
        title=sample.title,
        maximize=sample.maximize,
        descriptive=sample.descriptive,
        notes=sample.notes + _cautions(sample, names, experiments),
        parameters=summary,
        levels=levels,
        pairs=effects.distinct_pairs(overall),
        experiments=_experiment_table(experiments, forests),
        impacts=impacts,
        level_effects=level_effects,
        interactions=interactions,
        costs=pd.concat([sample.costs, sample.params.rename(columns=_free_name)], axis=1),
        curves=curves,
        webs=[
            *clusters.between_parameters(experiments, names, curves),
            *clusters.between_experiments(experiments, names, curves),
        ],
    )


def _free_name(name: str) -> str:
    return f"params.{name}" if name in ("experiment", "cost", "ert", "fce") else name


def _parameters(sample: Sample) -> list[Parameter]:
    if sample.params.shape[1] > MOST_PARAMETERS:
        raise InputError(
            f"Mining takes at most {MOST_PARAMETERS} parameters, not {sample.params.shape[1]:,}. "
            "Choose some with --parameters."
        )
    encoded = (
        design.encode(name, column, sample.declared.get(name)) for name, column in sample.params.items()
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
    return parameters


def _experiments(sample: Sample, parameters: list[Parameter]) -> dict[str, Experiment]:
    cost = sample.costs["cost"].to_numpy(float) * (-1 if sample.maximize else 1)
    groups = sample.costs.groupby("experiment", observed=True).indices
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
    return {label: design.experiment(parameters, rows, cost[rows]) for label, rows in usable.items()}


def _curves(experiments: dict[str, Experiment]) -> progression.Curves:
    points = min(progression.MOST_POINTS, max(len(experiment.cost) for experiment in experiments.values()))
    each = [
        progression.curves(one, progression.ranking(one.cost)[None], points) for one in experiments.values()
    ]
    return progression.Curves(*(np.concatenate(kind) for kind in zip(*each, strict=True)))


def _experiment_table(experiments: dict[str, Experiment], forests: list[importance.Forest]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "experiment": list(experiments),
            "configurations": [len(experiment.cost) for experiment in experiments.values()],
            "trees": [forest.trees for forest in forests],
            "r2": [forest.r2 for forest in forests],
        }
    )


def _cautions(sample: Sample, names: Sequence[str], experiments: dict[str, Experiment]) -> list[str]:
    notes = []
    if sample.maximize:
        notes.append("Higher costs are better here, so signs are turned: a positive impact still helps.")
    if fixed := [name for name in sample.params if name not in names]:
        notes.append(f"Left out for taking one value only: {', '.join(fixed)}.")
    if conditional := [name for name in names if sample.params[name].isna().any()]:
        notes.append(f"Measured only where active: {', '.join(conditional)}.")
    if mixed := [name for name in names if _mixes_words_and_numbers(sample.params[name])]:
        notes.append(f"Treated as categories, for holding both words and numbers: {', '.join(mixed)}.")
    if skipped := sample.costs["experiment"].nunique() - len(experiments):
        notes.append(f"Experiments left out for lack of two configurations with a finite cost: {skipped}.")
    if flat := sum(np.ptp(experiment.cost) == 0 for experiment in experiments.values()):
        notes.append(f"Experiments in which all costs are equal, so that nothing is important: {flat}.")
    if min(len(experiment.cost) for experiment in experiments.values()) < FEW_CONFIGURATIONS:
        notes.append(f"With under {FEW_CONFIGURATIONS} configurations, importances and p-values are rough.")
    return notes


def _mixes_words_and_numbers(column: pd.Series) -> bool:
    numbers = pd.to_numeric(pd.Series(column.dropna().unique()).astype(str), errors="coerce")
    return 0 < numbers.count() < len(numbers)
