"""Drives modcma's C++ back end. Its random generator is global, so a process holds one run at a time."""

import math
import random
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import ioh
import numpy as np
from modcma import c_maes

from frace.targets.base import Params

BBOB_INSTANCES = 15
START_RANGE = 4.0
START_SIGMA = 2.0

options = c_maes.options
WEIGHTS = {"default": options.RecombinationWeights.DEFAULT, "equal": options.RecombinationWeights.EQUAL}
SAMPLERS = {
    "gaussian": options.BaseSampler.UNIFORM,  # every base sampler is transformed to a Gaussian
    "sobol": options.BaseSampler.SOBOL,
    "halton": options.BaseSampler.HALTON,
}
RESTARTS = {
    "off": options.RestartStrategy.NONE,
    "ipop": options.RestartStrategy.IPOP,
    "bipop": options.RestartStrategy.BIPOP,
}


class Record(NamedTuple):
    evaluations: int
    first_hit: int | None
    best_error: float | None  # None: no value was finite


class _Finished(Exception):
    """Raised inside the objective, because modcma's own budget is loose in both directions."""


def bbob_problem(function: int, dimension: int, seed: int) -> Any:
    """The seed picks one of the function's standard shifts and rotations."""
    return _problem(function, dimension, 1 + seed % BBOB_INSTANCES)


@lru_cache(maxsize=4 * BBOB_INSTANCES)
def _problem(function: int, dimension: int, bbob_instance: int) -> Any:
    return ioh.get_problem(function, bbob_instance, dimension)


def configure(params: Params, dimension: int, budget: int, seed: int) -> Any:
    """A freshly seeded optimiser. `params` holds a level for each of the 11 modules."""
    offspring = 4 + int(3 * math.log(dimension))
    start = random.Random(seed)
    c_maes.utils.set_seed(seed % 2**31)
    settings = c_maes.parameters.Settings(
        dimension,
        _modules(params),
        budget=budget,
        sigma0=START_SIGMA,
        lambda0=offspring + offspring % 2 if params["pairwise"] else offspring,
        mu0=offspring // 2,
        x0=np.array([start.uniform(-START_RANGE, START_RANGE) for _ in range(dimension)]),
        # Otherwise TPA would also swap the matrix update and drop four restart criteria.
        always_compute_eigv=True,
    )
    search = c_maes.ModularCMAES(settings)
    if params["pairwise"]:
        # modcma has an option for pairwise selection only together with mirrored sampling.
        search.p.selection.pairwise = c_maes.selection.Pairwise()
    return search


def _modules(params: Params) -> Any:
    modules = c_maes.parameters.Modules()
    modules.active = bool(params["active"])
    modules.elitist = bool(params["elitism"])
    if params["mirrored"]:
        modules.mirrored = options.Mirror.PAIRWISE if params["pairwise"] else options.Mirror.MIRRORED
    modules.orthogonal = bool(params["orthogonal"])
    modules.sequential_selection = bool(params["sequential"])
    modules.threshold_convergence = bool(params["threshold"])
    modules.ssa = options.StepSizeAdaptation.TPA if params["tpa"] else options.StepSizeAdaptation.CSA
    modules.weights = WEIGHTS[params["weights"]]
    modules.sampler = SAMPLERS[params["base_sampler"]]
    modules.restart_strategy = RESTARTS[params["ipop"]]
    return modules


def minimise(
    search: Any, function: Callable[[Any], float], optimum: float, budget: int, precision: float
) -> Record:
    """Search until the error is at most `precision`, or for exactly `budget` evaluations."""
    used, best = 0, math.inf

    def objective(point: Any) -> float:
        nonlocal used, best
        value = function(point)
        used += 1
        if value < best:
            best = value
            if best - optimum <= precision:
                raise _Finished
        if used == budget:
            raise _Finished
        return value if value == value else math.inf  # modcma's sort is undefined on NaN

    state, step = search.p, search.step
    restart_is_due = state.criteria.any
    _clear_population(state)
    with suppress(_Finished):
        while True:
            if restart_is_due():
                state.start(objective)
                _clear_population(state)
            step(objective)
    error = best - optimum
    return Record(used, used if error <= precision else None, max(error, 0.0) if error < math.inf else None)


def _clear_population(state: Any) -> None:
    # modcma leaves a new population's memory as it found it. Sequential selection and elitism pass
    # unfilled members on to the update, so without this a seed would not repeat.
    population = state.pop
    zeros = np.zeros((population.d, population.n))
    population.X = population.X_transformed = zeros + state.adaptation.m[:, None]
    population.Y = population.Z = zeros
    population.S = zeros + state.mutation.sigma
