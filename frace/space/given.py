"""Whatever a user passes as a space."""

import sys
from collections.abc import Mapping
from typing import Any

from frace.errors import InputError
from frace.space.space import Space


def as_space(given: Any, samples: bool) -> Space:
    """A Space, a dict of parameters or a ConfigurationSpace, as a Space. `samples`: under a budget."""
    if "ConfigSpace" in sys.modules and isinstance(given, sys.modules["ConfigSpace"].ConfigurationSpace):
        from frace.space.configspace import from_configspace

        return from_configspace(given)
    space = given if isinstance(given, Space) else Space(given)
    if samples:
        refuse_pairs(space.pairs)
    return space


def refuse_pairs(pairs: Mapping[str, tuple[float, float]]) -> None:
    for name, (low, high) in pairs.items():
        raise InputError(
            f"Parameter {name!r}: ({low}, {high}) could be a range or two values. Write "
            f"frace.Real({low}, {high}) for the range, or [{low}, {high}] for the two values."
        )
