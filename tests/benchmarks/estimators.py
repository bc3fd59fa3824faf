"""RaceSearchCV beside other searches, on scikit-learn's own data: python -m tests.benchmarks.estimators

Needs optuna and optuna-integration. Every search sees the same halves of the data and the same five folds.
"""

import argparse
import time
import warnings
from collections import defaultdict

import numpy as np
from scipy import stats
from sklearn import datasets
from sklearn.base import is_classifier
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    KFold,
    ParameterGrid,
    ParameterSampler,
    StratifiedKFold,
    train_test_split,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from frace.sklearn import RaceSearchCV

FOLDS = 5
PAIRS = {
    "SVC, breast cancer": (
        datasets.load_breast_cancer,
        make_pipeline(StandardScaler(), SVC()),
        {"svc__C": np.logspace(-2, 4, 9), "svc__gamma": np.logspace(-5, 1, 9)},
    ),
    "PCA and neighbours, digits": (
        datasets.load_digits,
        make_pipeline(PCA(), KNeighborsClassifier()),
        {
            "pca__n_components": [4, 8, 16, 32, 48],
            "pca__whiten": [False, True],
            "kneighborsclassifier__n_neighbors": [1, 3, 7, 15],
            "kneighborsclassifier__weights": ["uniform", "distance"],
        },
    ),
    "Random forest, wine": (
        datasets.load_wine,
        RandomForestClassifier(10, random_state=0),
        {"max_depth": [1, 2, 4, 8], "max_features": [1, 2, 4, 8], "min_samples_leaf": [1, 4, 12, 24]},
    ),
    "Boosting, diabetes": (
        datasets.load_diabetes,
        GradientBoostingRegressor(n_estimators=25, max_features=0.5, random_state=0),
        {
            "learning_rate": [0.01, 0.03, 0.1, 0.3, 1],
            "max_depth": [1, 2, 3, 5],
            "min_samples_leaf": [1, 8, 32],
        },
    ),
    "SVR, diabetes": (
        datasets.load_diabetes,
        make_pipeline(StandardScaler(), SVR()),
        {"svr__C": np.logspace(-1, 4, 6), "svr__gamma": np.logspace(-4, 0, 5), "svr__epsilon": [1, 10, 40]},
    ),
}


def optuna_search(model, grid, budget, cv, seed):
    """Numbers are given as ranges, so that Optuna knows their order, as frace does."""
    import optuna
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
    from optuna_integration import OptunaSearchCV

    def distribution(values):
        if isinstance(values[0], str | bool):
            return CategoricalDistribution(values)
        kind = IntDistribution if all(type(value) is int for value in values) else FloatDistribution
        return kind(min(values), max(values), log=True)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space = {name: distribution(values) for name, values in grid.items()}
    return OptunaSearchCV(model, space, cv=cv, n_trials=budget // FOLDS, random_state=seed)


def searches(model, grid, cv, seed):
    budget = len(ParameterGrid(grid)) * FOLDS // 3
    # Halving makes half as many fits again as it has first ones, so it gets a random part of the grid.
    part = ParameterSampler(grid, round(budget / FOLDS / 1.5), random_state=seed)
    part = [{name: [value] for name, value in each.items()} for each in part]
    return {
        "GridSearchCV": GridSearchCV(model, grid, cv=cv),
        "RaceSearchCV, no budget": RaceSearchCV(model, grid, cv=cv, random_state=seed),
        "RaceSearchCV, a third of the fits": RaceSearchCV(
            model, grid, cv=cv, budget=budget, random_state=seed
        ),
        "OptunaSearchCV, a third": optuna_search(model, grid, budget, cv, seed),
        "HalvingGridSearchCV, a third": HalvingGridSearchCV(model, part, cv=cv, random_state=seed),
        "HalvingGridSearchCV, whole grid": HalvingGridSearchCV(model, grid, cv=cv, random_state=seed),
    }


def measure(load, model, grid, seed):
    """For each search: its held-out score, its fits, and its wall and CPU seconds."""
    X, y = load(return_X_y=True)
    strata = y if is_classifier(model) else None
    X, held_X, y, held_y = train_test_split(X, y, test_size=0.5, stratify=strata, random_state=seed)
    cv = (StratifiedKFold if is_classifier(model) else KFold)(FOLDS, shuffle=True, random_state=seed)
    for name, search in searches(model, grid, cv, seed).items():
        wall, cpu = time.perf_counter(), time.process_time()
        search.fit(X, y)
        seconds = time.perf_counter() - wall, time.process_time() - cpu
        fits = getattr(search, "n_fits_", None) or FOLDS * len(search.cv_results_["mean_test_score"])
        yield name, (search.score(held_X, held_y), fits, *seconds)


def row(title, name, runs, grid_runs):
    gaps = runs[:, 0] - grid_runs[:, 0]
    margin = stats.t.ppf(0.975, len(gaps) - 1) * stats.sem(gaps)
    score, fits, wall, cpu = runs.mean(axis=0)
    gap = f"{gaps.mean():+.4f} ± {margin:.4f}"
    print(f"| {title} | {name} | {score:.4f} | {gap} | {fits:.0f} | {wall:.1f} | {cpu:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    warnings.simplefilter("ignore")
    print("| Model and data | Search | Held-out score | Against the grid (95%) | Fits | Wall (s) | CPU (s) |")
    print("|---|---|---:|---:|---:|---:|---:|")
    pooled = defaultdict(list)
    for title, pair in PAIRS.items():
        for seed in range(repeats):
            for name, figures in measure(*pair, seed):
                pooled[name].append(figures)
        for name, runs in pooled.items():
            row(title, name, np.array(runs[-repeats:]), np.array(pooled["GridSearchCV"][-repeats:]))
    for name, runs in pooled.items():
        row("All", name, np.array(runs), np.array(pooled["GridSearchCV"]))


if __name__ == "__main__":
    main()
