"""Run an EA from its settings and seed."""

import functools
import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from aos import catalog
from aos.errors import require
from aos.evolution import Advance, Evolution
from aos.guards import GuardedEvolution
from aos.optimal import optimal_plan, plans_in_seconds
from aos.parts import BASES, part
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
            return adaptive(catalog.combo(rule, settings["credit"]), len(names), settings)


def evolution_for(settings: dict[str, Any], seed: int) -> Evolution:
    """The run, as plain Python."""
    problem = part("problem", settings["problem"])
    cls = GuardedEvolution if problem.own else Evolution
    return cls(problem.build(settings), strategy_for(settings), seed)


@functools.lru_cache(maxsize=4)
def _prepared(name: str, **sizes: Any) -> tuple[Any, int]:
    """A built-in problem, packed, and its scale. Building that takes as long as a short run."""
    from aos.compiler import pack

    problem = part("problem", name).build(sizes)
    return pack(problem), problem.scale


def _started(settings: dict[str, Any], seed: int) -> tuple[Advance, int]:
    """The `advance` of a new run, and the score of a fitness of 1."""
    from aos import compiler

    problem = part("problem", settings["problem"])
    if problem.own or compiler.is_off():
        evolution = evolution_for(settings, seed)
        scale = evolution.problem.scale
    else:
        packed, scale = _prepared(problem.name, **{size: settings[size] for size in problem.parameters})
        evolution = Evolution(packed, strategy_for(settings), seed)
    if not any(inspect.isclass(settings.get(role)) for role in BASES):
        return compiler.compiled(evolution, Evolution.advance), scale
    from aos.compiler.own import checked_run

    remake = functools.partial(evolution_for, settings, seed)
    return checked_run(evolution, remake, len(problem.cls.OPERATORS)), scale


def _checked(given: dict[str, Any]) -> tuple[dict[str, Any], int]:
    given = catalog.lower_names(given)
    require("seed" in given, "The seed is missing. Add, for example, seed=1.")
    seed = catalog.number("seed", given.pop("seed"), int)
    return catalog.settings(**given), seed


def _execute(settings: dict[str, Any], seed: int, traced: bool) -> tuple[Result, np.ndarray, int]:
    """The result, the log (which has no rows unless `traced`), and the score of a fitness of 1."""
    advance, scale = _started(settings, seed)
    log = np.empty((SLICE * traced, 1 + len(catalog.operators(settings["problem"]))))
    generations, solved, slices = 0, False, [log[:0]]
    while not solved and generations < settings["cap"]:
        generations, best, solved = advance(min(generations + SLICE, settings["cap"]), log)
        if traced:
            slices.append(log.copy())
    result = Result(generations, bool(solved), float(best / scale))
    return result, np.concatenate(slices)[:generations], scale


def run(**settings: Any) -> Result:
    """Run the EA. The result depends on nothing but the settings and the `seed` among them."""
    return _execute(*_checked(settings), traced=False)[0]


def trace(**settings: Any) -> Trace:
    """The same run as `run`, with a record of every generation."""
    settings, seed = _checked(settings)
    result, log, scale = _execute(settings, seed, traced=True)
    parents = log[:, 0]
    plan = optimal_plan(settings["k"], settings["length"]) if plans_in_seconds(settings) else None
    return Trace(
        **vars(result),
        operators=catalog.operators(settings["problem"]),
        uses=np.diff(log[:, 1:].astype(int), axis=0, prepend=0),
        fitness=np.append(parents / scale, result.best_fitness)[1:],
        optimal=plan.operators[parents.astype(int)] if plan else None,
    )
