"""The space of one combo or of several: each parameter is active under the parts that take it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import aos
from aos.parts import REQUIRED
from frace.errors import InputError
from frace.space import Integer, Real
from frace.space.parameters import as_parameter, as_table
from frace.targets.aos.parts import Named

# They cover the paper's grid. The scaling goes further, since winners on the path lie at the grid's end.
RANGES = {
    "window": Integer(1, 500, log=True),
    "alpha": Real(0.01, 1, log=True),
    "beta": Real(0.01, 1, log=True),
    "scaling": Real(1e-4, 1000, log=True),
    "gamma": Real(1e-4, 1000, log=True),
}
ORDER = (*aos.GRID, "operator")


class Combos:
    """Every selection with every credit scheme, but a baseline with none."""

    def __init__(self, selections: dict[str, Named], credits: dict[str, Named], operators: tuple[str, ...]):
        self.selections, self.credits, self._operators = selections, credits, operators
        self.parts = [*credits.values(), *selections.values()]
        self.several = len(selections) > 1 or len(credits) > 1
        self._rules = [label for label, each in selections.items() if each.part.cls]
        if self._rules and not credits:
            raise InputError(f"The credit is missing. Choose from: {', '.join(aos.CREDITS)}, or all.")
        if credits and not self._rules:
            raise InputError(f"credit does not apply to {', '.join(selections)}. Remove it.")
        taken = [name for each in self.parts for name in each.part.parameters]
        self.parameters = list(dict.fromkeys([*(name for name in ORDER if name in taken), *taken]))

    def spelt(self, name: str) -> str | None:
        """The parameter that a name stands for, in any letter case."""
        return next((each for each in self.parameters if each.lower() == name.lower()), None)

    def names(self) -> dict[str, Any]:
        """For each role, its one label, or its list."""
        roles = {"selection": list(self.selections), "credit": list(self.credits)}
        return {role: labels if self.several else labels[0] for role, labels in roles.items() if labels}

    @property
    def words(self) -> str:
        names = {aos.RULES: self.selections.values(), aos.CREDITS: self.credits.values()}
        lists = {every: tuple(each.part.name for each in parts) for every, parts in names.items() if parts}
        return " ".join("all" if some == every else ",".join(some) for every, some in lists.items())

    def lacking(self, names: Iterable[str]) -> list[tuple[Named, str]]:
        """The parameters that have no default and are not among the `names`, each with its part."""
        given = {name.lower() for name in names}
        return [
            (each, name)
            for each in self.parts
            for name, default in each.part.parameters.items()
            if default is REQUIRED and name.lower() not in given
        ]

    def examples(self, fixed: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        """A candidate of each combo that the grid has values for. Its first ones are not uniform choice."""
        schemes = [{label: each} for label, each in self.credits.items()]
        for label, selection in self.selections.items():
            for credit in schemes if selection.part.cls else [{}]:
                one = Combos({label: selection}, credit, self._operators)
                params = {name: values[0] for name, values in one.space({}, fixed, False).items()}
                if not one.lacking([*params, *fixed]):
                    yield one.names() | params

    def space(self, values: Mapping[str, Any], fixed: Mapping[str, Any], ranges: bool) -> dict[str, Any]:
        space: dict[str, Any] = {}
        if self.several:
            space["selection"] = list(self.selections)
        if self.several and self.credits:
            space["credit"] = _when(list(self.credits), self._condition(list(self.credits.values())))
        for name in self.parameters:
            takers = [each for each in self.parts if name in each.part.parameters]
            if name in values:
                space[name] = _when(values[name], self._condition(takers))
            elif name not in fixed and (papers := [each for each in takers if each.part.from_the_paper]):
                # A user's part that has a default for it keeps that, outside a combo with the paper's.
                takers = [each for each in takers if each in papers or each.part.parameters[name] is REQUIRED]
                space[name] = _when(self._values(name, ranges and self.several), self._condition(takers))
        return space

    def _values(self, name: str, ranges: bool) -> Any:
        if name == "operator":
            return list(self._operators)
        if name == "p_min":
            most = 1 / len(self._operators)
            return Real(0, most) if ranges else [value for value in aos.GRID[name] if value <= most]
        return RANGES[name] if ranges else list(aos.GRID[name])

    def _condition(self, takers: list[Named]) -> str | None:
        selections, credits = (
            [each.label for each in takers if each.part.role == role] for role in ("selection", "credit")
        )
        if credits and len(credits) == len(self.credits):
            selections, credits = list(dict.fromkeys(self._rules + selections)), []
        if len(selections) == len(self.selections):
            return None
        tests = {"selection": selections, "credit": credits}
        return " or ".join(f"{role} in {labels!r}" for role, labels in tests.items() if labels)


def _when(values: Any, condition: str | None) -> Any:
    if condition is None:
        return values
    table = as_table(as_parameter(values))
    both = f"({condition}) and ({table['when']})" if table.get("when") else condition
    return as_parameter(table | {"when": both})
