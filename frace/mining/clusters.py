"""Correlations between progression curves, the clusters they form, and what chance gives for each."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from frace.mining.design import Experiment, Floats
from frace.mining.effects import SIGNIFICANCE
from frace.mining.progression import Curves, correlations, random_curves

LINK = {"parameters": 0.9, "experiments": 0.9925}  # the published thresholds of r


class CurveSet(NamedTuple):
    """The curves of all parameters in one experiment, or of one parameter in all experiments."""

    between: str
    within: str
    members: Sequence[str]
    r: Floats
    adjusted_r: Floats
    chance_r: Floats  # the mean of r under random rankings
    chance_link: Floats  # how often a random ranking takes r past the threshold
    p: Floats  # how often a random ranking gives an adjusted r this far from its mean

    def links(self) -> Any:
        return np.triu(self.r > LINK[self.between], 1)


def between_parameters(
    experiments: dict[str, Experiment], names: Sequence[str], observed: Curves
) -> Iterator[CurveSet]:
    simulated: dict[Any, list[Floats]] = {}
    for (label, experiment), *own in zip(experiments.items(), *observed, strict=True):
        shape = _rough_design(experiment)
        if shape not in simulated:
            simulated[shape] = [correlations(kind) for kind in random_curves(experiment, own[0].shape[-1])]
        random_r, random_adjusted = simulated[shape]
        r, adjusted = map(correlations, own)
        centre = random_adjusted.mean(axis=0)
        # A random curve that is flat has no r, and counts against the finding.
        as_far = ~(np.abs(random_adjusted - centre) < np.abs(adjusted - centre) - 1e-12)
        p = np.where(np.isnan(adjusted), np.nan, (1 + as_far.sum(axis=0)) / (1 + len(as_far)))
        chance_link = (random_r > LINK["parameters"]).mean(axis=0)
        yield CurveSet(
            "parameters", label, names, r, adjusted, np.nan_to_num(random_r).mean(axis=0), chance_link, p
        )


def _rough_design(experiment: Experiment) -> tuple[int, bytes]:
    """Experiments of about the same size and balance share one simulation."""
    flags = np.hstack([experiment.on, experiment.active]).astype(np.float32)
    shares = flags.T @ flags / len(flags)
    return round(2 * np.log2(len(flags))), np.ceil(20 * shares - 0.01).astype(int).tobytes()


def between_experiments(
    experiments: dict[str, Experiment], names: Sequence[str], observed: Curves
) -> Iterator[CurveSet]:
    for column, name in enumerate(names):
        present = np.flatnonzero(np.isfinite(observed.published[:, column, 0]))
        if len(present) < 2:
            continue
        labels = [list(experiments)[position] for position in present]
        random = random_curves(experiments[labels[0]].only(column), observed.published.shape[-1])
        distinct = np.triu_indices(len(random.published), 1)
        random_r, random_adjusted = (np.nan_to_num(correlations(kind[:, 0])[distinct]) for kind in random)
        r, adjusted = (correlations(kind[present, column]) for kind in observed)
        nearer = np.searchsorted(np.sort(np.abs(random_adjusted)), np.abs(adjusted) - 1e-12)
        p = np.where(np.isnan(adjusted), np.nan, 1 - nearer / (1 + len(random_adjusted)))
        chance_r = np.full_like(r, random_r.mean())
        chance_link = np.full_like(r, (random_r > LINK["experiments"]).mean())
        yield CurveSet("experiments", name, labels, r, adjusted, chance_r, chance_link, p)


def correlation_table(sets: Sequence[CurveSet]) -> pd.DataFrame:
    """One row for each pair of curves."""
    tables = []
    for curves in sets:
        pairs = np.nonzero(np.triu(np.isfinite(curves.r), 1))
        first, second = (np.array(curves.members, dtype=object)[side] for side in pairs)
        values = {name: getattr(curves, name)[pairs] for name in ("r", "chance_r", "adjusted_r", "p")}
        tables.append(
            pd.DataFrame(
                {
                    "between": curves.between,
                    "within": curves.within,
                    "first": first,
                    "second": second,
                    **values,
                }
            )
        )
    return pd.concat(tables, ignore_index=True)


def _beyond_chance(curves: CurveSet) -> Any:
    return curves.links() & (curves.adjusted_r > 0) & (curves.p < SIGNIFICANCE)


class _Cluster(NamedTuple):
    between: str
    within: str
    size: int
    links: int
    beyond_chance: int
    members: str


def cluster_table(sets: Sequence[CurveSet]) -> pd.DataFrame:
    """One row for each connected group of linked curves."""
    rows = []
    for curves in sets:
        links, beyond = curves.links(), _beyond_chance(curves)
        group_of = connected_components(links, directed=False)[1]
        for group in np.flatnonzero(np.bincount(group_of) > 1):
            inside = np.flatnonzero(group_of == group)
            members = "; ".join(curves.members[position] for position in inside.tolist())
            counts = len(inside), links[inside].sum(), beyond[inside].sum()
            rows.append(_Cluster(curves.between, curves.within, *counts, members))
    return pd.DataFrame(rows, columns=_Cluster._fields)


def chance_table(sets: Sequence[CurveSet]) -> pd.DataFrame:
    """The links found, beside the number that random rankings would give."""
    rows = [
        {
            "between": curves.between,
            "threshold": LINK[curves.between],
            "pairs": np.triu(np.isfinite(curves.r), 1).sum(),
            "links": curves.links().sum(),
            "links_by_chance": np.triu(curves.chance_link * np.isfinite(curves.r), 1).sum(),
            "beyond_chance": _beyond_chance(curves).sum(),
        }
        for curves in sets
    ]
    return pd.DataFrame(rows).groupby(["between", "threshold"], sort=False, as_index=False).sum()
