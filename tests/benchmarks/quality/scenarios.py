"""The scenarios. A problem is one repeat of a scenario: the same blocks and costs for every tuner."""

import warnings
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from frace.space import Categorical, Integer, Real, Space
from tests.benchmarks.quality import landscapes

TABLES = Path(__file__).parents[4] / "shared" / "data" / "aos"
INSTANCES = 40


class Problem(NamedTuple):
    space: Space
    costs: Callable  # (candidates, blocks) -> one cost per pair
    blocks: int | None  # tuners may use blocks 1 to this; None: any positive block
    unseen: range  # the blocks that judge a pick

    def judge(self, candidate):
        return float(np.mean(self.costs([candidate] * len(self.unseen), list(self.unseen))))


class Scenario(NamedTuple):
    name: str
    problem: Callable  # repeat -> Problem
    budget: int  # the peers'; frace gets half
    held_out: bool
    grid: bool = False


def made_up(landscape, repeat, *, noise, cap=np.inf, blocks=None):
    """Instances differ tenfold in scale and a little in their best setting. Noise is log-normal."""
    rng = np.random.default_rng([zlib.crc32(landscape.__name__.encode()), repeat])
    parameters, loss = landscape(rng)
    space = Space(parameters)
    numeric = [isinstance(parameter, Real | Integer) for parameter in parameters.values()]
    shifts = rng.normal(0, 0.04, (INSTANCES, len(parameters))) * numeric
    scales = 10 ** rng.uniform(0, 1, INSTANCES)

    def costs(candidates, blocks):
        points, instances = space.encode(candidates), np.array(blocks) % INSTANCES
        keys = [zlib.crc32(point.tobytes(), repeat) for point in np.nan_to_num(points.round(9))]
        luck = np.exp(noise * ndtri(scrambled(np.array(keys) * 2**20 + blocks)))
        return scales[instances] * np.minimum((1 + loss(points + shifts[instances])) * luck, cap)

    return Problem(space, costs, blocks, range(-400, 0))


def scrambled(keys):
    """A number between 0 and 1 for each key, so that a run's luck is the same whoever asks for it."""
    state = keys.astype(np.uint64)
    for _ in range(3):
        state = (state ^ (state >> 31)) * np.uint64(0x9E3779B97F4A7C15)
    return ((state >> 12) + 0.5) / 2**52


@cache
def read_table(name):
    import pandas as pd

    frame = pd.read_csv(TABLES / f"costs-{name}.csv.gz")
    names = list(frame.columns[:-2])
    wide = frame.pivot(index=names, columns="seed", values="cost")
    space = Space({name: sorted(set(frame[name].tolist())) for name in names})
    return space, dict(zip(wide.index, wide.to_numpy(float), strict=True))


def table(name, repeat):
    """Stored runs of an evolutionary algorithm. A repeat tunes on 50 seeds and is judged on the other 50."""
    space, rows = read_table(name)
    seeds = np.random.default_rng([zlib.crc32(name.encode()), repeat]).permutation(100)

    def costs(candidates, blocks):
        pairs = zip(candidates, blocks, strict=True)
        return np.array([rows[tuple(candidate.values())][seeds[block - 1]] for candidate, block in pairs])

    return Problem(space, costs, 50, range(51, 101))


@cache
def data_sets():
    from sklearn import datasets

    loaders = datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer, datasets.load_digits
    return [load(return_X_y=True) for load in loaders]


def support_vectors(repeat):
    """LIBSVM, through scikit-learn, on four UCI data sets. The cost is the error rate on other rows."""
    from sklearn.svm import SVC

    space = Space(
        {
            "scaling": Categorical(["none", "standard", "range"]),
            "kernel": Categorical(["linear", "poly", "rbf", "sigmoid"]),
            "C": Real(1e-3, 1e3, log=True),
            "tol": Real(1e-4, 1, log=True),
            "gamma": Real(1e-5, 10, log=True, when='kernel != "linear"'),
            "coef0": Real(-1, 1, when='kernel == "poly" | kernel == "sigmoid"'),
            "degree": Integer(2, 5, when='kernel == "poly"'),
        }
    )

    def cost(candidate, block):
        rows, labels = data_sets()[block % 4]
        order = np.random.default_rng([repeat, block % 2**32]).permutation(len(rows))
        train, test = order[:80], order[80:200]
        settings = dict(candidate)
        if (scaling := settings.pop("scaling")) != "none":
            spread = rows[train].std(axis=0) if scaling == "standard" else np.ptp(rows[train], axis=0)
            rows = (rows[order[:200]] - rows[train].mean(axis=0)) / np.where(spread > 0, spread, 1)
        else:
            rows = rows[order[:200]]
        try:
            with warnings.catch_warnings(action="ignore"):
                model = SVC(max_iter=2000, **settings).fit(rows[:80], labels[train])
        except ValueError:  # the solver overflowed
            return 1.0
        return float(np.mean(model.predict(rows[80:]) != labels[test]))

    return Problem(space, lambda *pairs: np.array(list(map(cost, *pairs))), None, range(-120, 0))


# The halves were fixed before the method was tuned. Change the method on the development half alone.
SCENARIOS = [
    Scenario("long-k-path-dmab", partial(table, "long-k-path-dmab-xabs"), 1000, False, grid=True),
    Scenario("small-grid", partial(made_up, landscapes.small_grid, noise=0.4, blocks=50), 500, False, True),
    Scenario("valley", partial(made_up, landscapes.valley, noise=0.25), 1000, False),
    Scenario("ellipse", partial(made_up, landscapes.ellipse, noise=0.03), 1000, False),
    Scenario("cliff", partial(made_up, landscapes.cliff, noise=0.7, cap=6), 1000, False),
    Scenario("branches", partial(made_up, landscapes.branches, noise=0.15), 1000, False),
    Scenario("sparse", partial(made_up, landscapes.sparse, noise=0.15), 2000, False),
    Scenario("long-k-path-mab", partial(table, "long-k-path-mab-xabs"), 500, True, grid=True),
    Scenario("royal-road-mab", partial(table, "royal-road-mab-xabs"), 500, True, grid=True),
    Scenario("peaks", partial(made_up, landscapes.peaks, noise=0.15), 1000, True),
    Scenario("support-vectors", support_vectors, 600, True),
    Scenario("ridge", partial(made_up, landscapes.ridge, noise=0.1), 1000, True),
    Scenario("nested", partial(made_up, landscapes.nested, noise=0.3), 2000, True),
    Scenario("switches", partial(made_up, landscapes.switches, noise=0.1), 1000, True),
]
