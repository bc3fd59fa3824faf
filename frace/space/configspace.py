"""A space from the ConfigSpace library, which SMAC uses."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import ConfigSpace as cs
import numpy as np
from ConfigSpace.hyperparameters import FloatHyperparameter, IntegerHyperparameter

from frace.errors import InputError
from frace.space.labels import native
from frace.space.parameters import Categorical, Choice, Integer, Ordinal, Parameter, Real, with_condition
from frace.space.places import within
from frace.space.space import Space

# By the middle of a condition's, a forbidden clause's or a forbidden relation's class name.
_SYMBOLS = {
    "Equals": "==",
    "NotEquals": "!=",
    "LessThan": "<",
    "LessThanEquals": "<=",
    "GreaterThan": ">",
    "GreaterThanEquals": ">=",
}


def from_configspace(given: Any, steps: Mapping[str, float] | None = None) -> Space:
    """With its defaults as the default. `steps` has the old field q, which the library no longer reads."""
    parameters: dict[str, Parameter] = {}
    for name, hyperparameter in given.items():
        with within(f"Parameter {name!r}"):
            parameters[name] = _parameter(hyperparameter, (steps or {}).get(name))
    places = {name: place for place, name in enumerate(given)}  # parents come first
    for condition in sorted(given.conditions, key=lambda each: places[each.child.name]):
        name = condition.child.name
        parameters[name] = with_condition(parameters[name], _condition(condition, parameters))
    forbidden = [_forbidden(clause, parameters) for clause in given.forbidden_clauses]
    return Space.as_written(parameters, forbidden, {name: each.default_value for name, each in given.items()})


def _parameter(given: Any, step: Any) -> Parameter:
    if isinstance(given, cs.Constant):
        return Categorical([given.value])
    if isinstance(given, cs.CategoricalHyperparameter):
        return Categorical(list(given.choices))
    if isinstance(given, cs.OrdinalHyperparameter):
        return Ordinal(list(given.sequence))
    if isinstance(given, IntegerHyperparameter):
        return Integer(given.lower, given.upper, log=bool(given.log), step=None if step == 1 else step)
    if isinstance(given, FloatHyperparameter):
        return Real(given.lower, given.upper, log=bool(given.log), step=step)
    raise InputError(f"A {type(given).__name__} has no counterpart in frace. Use a list or a range.")


def _condition(given: Any, parameters: dict[str, Parameter]) -> str:
    if hasattr(given, "components"):
        return _joined(given, [_condition(each, parameters) for each in given.components])
    name = given.parent.name
    text = _comparison(given, name, parameters[name], given.satisfied_by_value)
    # When ConfigSpace samples, an inactive parent is unequal to everything.
    if parameters[name].when and given.satisfied_by_vector(np.full(len(parameters), np.nan)):
        return f"(inactive({spelled_name(name)}) or {text})"
    return text


def _forbidden(given: Any, parameters: dict[str, Parameter]) -> str:
    if hasattr(given, "components"):
        return _joined(given, [_forbidden(each, parameters) for each in given.components])
    if hasattr(given, "left"):
        return _relation(given, parameters)
    name = given.hyperparameter.name
    return _comparison(given, name, parameters[name], given.is_forbidden_value)


def _comparison(given: Any, name: str, parameter: Parameter, holds: Callable[[dict[str, Any]], bool]) -> str:
    if isinstance(parameter, Choice):
        return _among(name, [value for value in parameter.values if holds({name: parameter.real(value)})])
    if _kind(given) == "In":
        return _among(name, list(map(native, given.values)))
    return f"{spelled_name(name)} {_SYMBOLS[_kind(given)]} {native(given.value)!r}"


def _relation(given: Any, parameters: dict[str, Parameter]) -> str:
    left, right = given.left.name, given.right.name
    first, second = parameters[left], parameters[right]
    if not (isinstance(first, Choice) and isinstance(second, Choice)):
        return f"{spelled_name(left)} {_SYMBOLS[_kind(given)]} {spelled_name(right)}"
    cases = []
    for x in first.values:
        pairs = {y: {left: first.real(x), right: second.real(y)} for y in second.values}
        if partners := [y for y, pair in pairs.items() if given.is_forbidden_value(pair)]:
            cases.append(f"{_among(left, [x])} and {_among(right, partners)}")
    return f"({' or '.join(cases) or False})"


def _joined(given: Any, parts: list[str]) -> str:
    return f"({' or '.join(parts)})" if _kind(given) == "Or" else " and ".join(parts)


def _kind(given: Any) -> str:
    return re.sub("^Forbidden|(Condition|Conjunction|Clause|Relation)$", "", type(given).__name__)


def _among(name: str, values: list[Any]) -> str:
    listed = ", ".join(map(spelled_value, values))
    return f"{spelled_name(name)} == {listed}" if len(values) == 1 else f"{spelled_name(name)} in [{listed}]"


def spelled_name(name: str) -> str:
    """A parameter as an expression names it."""
    return name if name.isidentifier() and name.lower() not in ("and", "or", "not", "in") else f"`{name}`"


def spelled_value(value: Any) -> str:
    return "'" + re.sub(r"(['\\])", r"\\\1", value) + "'" if isinstance(value, str) else repr(value)
