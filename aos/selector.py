"""The rules and credit schemes, for an EA of your own."""

import secrets
from typing import Any

from aos import catalog
from aos.errors import require
from aos.guards import GuardedCredit, GuardedRule
from aos.parts import Part
from aos.randomness import Random
from aos.strategies import Adaptive, Strategy, Uniform


def adaptive(parts: list[Part], operators: int, settings: dict[str, Any]) -> Strategy:
    """The strategy of a credit scheme and a rule, from checked settings."""
    credit, rule = parts
    if not rule.own and "p_min" in rule.parameters and settings["p_min"] == 1 / operators:
        # This is uniform choice. Being `naive` itself, all its copies tie instead of competing on luck.
        return Uniform(0, operators)
    chooser, scheme = rule.build(settings, operators), credit.build(settings, operators)
    return Adaptive(
        GuardedRule(chooser, operators) if rule.own else chooser,
        GuardedCredit(scheme) if credit.own else scheme,
    )


class Selector:
    """Chooses among `operators` operators: call `select`, apply that operator, then call `update`."""

    def __init__(
        self, operators: int, selection: Any, credit: Any, seed: int | None = None, **parameters: Any
    ):
        self.operators = catalog.number("operators", operators, int, 1)
        parts = catalog.combo(selection, credit)
        rule = parts[-1]
        require(rule.cls is not None, f"{rule.name} is a baseline. Choose from: {', '.join(catalog.RULES)}.")
        parameters = catalog.spelt(
            parameters, [name for each in parts for name in each.parameters], rule.name
        )
        settings = catalog.combo_settings(parts, self.operators, parameters)
        self._strategy = adaptive(parts, self.operators, settings)
        self._random = Random(secrets.randbits(64) if seed is None else catalog.number("seed", seed, int))

    def select(self) -> int:
        """The 0-based position of the operator to apply next."""
        return int(self._strategy.select(self._random))

    def update(self, operator: int, gain: float) -> None:
        """Learn from one application. `gain` is how much better the offspring is; a loss counts as zero."""
        operator = catalog.number("operator", operator, int, 0, self.operators - 1)
        gain = catalog.number("gain", gain, float, -1e100, 1e100)
        self._strategy.update(operator, max(0.0, gain), self._random)
