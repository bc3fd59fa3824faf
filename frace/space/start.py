"""Starting candidates, which a user may give in part."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from frace.errors import InputError
from frace.space.places import within

if TYPE_CHECKING:
    from frace.space.space import Candidate, Space

MOST_FILLINGS = 1_000  # tried for a candidate whose typical values are forbidden


def filled_in(
    space: "Space", given: Sequence[Mapping[str, Any]]
) -> tuple[list["Candidate"], list["Candidate"]]:
    """The distinct candidates in full, and for each the values that its user left out."""
    start: dict[tuple[Any, ...], Candidate] = {}
    filled = []
    for position, partial in enumerate(given, 1):
        with within(f"Starting candidate {position}"):
            values = space.named(partial)
            candidate = _allowed(space, values, space.completed(values, like=next(iter(start.values()), {})))
        if start.setdefault(tuple(candidate.items()), candidate) is candidate:
            left_out = [name for name in candidate if name not in values]
            filled.append({name: candidate[name] for name in left_out if not space.is_fixed(name)})
    return list(start.values()), filled


def _allowed(space: "Space", values: dict[str, Any], candidate: "Candidate") -> "Candidate":
    """`candidate`, or if that is forbidden, one like it that has the user's `values`."""
    rule = space.forbidden_by(candidate)
    if rule is None:
        return candidate
    if candidate.keys() - values.keys():
        # RandomState is the one stream that numpy never changes.
        draws, chances = np.random.RandomState(0).random_sample((2, MOST_FILLINGS, len(space.parameters)))
        kept = chances > np.linspace(0, 2, MOST_FILLINGS)[:, None]  # the later a row, the more is drawn
        kept |= np.isin(list(space.parameters), list(values))
        for drawn in filter(None, space.decode(np.where(kept, space.encode([candidate]), draws))):
            with suppress(InputError):
                return space.checked(drawn | values)
    raise InputError(f"It is forbidden by {rule!r}.")
