"""A space of just some candidates."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from frace.errors import InputError
from frace.space.labels import native
from frace.space.parameters import Categorical, Choice, Parameter, as_parameter
from frace.space.space import Candidate, Space, Start, distinct, several


class ListedSpace(Space):
    """The given candidates, in their order, as when a table of results is no full grid.

    Labels among their values mean what they do in the parameters that they were `taken_from`.
    """

    def __init__(
        self,
        candidates: Iterable[Mapping[str, Any]],
        names: Sequence[str],
        start: Sequence[Candidate] = (),
        taken_from: Mapping[str, Parameter] | None = None,
    ) -> None:
        self._listed = distinct(
            {name: native(each[name]) for name in names if name in each} for each in (*start, *candidates)
        )
        values = {name: dict.fromkeys(each[name] for each in self._listed if name in each) for name in names}
        whole = taken_from or {}
        super().__init__(
            {name: _parameter(list(seen), whole.get(name)) for name, seen in values.items() if seen}
        )
        self.start = self._listed[: len(start)]
        self.filled = [{} for _ in start]
        self._points = self.encode(self._listed)
        self._keys = {tuple(candidate.items()) for candidate in self._listed}

    def with_rules(self, forbidden: str | Sequence[str], start: Start) -> "Space":
        ruled = Space(self.parameters, forbidden)
        allowed = [candidate for candidate in self._listed if not ruled.forbidden_by(candidate)]
        if not allowed:
            raise InputError("The forbidden combinations leave no candidate. Loosen them.")
        first = distinct(self._meant(each, allowed) for each in (*self.start, *several(start)))
        return ListedSpace(allowed, list(self.parameters), first, self.parameters)

    def _meant(self, given: Mapping[str, Any], allowed: list[Candidate]) -> Candidate:
        values = {name: self.parameters[name].checked(value) for name, value in self.named(given).items()}
        fitting = [each for each in allowed if values.items() <= each.items()]
        if values in fitting or len(fitting) == 1:
            return next(each for each in fitting if each == values or len(fitting) == 1)
        fault = (
            "fits several of those listed. Give all its values"
            if fitting
            else "is not listed, or is forbidden"
        )
        raise InputError(f"The starting candidate {given!r:.200} {fault}.")

    def completed(self, given: Mapping[str, Any], like: Candidate | None = None) -> Candidate:
        values = self.named(given)
        return dict(values) if tuple(values.items()) in self._keys else self._meant(values, self._listed)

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

    def __reduce__(self) -> tuple[Any, ...]:
        return ListedSpace, (self._listed, list(self.parameters), self.start, self.parameters)


def _parameter(values: list[Any], whole: Parameter | None) -> Parameter:
    parameter = as_parameter(values)
    if isinstance(whole, Choice) and isinstance(parameter, Choice):
        parameter.literals = tuple(each for each in whole.literals if each in values)
        parameter.opaque = tuple(each for each in whole.opaque if each in values)
        parameter.objects = {name: each for name, each in whole.objects.items() if name in values}
    return parameter
