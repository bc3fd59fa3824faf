"""The problems, rules and settings there are, and the checks on them."""

import functools
import inspect
import math
import numbers
from collections.abc import Callable
from typing import Any

from aos.credit import SCHEMES
from aos.errors import SettingError, choose, require, suggestion
from aos.evolution import Problem
from aos.optimal import can_plan
from aos.path import LongPath
from aos.road import RoyalRoad
from aos.rules import AdaptivePursuit, Bandit, DynamicBandit, ProbabilityMatching, Rule

PROBLEM_CLASSES: dict[str, type[Problem]] = {"long-k-path": LongPath, "royal-road": RoyalRoad}
RULE_CLASSES: dict[str, Callable[..., Rule]] = {
    "pm": ProbabilityMatching,
    "ap": AdaptivePursuit,
    "mab": Bandit,
    "dmab": DynamicBandit,
}

PROBLEMS = tuple(PROBLEM_CLASSES)
RULES = tuple(RULE_CLASSES)
SELECTIONS = (*RULES, "naive", "fixed", "optimal")
CREDITS = tuple(SCHEMES)
CAP = 25_000

_SCALINGS = (0.0001, 0.0005, 0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 5.0, 10.0, 25.0, 50.0, 100.0)
# Table 1 of Fialho, Schoenauer and Sebag (2009).
GRID: dict[str, tuple[float, ...]] = {
    "window": (50, 500),
    "p_min": (0.0, 0.05, 0.1, 0.2),
    "alpha": (0.1, 0.3, 0.6, 0.9),
    "beta": (0.1, 0.3, 0.6, 0.9),
    "scaling": _SCALINGS,
    "gamma": (*_SCALINGS, 250.0, 500.0, 1000.0),
}
# name: (type, least, most)
RANGES: dict[str, tuple[type, float, float]] = {
    "cap": (int, 1, 10**12),
    "window": (int, 1, 10**6),
    "p_min": (float, 0, 1),
    "alpha": (float, 0, 1),
    "beta": (float, 0, 1),
    "scaling": (float, 0, 1e100),
    "gamma": (float, 0, 1e100),
}


def number(name: str, value: Any, kind: type, least: float = 0, most: float = math.inf) -> Any:
    """`value` as a plain int or float, if it is one in the range."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    in_range = is_number and least <= value <= most and value < 1e300
    if not (in_range and (kind is float or value == int(value))):
        limits = f"from {least} to {most:,}" if most < math.inf else f"of {least} or more"
        raise SettingError(f"{name} is {value!r}. Use a {'whole ' * (kind is int)}number {limits}.")
    return kind(value) + 0  # Adding zero turns -0.0 into 0.0.


def lower_names(given: dict[str, Any]) -> dict[str, Any]:
    lowered = {name.lower(): value for name, value in given.items()}
    require(len(lowered) == len(given), f"One of {', '.join(given)} is given twice. Remove one spelling.")
    return lowered


def refuse_others(given: dict[str, Any], allowed: list[str], owner: str) -> None:
    known = {"credit", "operator", *RANGES, *(size for cls in PROBLEM_CLASSES.values() for size in cls.SIZES)}
    for name in given:
        if name not in allowed:
            cause = (
                f"{name} does not apply to {owner}. Remove it."
                if name in known
                else f"Unknown setting {name!r}.{suggestion(name, allowed)}"
            )
            raise SettingError(f"{cause} The settings of {owner} are: {', '.join(allowed)}.")


def operators(problem: str) -> tuple[str, ...]:
    """The names of the problem's operators, in order."""
    return PROBLEM_CLASSES[choose("problem", problem, PROBLEMS)].OPERATORS


@functools.cache
def rule_parameters(rule: str) -> tuple[str, ...]:
    """What the rule's constructor takes after the number of operators."""
    return tuple(inspect.signature(RULE_CLASSES[rule]).parameters)[1:]


def grid(selection: str) -> dict[str, tuple[float, ...]]:
    """The part of GRID that applies to a selection: nothing for a baseline."""
    selection = choose("selection", selection, SELECTIONS)
    return (
        {name: GRID[name] for name in ["window", *rule_parameters(selection)]} if selection in RULES else {}
    )


def problem_settings(problem: str, **sizes: Any) -> dict[str, Any]:
    """The problem's sizes, checked, with the defaults filled in."""
    problem = choose("problem", problem, PROBLEMS)
    defaults = PROBLEM_CLASSES[problem].SIZES
    sizes = lower_names(sizes)
    refuse_others(sizes, list(defaults), problem)
    checked = {
        name: str(value).lower()
        if isinstance(defaults[name], str)
        else number(name, value, type(defaults[name]))
        for name, value in (defaults | sizes).items()
    }
    PROBLEM_CLASSES[problem].check(**checked)
    return checked


def rule_settings(rule: str, operator_count: int, given: dict[str, Any]) -> dict[str, Any]:
    """The credit scheme and the parameters of a rule, checked."""
    checked: dict[str, Any] = {"credit": choose("credit", given.get("credit"), CREDITS)}
    missing = [f"{name}={values[1]}" for name, values in grid(rule).items() if name not in given]
    require(not missing, f"{rule} needs more settings. Add, for example, {', '.join(missing)}.")
    checked |= {name: number(name, given[name], *RANGES[name]) for name in grid(rule)}
    require(
        checked.get("p_min", 0) <= 1 / operator_count,
        f"p_min = {checked.get('p_min')} for each of {operator_count} operators adds up to more than 1. "
        f"Use at most {1 / operator_count}.",
    )
    return checked


def _operator(problem: str, operator: Any) -> str:
    names = operators(problem)
    if operator is None or (isinstance(operator, str) and not operator.isdecimal()):
        return choose("operator", operator, names)
    place = int(operator) if isinstance(operator, str) else operator
    return names[number("operator", place, int, 0, len(names) - 1)]


def settings(**given: Any) -> dict[str, Any]:
    """The settings of a run, without its seed: checked, spelt one way, with the defaults filled in."""
    given = lower_names(given)
    problem = choose("problem", given.get("problem"), PROBLEMS)
    selection = choose("selection", given.get("selection"), SELECTIONS)
    size_names = PROBLEM_CLASSES[problem].SIZES
    own = ["credit", *grid(selection)] if selection in RULES else ["operator"] * (selection == "fixed")
    refuse_others(given, ["problem", "selection", *own, "cap", *size_names], f"{selection} on {problem}")
    sizes = problem_settings(problem, **{name: given[name] for name in size_names if name in given})
    checked: dict[str, Any] = {"problem": problem, "selection": selection}
    if selection in RULES:
        checked |= rule_settings(selection, len(operators(problem)), given)
    elif selection == "fixed":
        checked["operator"] = _operator(problem, given.get("operator"))
    elif selection == "optimal":
        require(problem == "long-k-path", "optimal is defined on long-k-path only. Use naive or fixed here.")
        require(
            can_plan(**sizes),
            "optimal works out every point of the path. Use k of 2 or more, and lower length until it is at "
            "most 256 and the path has at most 2^22 points (length=61 for k=3).",
        )
    return checked | {"cap": number("cap", given.get("cap", CAP), *RANGES["cap"])} | sizes
