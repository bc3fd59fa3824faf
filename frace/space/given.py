"""Whatever a user passes as a space."""

from typing import Any

from frace.errors import InputError
from frace.space.space import Space


def as_space(given: Any, samples: bool) -> Space:
    """A Space, or a dict of parameters, as a Space. `samples` says that there is a budget."""
    space = given if isinstance(given, Space) else Space(given)
    for name, (low, high) in space.pairs.items() if samples else ():
        raise InputError(
            f"Parameter {name!r}: ({low}, {high}) could be a range or two values. Write "
            f"frace.Real({low}, {high}) for the range, or [{low}, {high}] for the two values."
        )
    return space
