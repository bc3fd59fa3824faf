"""Readers of the files in which users describe a problem."""

from typing import Any, NamedTuple

from frace.space import Space
from frace.targets import Target


class Setup(NamedTuple):
    """What a race is made from. `options` holds keywords of `frace.options.Options`, and perhaps `name`."""

    target: Target
    space: Space
    options: dict[str, Any]
