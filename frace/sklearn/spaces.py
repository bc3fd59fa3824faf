"""What scikit-learn's searches take as a space, as a Space."""

import dataclasses
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from frace.errors import InputError
from frace.space import Categorical, Integer, Parameter, Real, Space, as_space
from frace.space.given import refuse_pairs
from frace.space.labels import distinct
from frace.space.parameters import as_parameter, real_pairs, with_condition
from frace.space.places import within

GRID = "(grid)"  # the parameter that chooses among a list of grids
QUANTILES = 200


@dataclasses.dataclass(frozen=True)
class SearchSpace:
    space: Space
    names: dict[str, str]  # the estimator's name for each parameter of the space, except GRID
    is_grid: bool

    @classmethod
    def of(cls, given: Any, samples: bool) -> "SearchSpace":
        grids = given if isinstance(given, list | tuple) else [given]
        if not grids or not all(isinstance(grid, dict) for grid in grids):
            space = as_space(given, samples)
            return cls(space, {name: name for name in space.parameters}, space.size() < np.inf)
        uses = Counter(name for grid in grids for name in grid)
        parameters: dict[str, Any] = {GRID: Categorical(range(1, len(grids) + 1))} if len(grids) > 1 else {}
        names = {}
        for number, grid in enumerate(grids, 1):
            for name in sorted(grid):  # the order of GridSearchCV, in which the first wins a tie
                own = name if uses[name] == 1 else f"{name} (grid {number})"
                with within(f"Parameter {name!r}"):
                    parameter = _parameter(grid[name])
                parameters[own] = _only_in(number, parameter) if len(grids) > 1 else parameter
                names[own] = name
        space = Space(parameters)
        is_grid = space.size() < np.inf and not any(
            hasattr(x, "rvs") for grid in grids for x in grid.values()
        )
        for grid in grids if samples or not is_grid else ():
            refuse_pairs(real_pairs(grid))
        return cls(space, names, is_grid)

    def for_estimator(self, params: Mapping[str, Any]) -> dict[str, Any]:
        return {self.names[name]: value for name, value in params.items() if name != GRID}


def _parameter(given: Any) -> Parameter:
    if hasattr(given, "rvs"):
        return _from_distribution(given)
    is_list = isinstance(given, list | tuple | np.ndarray)
    return as_parameter(distinct(given) if is_list else given)


def _from_distribution(given: Any) -> Parameter:
    """A range where the distribution is one. Any other keeps its shape as a list of its quantiles."""
    kind = getattr(getattr(given, "dist", None), "name", None)
    if kind == "randint":
        return Integer(*given.support())
    if kind == "uniform" or (kind in ("loguniform", "reciprocal") and not given.kwds.get("loc")):
        low, high = given.support()
        return Real(low, high, log=kind != "uniform")
    if not hasattr(given, "ppf"):
        state = np.random.RandomState(0)
        return as_parameter(distinct([given.rvs(random_state=state) for _ in range(QUANTILES)]))
    values = given.ppf((np.arange(QUANTILES) + 0.5) / QUANTILES)
    if np.isnan(values).any():
        raise InputError("Its distribution has no values. Check the distribution's arguments.")
    return as_parameter(
        distinct(values.astype(int) if hasattr(given, "pmf") and not (values % 1).any() else values)
    )


def _only_in(number: int, parameter: Parameter) -> Parameter:
    when = f"`{GRID}` == {number}"
    return with_condition(parameter, f"{when} and ({parameter.when})" if parameter.when else when)
