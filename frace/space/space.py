"""A space: its parameters, its rules, and the candidates that they allow."""

import graphlib
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from frace.errors import InputError, choose
from frace.space.dimension import Columns, Dimension, holds
from frace.space.expressions import Expression
from frace.space.grid import count, enumerate_grid, product_order
from frace.space.operators import MISSING
from frace.space.parameters import Categorical, Parameter, as_parameter, as_table, scalar
from frace.space.places import within

MOST_PARAMETERS = 5_000

Candidate = dict[str, Any]  # in declared order, without the inactive parameters
Start = Mapping[str, Any] | Sequence[Mapping[str, Any]]


class Space:
    """Parameters by name, expressions that no candidate may satisfy, and candidates to try first."""

    def __init__(
        self,
        parameters: Mapping[str, Any],
        forbidden: str | Sequence[str] = (),
        start: Start = (),
    ) -> None:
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
        self.forbidden: tuple[str, ...] = _several(forbidden)
        self._rules = [Expression(text, parameters) for text in self.forbidden]
        checked = []
        for position, candidate in enumerate(_several(start), 1):
            with within(f"Starting candidate {position}"):
                checked.append(self.checked(candidate))
        self.start: list[Candidate] = _distinct(checked)

    def with_rules(self, forbidden: str | Sequence[str], start: Start) -> "Space":
        """This space with more forbidden combinations and starting candidates."""
        return Space(
            self.parameters, [*self.forbidden, *_several(forbidden)], [*self.start, *_several(start)]
        )

    def checked(self, given: Mapping[str, Any]) -> Candidate:
        """The candidate that a user means. Values of inactive parameters are dropped."""
        candidate = self.completed(given)
        if rule := self.forbidden_by(candidate):
            raise InputError(f"It is forbidden by {rule!r}.")
        return candidate

    def completed(self, given: Mapping[str, Any]) -> Candidate:
        """As `checked`, but the candidate may be a forbidden one."""
        if not isinstance(given, Mapping):
            raise InputError(f"A candidate maps parameters' names to values, which {given!r:.80} does not.")
        values = {self._spelled(name): value for name, value in given.items()}
        row: Columns = {}
        for name, dimension in self._dimensions.items():
            with within(f"Parameter {name!r}"):
                row[name] = [dimension.checked(values.get(name, MISSING), row)]
        return self._candidates(row, 1)[0]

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
        return _distinct([*self.start, *candidates]) if self.start else candidates

    def size(self) -> float:
        """An upper bound on the number of candidates; infinite with a real parameter."""
        counts = [count(dimension) for dimension in self._dimensions.values()]
        if math.inf not in counts:
            return math.prod(counts)
        try:  # dependent bounds have to be computed to be counted
            return enumerate_grid(self._dimensions, self._rules)[1]
        except InputError:
            return math.inf

    def decode(self, units: np.ndarray) -> list[Candidate | None]:
        """The candidate at each row of points in the unit cube, or None where none is allowed."""
        rows = len(units)
        points = np.nan_to_num(np.asarray(units, dtype=float), nan=0.5).reshape(rows, len(self.parameters))
        by_name = dict(zip(self.parameters, points.T, strict=True))
        columns: Columns = {}
        refused = np.zeros(rows, dtype=bool)
        for name, dimension in self._dimensions.items():
            columns[name], empty = dimension.decode(by_name[name], columns)
            refused |= empty
        for rule in self._rules:
            refused |= holds(rule, columns, rows)
        candidates = self._candidates(columns, rows)
        return [None if no else each for each, no in zip(candidates, refused.tolist(), strict=True)]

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
        return {"parameters": parameters, "forbidden": list(self.forbidden), "start": self.start}

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "Space":
        if "candidates" in stored:
            return ListedSpace(stored["candidates"], stored["names"])
        tables = [dict(table) for table in stored["parameters"]]
        return Space({table.pop("name"): table for table in tables}, stored["forbidden"], stored["start"])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Space) and self.to_json() == other.to_json()

    def __reduce__(self) -> tuple[Any, ...]:
        return Space.from_json, (self.to_json(),)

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


class ListedSpace(Space):
    """Just the given candidates, in their order, as when a table of results is no full grid."""

    def __init__(self, candidates: Iterable[Mapping[str, Any]], names: Sequence[str]) -> None:
        self._listed = _distinct(
            {name: scalar(each[name]) for name in names if name in each} for each in candidates
        )
        values = {name: dict.fromkeys(each[name] for each in self._listed if name in each) for name in names}
        super().__init__({name: list(seen) for name, seen in values.items() if seen})
        self._points = self.encode(self._listed)
        self._keys = {tuple(candidate.items()) for candidate in self._listed}

    def with_rules(self, forbidden: str | Sequence[str], start: Start) -> "Space":
        ruled = Space(self.parameters, forbidden)
        allowed = [candidate for candidate in self._listed if not ruled.forbidden_by(candidate)]
        if not allowed:
            raise InputError("The forbidden combinations leave no candidate. Loosen them.")
        for candidate in _several(start):
            if candidate not in allowed:
                raise InputError(f"The starting candidate {candidate!r:.200} is not listed, or is forbidden.")
        return ListedSpace([*_several(start), *allowed], list(self.parameters))

    def grid(self) -> list[Candidate]:
        return [dict(candidate) for candidate in self._listed]

    def size(self) -> float:
        return len(self._listed)

    def decode(self, units: np.ndarray) -> list[Candidate | None]:
        """The listed candidate nearest to each point."""
        snapped = super().decode(units)
        unordered = np.array([isinstance(each, Categorical) for each in self.parameters.values()])
        nearest: list[Candidate | None] = []
        for candidate in snapped:
            assert candidate is not None
            if tuple(candidate.items()) not in self._keys:
                gaps = abs(self._points - self.encode([candidate]))
                distances = np.where(unordered, gaps > 0, np.nan_to_num(gaps)).sum(axis=1)
                candidate = dict(self._listed[distances.argmin()])
            nearest.append(candidate)
        return nearest

    def to_json(self) -> dict[str, Any]:
        return {**super().to_json(), "names": list(self.parameters), "candidates": self._listed}


def _several(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, list | tuple) else (given,)


def _distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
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
