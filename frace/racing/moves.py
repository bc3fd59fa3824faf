"""The smallest changes that bring one candidate nearer to another, within a space's rules."""

from contextlib import suppress
from itertools import combinations, islice

from frace.errors import InputError
from frace.racing.records import Candidate
from frace.space import Space

MOST_TRIED = 2_000  # groups of one size

Move = tuple[str, ...]  # the parameters that take the goal's values


def moves(space: Space, current: Candidate, goal: Candidate) -> dict[Move, Candidate]:
    """One parameter at a time, and together those that the rules do not let change alone.

    A parameter that becomes active takes the goal's value, and one that becomes inactive is dropped.
    """
    differing = [name for name in goal if name in current and current[name] != goal[name]]
    found = _allowed(space, current, goal, [(name,) for name in differing])
    blocked = [name for name in differing if (name,) not in found]
    for size in range(2, len(blocked) + 1):
        groups = list(islice(combinations(blocked, size), MOST_TRIED))
        if together := _allowed(space, current, goal, groups):
            return found | together
        if len(groups) == MOST_TRIED:
            break
    # In a listed space, the goal may differ by a parameter that only one of the two has.
    return found or {
        tuple(differing or [name for name in goal | current if (name in goal) != (name in current)]): goal
    }


def _allowed(space: Space, current: Candidate, goal: Candidate, tried: list[Move]) -> dict[Move, Candidate]:
    found = {}
    for move in tried:
        with suppress(InputError):
            found[move] = space.checked(goal | current | {name: goal[name] for name in move})
    return found
