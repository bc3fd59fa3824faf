"""frace.mine beside the way of van Rijn et al., on their data: python -m tests.benchmarks.mining

The authors' way takes about five minutes for all 240 experiments; --experiments takes an even spread of them.
"""

import argparse
import itertools
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu
from sklearn.ensemble import ExtraTreesRegressor
from threadpoolctl import threadpool_limits

import frace

DATA = Path(__file__).parents[3] / "shared" / "data" / "van-rijn-2017" / "van-rijn-2017.csv.gz"
BY = ["dimension", "function"]


def authors_forests(experiments):
    forest = ExtraTreesRegressor(250, min_samples_leaf=20)
    return np.array([forest.fit(levels, q).feature_importances_ for levels, q in experiments])


def authors_tests(experiments):
    """One call for each impact, and one for each cell of the interaction matrix."""
    impacts, interactions = [], []
    for levels, q in experiments:
        columns = list(levels.T > 0)
        impacts += [compared(q, on) for on in columns]
        interactions += [
            compared(q, first & second) for first, second in itertools.product(columns, repeat=2)
        ]
    return np.array(impacts), np.array(interactions)


def compared(q, on):
    return q[~on].mean() - q[on].mean(), mannwhitneyu(q[on], q[~on]).pvalue


def timed(function, *arguments, **options):
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments, **options)
    return result, np.array([time.perf_counter() - wall, time.process_time() - cpu])


def everything(table):
    mining = frace.mine(table, cost="q", by=BY)
    return mining, mining.correlations, mining.clusters, mining.chance


def outside(values, low, high):
    return f"{((values < low) | (values > high)).sum():,} of {len(values):,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=240)
    parser.add_argument("--data", type=Path, default=DATA)
    arguments = parser.parse_args()
    groups = [group for _, group in pd.read_csv(arguments.data).groupby(BY)]
    groups = [
        groups[place]
        for place in np.unique(np.linspace(0, len(groups) - 1, arguments.experiments, dtype=int))
    ]
    experiments = [(group.drop(columns=[*BY, "q"]).to_numpy(), group.q.to_numpy()) for group in groups]
    frace.mine(groups[0].head(50).drop(columns=BY), trees=1)  # so that neither way is charged for imports
    with threadpool_limits(1):
        (mining, *_), ours = timed(everything, pd.concat(groups))
        importance, forests = timed(authors_forests, experiments)
        (impacts, interactions), tests = timed(authors_tests, experiments)
    theirs = forests + tests
    gap = mining.impacts.importance.to_numpy().reshape(importance.shape) - importance
    print(f"| {len(groups)} experiments, one core | The authors' way | frace |\n|---|---|---|")
    for kind, name in enumerate(["Wall", "CPU"]):
        share = ours[kind] / theirs[kind]
        parts = f"forests {forests[kind]:.1f}, tests {tests[kind]:.1f}"
        print(f"| {name} seconds | {theirs[kind]:.1f} ({parts}) | {ours[kind]:.1f} ({share:.1%}) |")
    for name, own, other, bounds in (
        ("Impacts", mining.impacts.impact, impacts[:, 0], (-0.144, 0.229)),
        ("Interactions", mining.interactions.interaction, interactions[:, 0], (-0.552, 0.371)),
    ):
        print(f"| {name} outside {list(bounds)} | {outside(other, *bounds)} | {outside(own, *bounds)} |")
    print(f"| Largest gap in a p-value | | {np.abs(mining.interactions.p - interactions[:, 1]).max():.0e} |")
    print(f"| Largest gap in a mean importance | | {np.abs(gap.mean(axis=0)).max():.4f} |")
    print(f"| Largest gap in one experiment's importance | | {np.abs(gap).max():.4f} |")


if __name__ == "__main__":
    main()
