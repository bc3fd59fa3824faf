"""Run an EA from its settings and seed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from aos import catalog
from aos.evolution import Evolution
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


def _strategy(settings: dict[str, Any]) -> Strategy:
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


def assemble(settings: dict[str, Any], seed: int) -> Evolution:
    """The EA of checked settings, as plain Python objects."""
    problem = catalog.PROBLEM_CLASSES[settings["problem"]]
    sizes = {name: settings[name] for name in problem.SIZES}
    return Evolution(problem(**sizes), _strategy(settings), seed)


def _execute(given: dict[str, Any], traced: bool) -> tuple[dict[str, Any], Result, np.ndarray, int]:
    given = catalog.lower_names(given)
    catalog.require("seed" in given, "The seed is missing. Add, for example, seed=1.")
    seed = catalog.number("seed", given.pop("seed"), int)
    settings = catalog.settings(**given)
    evolution = assemble(settings, seed)
    problem = evolution.problem

    from aos.compiler import compiled

    advance = compiled(evolution, Evolution.advance)
    generations, logs = 0, []
    while True:
        log = np.empty((SLICE * traced, 1 + len(problem.OPERATORS)), np.int64)
        generations, best = advance(min(generations + SLICE, settings["cap"]), log)
        if traced or not logs:
            logs.append(log)
        if best == problem.optimum or generations == settings["cap"]:
            result = Result(generations, best == problem.optimum, best / problem.scale)
            return settings, result, np.concatenate(logs)[:generations], problem.scale


def run(**settings: Any) -> Result:
    """Run the EA. The result depends on nothing but the settings and the `seed` among them."""
    return _execute(settings, traced=False)[1]


def trace(**settings: Any) -> Trace:
    """The same run as `run`, with a record of every generation."""
    settings, result, log, scale = _execute(settings, traced=True)
    parents = log[:, 0]
    known = settings["problem"] == "long-k-path" and can_plan(settings["k"], settings["length"])
    return Trace(
        **vars(result),
        operators=catalog.operators(settings["problem"]),
        uses=np.diff(log[:, 1:], axis=0, prepend=0),
        fitness=np.append(parents / scale, result.best_fitness)[1:],
        optimal=optimal_plan(settings["k"], settings["length"]).operators[parents] if known else None,
    )
