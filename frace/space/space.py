"""A space: its parameters, its rules, and the candidates that they allow."""

import graphlib
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from frace.errors import InputError, choose
from frace.space.conditions import denoised, refuse_impossible
from frace.space.dimension import Columns, Dimension, holds
from frace.space.expressions import Expression
from frace.space.grid import enumerate_grid, product_order
from frace.space.operators import MISSING
from frace.space.parameters import (
    Choice,
    Parameter,
    as_parameter,
    as_table,
    from_stored,
    real_pairs,
)
from frace.space.places import within
from frace.space.repair import Mirrors
from frace.space.start import filled_in

MOST_PARAMETERS = 5_000

Candidate = dict[str, Any]  # in declared order, without the inactive parameters
Start = Mapping[str, Any] | Sequence[Mapping[str, Any]]


class Space:
    """Parameters by name, expressions that no candidate may satisfy, and candidates to try first."""

    pairs: Mapping[str, tuple[float, float]] = MappingProxyType({})

    def __init__(
        self,
        parameters: Mapping[str, Any],
        forbidden: str | Sequence[str] = (),
        start: Start = (),
    ) -> None:
        self._declare(parameters, forbidden)
        self.pairs = real_pairs(parameters)
        self._denoise()
        for name, dimension in self._declared.items():
            if dimension.condition:
                with within(f"Parameter {name!r}"):
                    refuse_impossible(dimension.condition, self._declared)
        self._begin_with(several(start))

    @staticmethod
    def as_written(
        parameters: Mapping[str, Any], forbidden: Sequence[str] = (), start: Start = ()
    ) -> "Space":
        """A space that is stored, or that another tool accepts, even if a condition in it never holds."""
        space = object.__new__(Space)
        space._declare(parameters, forbidden)
        space._begin_with(several(start))
        return space

    def _declare(self, parameters: Mapping[str, Any], forbidden: str | Sequence[str]) -> None:
        if not isinstance(parameters, Mapping) or not all(name and type(name) is str for name in parameters):
            raise InputError("A space maps each parameter's name to its values, as in {'rate': [0.1, 0.3]}.")
        if len(parameters) > MOST_PARAMETERS:
            raise InputError(f"A space may have {MOST_PARAMETERS:,} parameters, not {len(parameters):,}.")
        self.parameters: dict[str, Parameter] = {}
        self._declared: dict[str, Dimension] = {}
        for name, given in parameters.items():
            with within(f"Parameter {name!r}"):
                self.parameters[name] = as_parameter(given)
                self._declared[name] = Dimension(self.parameters[name], parameters)
        self._dimensions = _parents_first(self._declared)
        self.forbidden: tuple[str, ...] = several(forbidden)
        self._rules = [Expression(text, parameters) for text in self.forbidden]
        self._choices = {name: each for name, each in self.parameters.items() if isinstance(each, Choice)}
        # By parameter, the objects behind the labels that cannot be read back. Storage loses them.
        self.objects = {name: each.objects for name, each in self._choices.items() if each.objects}
        # The parameters that need such objects, whether or not this space has them.
        self.labelled = [name for name, each in self._choices.items() if each.opaque]
        self._unreal = {name: each for name, each in self._choices.items() if each.literals or each.opaque}

    def _denoise(self) -> None:
        constants: dict[str, set[float]] = {}
        for expression in (
            *self._rules,
            *(each.condition for each in self._declared.values() if each.condition),
        ):
            for name in expression.names:
                constants.setdefault(name, set()).update(expression.constants)
        clean = {
            name: denoised(each, constants[name]) for name, each in self._choices.items() if name in constants
        }
        if any(each is not self.parameters[name] for name, each in clean.items()):
            self._declare(self.parameters | clean, self.forbidden)

    def _begin_with(self, given: Sequence[Mapping[str, Any]]) -> None:
        # `filled` has, for each starting candidate, the values that its user left out.
        self.start, self.filled = filled_in(self, given)

    def with_rules(self, forbidden: str | Sequence[str], start: Start) -> "Space":
        """This space with more forbidden combinations and starting candidates."""
        space = Space.as_written(self.parameters, [*self.forbidden, *several(forbidden)])
        space.pairs = self.pairs
        space._denoise()
        space._begin_with([*self._start_as_given(), *several(start)])
        return space

    def listing(self, candidates: Sequence[Candidate]) -> "Space":
        """Just these of its candidates, with no rules and no start."""
        from frace.space.listed import ListedSpace

        return ListedSpace(candidates, list(self.parameters), taken_from=self.parameters)

    def _start_as_given(self) -> list[Candidate]:
        pairs = zip(self.start, self.filled, strict=True)
        return [{name: each[name] for name in each if name not in filled} for each, filled in pairs]

    def notes(self) -> list[str]:
        """What the user should be told about the values that were filled in."""
        return [
            f"{f'Starting candidate {position}' if position > 1 else 'The default'} leaves values out, so it "
            f"runs with {', '.join(f'{name}={value}' for name, value in filled.items())}."
            for position, filled in enumerate(self.filled, 1)
            if filled
        ]

    def real(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """A candidate as its target sees it: with the tuples and objects that its labels stand for."""
        if not self._unreal:
            return dict(params)
        return dict(params) | {
            name: choice.real(params[name]) for name, choice in self._unreal.items() if name in params
        }

    def checked(self, given: Mapping[str, Any]) -> Candidate:
        """The candidate that a user means. Values of inactive parameters are dropped, and none is made up."""
        candidate = self.completed(given)
        if rule := self.forbidden_by(candidate):
            raise InputError(f"It is forbidden by {rule!r}.")
        return candidate

    def completed(self, given: Mapping[str, Any], like: Candidate | None = None) -> Candidate:
        """As `checked`, but it may be forbidden. With `like`, missing values are its own, or typical."""
        values = self.named(given)
        row: Columns = {}
        for name, dimension in self._dimensions.items():
            if like is not None and name not in values:
                values[name] = (
                    like[name] if name in like and not dimension.computed else dimension.typical(row)
                )
            with within(f"Parameter {name!r}"):
                row[name] = [dimension.checked(values.get(name, MISSING), row)]
        return self._candidates(row, 1)[0]

    def named(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """`given` with its names as the space spells them."""
        if not isinstance(given, Mapping):
            raise InputError(f"A candidate maps parameters' names to values, which {given!r:.80} does not.")
        return {self._spelled(name): value for name, value in given.items()}

    def is_fixed(self, name: str) -> bool:
        return self._declared[name].count() == 1

    def _spelled(self, name: str) -> str:
        return name if name in self.parameters else choose("parameter", str(name), self.parameters)

    def forbidden_by(self, candidate: Candidate) -> str | None:
        row = self._columns([candidate])
        return next((rule.text for rule in self._rules if holds(rule, row, 1)[0]), None)

    def grid(self) -> list[Candidate]:
        """Every candidate once: the starting ones, then the rest with the last parameter changing fastest."""
        columns, rows = enumerate_grid(self._dimensions, self._rules)
        if not rows:
            raise InputError("The bounds and the forbidden combinations leave no candidate. Loosen them.")
        candidates = self._candidates(columns, rows)
        if list(self._dimensions) != list(self._declared):
            candidates = [candidates[row] for row in product_order(self._declared, columns)]
        return distinct([*self.start, *candidates]) if self.start else candidates

    def size(self) -> float:
        """An upper bound on the number of candidates; infinite with a real parameter."""
        counts = [dimension.count() for dimension in self._dimensions.values()]
        if math.inf not in counts:
            return math.prod(counts)
        try:  # dependent bounds have to be computed to be counted
            return enumerate_grid(self._dimensions, self._rules)[1]
        except InputError:
            return math.inf

    def decode(self, units: np.ndarray) -> list[Candidate | None]:
        """The candidate at each row of points in the unit cube, or None where none is allowed.

        A point that breaks a linear rule, such as a > b, gives an allowed candidate near it if it can.
        """
        rows = len(units)
        points = np.nan_to_num(np.asarray(units, dtype=float), nan=0.5).reshape(rows, len(self.parameters))
        columns, refused = self._decoded(points)
        if (repaired := self._mirrors.repaired(points, columns)) is not None:
            columns, refused = self._decoded(repaired)
        for rule in self._rules:
            refused |= holds(rule, columns, rows)
        candidates = self._candidates(columns, rows)
        return [None if no else each for each, no in zip(candidates, refused.tolist(), strict=True)]

    def _decoded(self, points: np.ndarray) -> tuple[Columns, np.ndarray]:
        """The values at `points`, and the rows in which some bounds leave none."""
        by_name = dict(zip(self.parameters, points.T, strict=True))
        columns: Columns = {}
        refused = np.zeros(len(points), dtype=bool)
        for name, dimension in self._dimensions.items():
            columns[name], empty = dimension.decode(by_name[name], columns)
            refused |= empty
        return columns, refused

    @cached_property
    def _mirrors(self) -> Mirrors:
        return Mirrors(self._declared, self._rules)

    def encode(self, candidates: Sequence[Candidate]) -> np.ndarray:
        """Points that decode to `candidates`: the centre of a discrete value's cell, NaN where inactive."""
        columns = self._columns(candidates)
        units = np.empty((len(candidates), len(columns)))
        for position, (name, dimension) in enumerate(self._declared.items()):
            units[:, position] = dimension.encode(columns[name], columns)
        return units

    def to_json(self) -> dict[str, Any]:
        # A list, because stored JSON need not keep the order of an object's keys.
        parameters = [{"name": name, **as_table(parameter)} for name, parameter in self.parameters.items()]
        stored = {"parameters": parameters, "forbidden": list(self.forbidden), "start": self.start}
        return stored | {"filled": self.filled} if any(self.filled) else stored

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "Space":
        parameters = {table["name"]: from_stored(table) for table in stored["parameters"]}
        if "candidates" in stored:
            from frace.space.listed import ListedSpace

            return ListedSpace(stored["candidates"], stored["names"], stored["start"], parameters)
        space = Space.as_written(parameters, stored["forbidden"], stored["start"])
        space.filled = stored.get("filled", space.filled)
        return space

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Space) and self.to_json() == other.to_json()

    def __reduce__(self) -> tuple[Any, ...]:
        return Space.as_written, (self.parameters, self.forbidden, self.start), {"filled": self.filled}

    def __repr__(self) -> str:
        return f"Space({self.parameters!r}, forbidden={list(self.forbidden)!r}, start={self.start!r})"

    def _columns(self, candidates: Sequence[Candidate]) -> Columns:
        return {name: [each.get(name, MISSING) for each in candidates] for name in self.parameters}

    def _candidates(self, columns: Columns, rows: int) -> list[Candidate]:
        names = list(self.parameters)
        if not names:
            return [{} for _ in range(rows)]
        values = zip(*(columns[name] for name in names), strict=True)
        candidates = [dict(zip(names, row, strict=False)) for row in values]
        for name, dimension in self._declared.items():
            if dimension.condition or dimension.computed:
                for candidate, value in zip(candidates, columns[name], strict=True):
                    if value is MISSING:
                        del candidate[name]
        return candidates


def several(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, list | tuple) else (given,)


def distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    return list({tuple(candidate.items()): candidate for candidate in candidates}.values())


def _parents_first(declared: dict[str, Dimension]) -> dict[str, Dimension]:
    """The declared order if it will do; otherwise one in which each parameter follows those that it needs."""
    places = {name: place for place, name in enumerate(declared)}
    if all(places[needed] < places[name] for name, each in declared.items() for needed in each.needs):
        return declared
    try:
        order = graphlib.TopologicalSorter({name: each.needs for name, each in declared.items()})
        return {name: declared[name] for name in order.static_order()}
    except graphlib.CycleError as error:
        circle = " → ".join(error.args[1])
        raise InputError(f"These parameters depend on each other in a circle: {circle}.") from None
