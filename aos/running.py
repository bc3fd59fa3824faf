"""Run an EA from its settings and seed."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from aos import catalog
from aos.errors import require
from aos.evolution import Evolution, Problem
from aos.optimal import can_plan, optimal_plan
from aos.selector import adaptive
from aos.strategies import Scheduled, Strategy, Uniform

# Compiled code is deaf to Ctrl-C, so it returns to Python after this many generations.
SLICE = 5000


@dataclass(frozen=True)
class Result:
    generations: int  # Until the optimum was found, or the cap.
    solved: bool
    best_fitness: float


@dataclass(frozen=True, eq=False)
class Trace(Result):
    """A result, with arrays that have a row for each generation."""

    operators: tuple[str, ...]
    uses: np.ndarray  # The applications of each operator.
    fitness: np.ndarray  # The best fitness after the generation.
    optimal: np.ndarray | None  # The position of the best operator for the parent, where it is known.


def strategy_for(settings: dict[str, Any]) -> Strategy:
    names = catalog.operators(settings["problem"])
    match settings["selection"]:
        case "naive":
            return Uniform(0, len(names))
        case "fixed":
            return Uniform(names.index(settings["operator"]), 1)
        case "optimal":
            return Scheduled(optimal_plan(settings["k"], settings["length"]).operators)
        case rule:
            return adaptive(rule, len(names), settings)


@functools.lru_cache(maxsize=4)
def _prepared(name: str, **sizes: Any) -> tuple[Problem, Any]:
    """A problem, and its packed form. Building these takes as long as a short run."""
    from aos.compiler import pack

    problem = catalog.PROBLEM_CLASSES[name](**sizes)
    return problem, pack(problem)


def _checked(given: dict[str, Any]) -> tuple[dict[str, Any], int]:
    given = catalog.lower_names(given)
    require("seed" in given, "The seed is missing. Add, for example, seed=1.")
    seed = catalog.number("seed", given.pop("seed"), int)
    return catalog.settings(**given), seed


def _execute(settings: dict[str, Any], seed: int, traced: bool) -> tuple[Result, np.ndarray, int]:
    """The result, the log (which has no rows unless `traced`), and the score of a fitness of 1."""
    from aos.compiler import compiled

    name, cap = settings["problem"], settings["cap"]
    problem, packed = _prepared(
        name, **{size: settings[size] for size in catalog.PROBLEM_CLASSES[name].SIZES}
    )
    advance = compiled(Evolution(packed, strategy_for(settings), seed), Evolution.advance)
    log = np.empty((SLICE * traced, 1 + len(problem.OPERATORS)), np.int64)
    generations, best, slices = 0, problem.optimum - 1, [log[:0]]
    while best != problem.optimum and generations < cap:
        generations, best = advance(min(generations + SLICE, cap), log)
        if traced:
            slices.append(log.copy())
    result = Result(generations, best == problem.optimum, best / problem.scale)
    return result, np.concatenate(slices)[:generations], problem.scale


def run(**settings: Any) -> Result:
    """Run the EA. The result depends on nothing but the settings and the `seed` among them."""
    return _execute(*_checked(settings), traced=False)[0]


def trace(**settings: Any) -> Trace:
    """The same run as `run`, with a record of every generation."""
    settings, seed = _checked(settings)
    result, log, scale = _execute(settings, seed, traced=True)
    parents = log[:, 0]
    known = settings["problem"] == "long-k-path" and can_plan(settings["k"], settings["length"])
    return Trace(
        **vars(result),
        operators=catalog.operators(settings["problem"]),
        uses=np.diff(log[:, 1:], axis=0, prepend=0),
        fitness=np.append(parents / scale, result.best_fitness)[1:],
        optimal=optimal_plan(settings["k"], settings["length"]).operators[parents] if known else None,
    )
