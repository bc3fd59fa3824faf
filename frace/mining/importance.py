"""How much of the cost each parameter explains, from a forest of extremely randomised trees."""

from typing import Any, NamedTuple

import numpy as np

from frace.errors import require
from frace.mining.design import INACTIVE, Codes, Experiment, Floats

MOST_TREES = 250
FEWEST_TREES = 12
STANDARD_ERROR = 0.005
LARGEST_LEAF = 20  # the published minimum per leaf, too coarse for a small experiment
ROWS_PER_LEAF_ROW = 50
FOLDS = 5
TREES_PER_FOLD = (2, 20)
CHANGE_TREES, CHANGE_LEAF, CHANGE_MIXES = 40, 3, 200


class Forest(NamedTuple):
    importance: Floats  # sums to 1; NaN for a parameter that does not vary, or if the cost does not
    trees: int
    r2: float  # on configurations that the trees did not see


def grow(experiment: Experiment, trees: int | None) -> Forest:
    """Grow `trees` trees, or else as many as it takes for every importance to settle."""
    random = np.random.RandomState(0)
    features = _features(experiment, random)
    varies = np.ptp(features, axis=0) > 0
    if not varies.any() or np.ptp(experiment.cost) == 0:
        return Forest(np.full(len(varies), np.nan), 0, np.nan)
    # The trees take a variance near zero for none, so tiny costs are scaled up.
    cost = (experiment.cost - experiment.cost.mean()) / np.ptp(experiment.cost)
    leaf = int(np.clip(len(cost) // ROWS_PER_LEAF_ROW, 1, LARGEST_LEAF))
    tree = require("sklearn.tree", "mining").ExtraTreeRegressor(min_samples_leaf=leaf, random_state=random)
    shares: list[Floats] = []
    while len(shares) < (trees or MOST_TREES) and (trees or not _settled(shares)):
        shares.append(tree.fit(features, cost, check_input=False).tree_.compute_feature_importances())
    total = np.sum(shares, axis=0)
    importance = np.where(varies, total / (total.sum() or np.nan), np.nan)
    return Forest(importance, len(shares), _held_out_r2(tree, features, cost, random))


def change_gains(experiment: Experiment, default: Codes, leader: Codes, weights: Floats | None) -> Floats:
    """What a forest expects each change from the default to the leader to gain, whatever others came before.

    NaN for a parameter that both have the same, or that either lacks.
    """
    random, scale = np.random.RandomState(0), np.ptp(experiment.cost) or 1
    forest = require("sklearn.ensemble", "mining").ExtraTreesRegressor(
        CHANGE_TREES,
        min_samples_leaf=CHANGE_LEAF if len(experiment.cost) > ROWS_PER_LEAF_ROW else 1,
        random_state=random,
    )
    forest.fit(_features(experiment, random), (experiment.cost - experiment.cost.mean()) / scale, weights)
    default = np.where(default == INACTIVE, leader, default)
    leader = np.where(leader == INACTIVE, default, leader)
    # Each mix is a point on a walk that makes the changes in a random order.
    mixes = np.where(random.rand(CHANGE_MIXES, len(default)) < random.rand(CHANGE_MIXES, 1), leader, default)
    gains = np.full(len(default), np.nan)
    for column in np.flatnonzero(default != leader):
        is_own = np.arange(len(default)) == column
        before, after = (forest.predict(np.where(is_own, end, mixes)).mean() for end in (default, leader))
        gains[column] = scale * (before - after)
    return gains


def _features(experiment: Experiment, random: np.random.RandomState) -> Any:
    """Positions in each parameter's order, so that its scale does not matter."""
    features = experiment.codes.astype(np.float32, order="F")
    # A value of its own for "inactive" would let a parameter take the credit for its parent. Noise cannot.
    for column, active in zip(features.T, experiment.active.T, strict=True):
        if active.any() and not active.all():
            column[~active] = random.choice(column[active], (~active).sum())
    return features


def _settled(shares: list[Floats]) -> bool:
    if len(shares) < FEWEST_TREES:
        return False
    return np.std(shares, axis=0, ddof=1).max() <= STANDARD_ERROR * np.sqrt(len(shares))


def _held_out_r2(tree: Any, features: Any, cost: Floats, random: np.random.RandomState) -> float:
    if len(cost) < 2 * FOLDS:
        return np.nan
    # Large leaves make trees alike, so a few of them predict about as well as the whole forest.
    trees = int(np.clip(2 * LARGEST_LEAF // tree.min_samples_leaf, *TREES_PER_FOLD))
    fold_of_row = random.permutation(len(cost)) % FOLDS
    predicted = np.zeros(len(cost))
    for fold in range(FOLDS):
        unseen = fold_of_row == fold
        seen_features, unseen_features = np.asfortranarray(features[~unseen]), features[unseen]
        for _ in range(trees):
            tree.fit(seen_features, cost[~unseen], check_input=False)
            predicted[unseen] += tree.predict(unseen_features, check_input=False) / trees
    return float(1 - np.mean((cost - predicted) ** 2) / cost.var())
