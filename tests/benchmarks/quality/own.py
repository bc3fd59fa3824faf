"""Problems of our own making."""

import warnings
import zlib
from functools import cache

import numpy as np
from scipy.special import ndtri

from frace.space import Categorical, Integer, Real, Space
from tests.benchmarks.quality import landscapes
from tests.benchmarks.quality.problem import Problem, generator

INSTANCES = 40


def made_up(landscape, data, repeat, *, noise, cap=np.inf, blocks=None):
    """Instances differ tenfold in scale and a little in their best setting. Noise is log-normal."""
    rng = generator(landscape.__name__, repeat)
    parameters, loss = landscape(rng)
    space = Space(parameters)
    numeric = [isinstance(parameter, Real | Integer) for parameter in parameters.values()]
    shifts = rng.normal(0, 0.04, (INSTANCES, len(parameters))) * numeric
    scales = 10 ** rng.uniform(0, 1, INSTANCES)

    @cache
    def located(items):
        point = space.encode([dict(items)])[0]
        return 1 + loss(point + shifts), zlib.crc32(np.nan_to_num(point.round(9)).tobytes(), repeat)

    def costs(candidate, blocks):
        (typical, key), instances = located(tuple(candidate.items())), blocks % INSTANCES
        return scales[instances] * np.minimum(typical[instances] * np.exp(noise * luck(key, blocks)), cap)

    return Problem(
        space,
        lambda candidate, block: float(costs(candidate, np.array([block]))[0]),
        lambda candidate: float(costs(candidate, np.arange(-20_000, 0)).mean()),
        {"instances": list(range(INSTANCES)), "shuffle": False, "max_runs": blocks},
        blocks,
    )


def luck(key, blocks):
    """A standard normal number for each block, so that a run's luck is the same whoever asks for it."""
    state = (key * 2**20 + blocks).astype(np.uint64)
    for _ in range(3):
        state = (state ^ (state >> 31)) * np.uint64(0x9E3779B97F4A7C15)
    return ndtri(((state >> 12) + 0.5) / 2**52)


def _squares(candidate):
    return sum((value - 0.3) ** 2 for value in candidate.values())


def _luck_of(candidate, block, repeat):
    return float(luck(zlib.crc32(repr(sorted(candidate.items())).encode(), repeat), np.array([block]))[0])


def best_default(data, repeat):
    """The default is the optimum, and the noise is that of running times."""
    names = [f"x{position}" for position in range(10)]
    space = Space(dict.fromkeys(names, Real(0, 1, digits=2)), start=dict.fromkeys(names, 0.3))

    def cost(candidate, block):
        return float(np.exp(_squares(candidate) + 0.6 * _luck_of(candidate, block, repeat)))

    return Problem(space, cost, lambda candidate: float(np.exp(_squares(candidate))))


def noisy_sphere(data, repeat):
    """The noise is additive, and the optimum is 0."""

    def cost(candidate, block):
        return _squares(candidate) + 0.05 * _luck_of(candidate, block, repeat)

    return Problem(Space(landscapes.reals(5)), cost, _squares)


@cache
def _read_runs(path):
    import pandas as pd

    frame = pd.read_csv(path)
    names = list(frame.columns[:-2])
    wide = frame.pivot(index=names, columns="seed", values="cost")
    space = Space({name: sorted(set(frame[name].tolist())) for name in names})
    return space, dict(zip(wide.index, wide.to_numpy(float), strict=True))


def stored_runs(name, data, repeat):
    """Of an evolutionary algorithm. A repeat tunes on 50 seeds and is judged on the other 50."""
    space, rows = _read_runs(data / "aos" / f"costs-{name}.csv.gz")
    seen, unseen = np.split(generator(name, repeat).permutation(100), 2)

    def costs(candidate):
        return rows[tuple(map(candidate.get, space.parameters))]

    return Problem(
        space,
        lambda candidate, block: float(costs(candidate)[seen[block - 1]]),
        lambda candidate: float(costs(candidate)[unseen].mean()),
        {"max_runs": len(seen)},
        len(seen),
    )


@cache
def data_sets():
    from sklearn import datasets

    loaders = datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer, datasets.load_digits
    return [load(return_X_y=True) for load in loaders]


def support_vectors(data, repeat):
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

    def judge(candidate):
        return float(np.mean([cost(candidate, block) for block in range(-120, 0)]))

    return Problem(space, cost, judge, {"instances": list(range(4)), "shuffle": False})
