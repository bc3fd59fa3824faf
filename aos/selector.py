"""The rules and credit schemes, for an EA of your own."""

import secrets
from typing import Any

from aos import catalog
from aos.credit import Credit
from aos.errors import choose
from aos.randomness import Random
from aos.strategies import Adaptive, Strategy, Uniform


def adaptive(rule: str, operators: int, settings: dict[str, Any]) -> Strategy:
    """The strategy of a rule, from checked settings."""
    if settings.get("p_min") == 1 / operators:
        # This is uniform choice. Being `naive` itself, all its copies tie instead of competing on luck.
        return Uniform(0, operators)
    parameters = {name: settings[name] for name in catalog.rule_parameters(rule)}
    credit = Credit(operators, settings["credit"], settings["window"])
    return Adaptive(catalog.RULE_CLASSES[rule](operators, **parameters), credit)


class Selector:
    """Chooses among `operators` operators: call `select`, apply that operator, then call `update`."""

    def __init__(
        self, operators: int, selection: str, credit: str, seed: int | None = None, **parameters: Any
    ):
        self.operators = catalog.number("operators", operators, int, 1)
        rule = choose("selection", selection, catalog.RULES)
        parameters = catalog.lower_names(parameters)
        catalog.refuse_others(parameters, list(catalog.grid(rule)), rule)
        settings = catalog.rule_settings(rule, self.operators, parameters | {"credit": credit})
        self._strategy = adaptive(rule, self.operators, settings)
        self._random = Random(secrets.randbits(64) if seed is None else catalog.number("seed", seed, int))

    def select(self) -> int:
        """The 0-based position of the operator to apply next."""
        return int(self._strategy.select(self._random))

    def update(self, operator: int, gain: float) -> None:
        """Learn from one application. `gain` is how much better the offspring is; a loss counts as zero."""
        operator = catalog.number("operator", operator, int, 0, self.operators - 1)
        gain = catalog.number("gain", gain, float, -1e100, 1e100)
        self._strategy.update(operator, max(0.0, gain), self._random)
