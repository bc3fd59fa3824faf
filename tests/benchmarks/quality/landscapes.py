"""Made-up targets. Each takes a generator and returns a space, with a loss over its encoded points.

Every repeat draws its own landscape, so that no tuner gains from where one optimum happens to lie.
A loss is 0 at best, and a run costs about 1 + loss.
"""

import numpy as np

from frace.space import Categorical, Integer, Ordinal, Real

LETTERS = ["a", "b", "c", "d", "e"]


def mixed(count, prefix="p", when=None):
    """Real, log-scaled real, integer, categorical and ordinal parameters in turn."""
    kinds = [
        Real(0, 1, when=when),
        Real(1e-3, 10, log=True, when=when),
        Integer(1, 50, when=when),
        Categorical(LETTERS[:4], when=when),
        Ordinal([1, 2, 4, 8, 16, 32], when=when),
    ]
    return {f"{prefix}{position}": kinds[position % 5] for position in range(count)}


def reals(count):
    return {f"x{position}": Real(0, 1) for position in range(count)}


def gaps(parameters, rng):
    """A function from points to each parameter's signed distance from its best value; 0 where inactive."""
    best = rng.uniform(0.1, 0.9, len(parameters))
    penalties = {
        column: rng.permutation(np.linspace(0, 1, len(parameter.values)) ** 0.5) * 0.5
        for column, parameter in enumerate(parameters.values())
        if isinstance(parameter, Categorical)
    }

    def distances(points):
        result = points - best
        for column, penalty in penalties.items():
            result[:, column] = penalty[cell(points[:, column], len(penalty))]
        return np.where(np.isnan(points), 0, result)

    return distances


def cell(units, levels):
    return (np.nan_to_num(units) * levels).astype(int)


def rotation(count, rng):
    return np.linalg.qr(rng.normal(size=(count, count)))[0]


def small_grid(rng):
    """60 candidates, each with a quirk of its own that its neighbours say nothing about."""
    parameters = {"x": Ordinal([1, 2, 3, 4, 5]), "y": Ordinal([1, 2, 3, 4]), "z": Categorical(LETTERS[:3])}
    gap, quirks = gaps(parameters, rng), rng.exponential(0.15, (5, 4, 3))
    return parameters, lambda p: np.square(gap(p)).sum(axis=1) + quirks[tuple(cell(p, [5, 4, 3]).T)]


def valley(rng):
    """A narrow slanted valley, whose place depends on the categorical parameter."""
    parameters = mixed(5)
    gap, turn, shifts = gaps(parameters, rng), rotation(4, rng), rng.normal(0, 0.1, (4, 4))

    def loss(points):
        distance = gap(points)
        slanted = (distance[:, [0, 1, 2, 4]] + shifts[cell(points[:, 3], 4)]) @ turn
        return np.square(slanted) @ [12, 4, 1.5, 0.5] + 0.6 * distance[:, 3]

    return parameters, loss


def ellipse(rng):
    """Eight reals that all interact, with curvatures a hundredfold apart."""
    parameters = reals(8)
    gap, turn = gaps(parameters, rng), rotation(8, rng)
    return parameters, lambda points: np.square(gap(points) @ turn) @ np.geomspace(30, 0.3, 8)


def cliff(rng):
    """Costs rise so fast that most settings run into the cap."""
    parameters = mixed(10)
    gap, weights = gaps(parameters, rng), rng.permutation(np.geomspace(10, 0.3, 10))

    def loss(points):
        distance = gap(points)
        return np.expm1(np.square(np.where(distance > 0, 1.3, 0.7) * distance) @ weights)

    return parameters, loss


def branches(rng):
    """Three algorithms with parameters of their own. The best when tuned is the worst when not."""
    parameters = {"algorithm": Categorical(LETTERS[:3]), **mixed(2)}
    for letter in LETTERS[:3]:
        parameters |= mixed(3, letter, when=f'algorithm == "{letter}"')
    gap, order = gaps(parameters, rng), rng.permutation(3)
    weights = np.concatenate([[0, 2, 1], np.repeat(np.array([2.5, 1, 0.4])[order], 3)])
    floors = np.array([0, 0.15, 0.3])[order]
    return parameters, lambda points: np.square(gap(points)) @ weights + floors[cell(points[:, 0], 3)]


def sparse(rng):
    """Thirty parameters, of which a few matter much, some of them in pairs."""
    parameters = mixed(30)
    gap, order = gaps(parameters, rng), rng.permutation(30)

    def loss(points):
        distance = gap(points)[:, order]
        pairs = np.square(distance[:, 0:8:2] - distance[:, 1:8:2]).sum(axis=1)
        return np.abs(distance) ** 1.5 @ (2 * 0.8 ** np.arange(30)) + 0.5 * pairs

    return parameters, loss


def peaks(rng):
    """Six basins in six parameters; the deeper a basin, the narrower."""
    parameters = {**mixed(3), **reals(3)}
    centres = rng.uniform(0.1, 0.9, (6, 6))
    floors, widths = np.linspace(0, 0.5, 6), np.linspace(0.3, 0.5, 6)

    def loss(points):
        squared = np.square(points[:, None] - centres).sum(axis=2)
        return (1.5 - (1.5 - floors) * np.exp(-squared / (2 * widths**2))).min(axis=1)

    return parameters, loss


def ridge(rng):
    """Sixteen parameters that all matter, with kinks along slanted axes."""
    parameters = {**mixed(3), **reals(13)}
    gap, turn = gaps(parameters, rng), rotation(16, rng)
    return parameters, lambda points: np.abs(gap(points) @ turn) @ np.geomspace(1, 0.1, 16)


def nested(rng):
    """Optional components, one inside another, that help only when their own parameters are right."""
    parameters = {
        "search": Categorical(LETTERS[:2]),
        "restart": Categorical(LETTERS[:2]),
        "memory": Categorical(LETTERS[:2], when='search == "b"'),
        **mixed(5),
        **mixed(4, "s", when='search == "b"'),
        **mixed(4, "r", when='restart == "b"'),
        **mixed(4, "m", when='memory == "b"'),
    }
    gap, weights = gaps(parameters, rng), np.concatenate([np.zeros(3), rng.exponential(0.8, 17)])
    gains = rng.uniform(0.1, 0.4, 3)
    return parameters, lambda points: np.square(gap(points)) @ weights + (cell(points[:, :3], 2) == 0) @ gains


def switches(rng):
    """Twenty-five switches, the effect of each depending on one other."""
    parameters = {f"s{position}": Categorical(LETTERS[:3]) for position in range(25)}
    partners, weights = rng.permutation(25), rng.exponential(0.1, 25)
    tables = rng.uniform(size=(25, 3, 1)) + rng.uniform(size=(25, 3, 3))
    tables -= tables.min(axis=(1, 2), keepdims=True)

    def loss(points):
        cells = cell(points, 3)
        return tables[np.arange(25), cells, cells[:, partners]] @ weights

    return parameters, loss
