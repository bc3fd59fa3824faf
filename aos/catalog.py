"""The settings there are, and the checks on them."""

import math
import numbers
from collections.abc import Iterable
from typing import Any

from aos.errors import SettingError, choose, require, suggestion
from aos.optimal import can_plan
from aos.parts import BUILT_IN, REQUIRED, RULE_CLASSES, Part, part

PROBLEMS, SELECTIONS, CREDITS = (tuple(BUILT_IN[role]) for role in ("problem", "selection", "credit"))
RULES = tuple(RULE_CLASSES)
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


def spelt(given: dict[str, Any], allowed: Iterable[str], owner: str) -> dict[str, Any]:
    """`given`, with its names as `allowed` spells them. Any other name is refused."""
    names = {name.lower(): name for name in allowed}
    given = lower_names(given)
    for name in given.keys() - names.keys():
        sizes = [size for problem in PROBLEMS for size in part("problem", problem).parameters]
        cause = (
            f"{name} does not apply to {owner}. Remove it."
            if name in ("credit", "operator", *RANGES, *sizes)
            else f"Unknown setting {name!r}.{suggestion(name, names.values())}"
        )
        raise SettingError(f"{cause} The settings of {owner} are: {', '.join(names.values())}.")
    return {names[name]: value for name, value in given.items()}


def operators(problem: Any) -> tuple[str, ...]:
    """The names of the problem's operators, in order."""
    return tuple(part("problem", problem).cls.OPERATORS)


def combo(selection: Any, credit: Any) -> list[Part]:
    """A credit scheme and its rule, or a baseline alone."""
    rule = part("selection", selection)
    return [part("credit", credit), rule] if rule.cls else [rule]


def grid(selection: str) -> dict[str, tuple[float, ...]]:
    """The part of GRID that applies to a built-in selection: nothing for a baseline."""
    parts = combo(choose("selection", selection, SELECTIONS), CREDITS[0])
    return {name: GRID[name] for each in parts for name in each.parameters if name in GRID}


def _with_defaults(owner: Part, given: dict[str, Any]) -> dict[str, Any]:
    values = {name: given.get(name, default) for name, default in owner.parameters.items()}
    missing = [name for name, value in values.items() if value is REQUIRED]
    examples = [f"{name}={GRID[name][1] if owner.from_the_paper else 1}" for name in missing]
    require(not missing, f"{owner.name} needs more settings. Add, for example, {', '.join(examples)}.")
    return values


def problem_settings(problem: Any, **sizes: Any) -> dict[str, Any]:
    """The problem's sizes, checked, with the defaults filled in."""
    problem = part("problem", problem)
    defaults = problem.parameters
    sizes = _with_defaults(problem, spelt(sizes, defaults, problem.name))
    if not problem.from_the_paper or not sizes:
        return sizes
    checked = {
        name: str(value).lower()
        if isinstance(defaults[name], str)
        else number(name, value, type(defaults[name]))
        for name, value in sizes.items()
    }
    problem.cls.check(**checked)
    return checked


def combo_settings(parts: list[Part], operator_count: int, given: dict[str, Any]) -> dict[str, Any]:
    """The parameters of a credit scheme and a rule, checked. One that both take has one value."""
    checked: dict[str, Any] = {}
    for each in parts:
        values = _with_defaults(each, given | checked)
        if each.from_the_paper:
            values = {name: number(name, value, *RANGES[name]) for name, value in values.items()}
            require(
                values.get("p_min", 0) <= 1 / operator_count,
                f"p_min = {values.get('p_min')} for each of {operator_count} operators adds up to more "
                f"than 1. Use at most {1 / operator_count}.",
            )
        checked |= values
    return checked


def _operator(names: tuple[str, ...], operator: Any) -> str:
    if operator in names:
        return operator
    if operator is None or (isinstance(operator, str) and not operator.isdecimal()):
        by_lower = {name.lower(): name for name in names}
        return by_lower[choose("operator", operator, by_lower)]
    place = int(operator) if isinstance(operator, str) else operator
    return names[number("operator", place, int, 0, len(names) - 1)]


def _check_optimal(problem: Part, sizes: dict[str, Any]) -> None:
    require(
        problem.setting == "long-k-path", "optimal is defined on long-k-path only. Use naive or fixed here."
    )
    require(
        can_plan(**sizes),
        "optimal works out every point of the path. Use k of 2 or more, and lower length until it is at "
        "most 256 and the path has at most 2^22 points (length=61 for k=3).",
    )


def settings(**given: Any) -> dict[str, Any]:
    """The settings of a run, without its seed: checked, spelt one way, with the defaults filled in."""
    given = lower_names(given)
    problem = part("problem", given.get("problem"))
    parts = combo(given.get("selection"), given.get("credit"))
    rule, names = parts[-1], operators(problem.setting)
    checked = {each.role: each.setting for each in (problem, *reversed(parts))}
    parameters = [name for each in parts for name in each.parameters]
    for name in {*map(str.lower, parameters)} & {*map(str.lower, problem.parameters)}:
        raise SettingError(f"{name} is a size of {problem.name} and a parameter of the combo. Rename one.")
    given = spelt(
        given, [*checked, *parameters, "cap", *problem.parameters], f"{rule.name} on {problem.name}"
    )
    sizes = problem_settings(
        problem.setting, **{name: given[name] for name in given.keys() & problem.parameters}
    )
    if rule.cls:
        checked |= combo_settings(parts, len(names), given)
    elif rule.name == "fixed":
        checked["operator"] = _operator(names, given.get("operator"))
    elif rule.name == "optimal":
        _check_optimal(problem, sizes)
    return checked | {"cap": number("cap", given.get("cap", CAP), *RANGES["cap"])} | sizes
