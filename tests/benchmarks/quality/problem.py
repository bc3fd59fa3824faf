"""A problem is one repeat of a scenario: the same blocks and costs for every tuner."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from frace.space import Space

PENALTY = 10


@dataclass(frozen=True)
class Problem:
    space: Space
    cost: Callable  # (candidate, block) -> what a run gives; +inf is a timeout or a crash
    judge: Callable  # candidate -> its positive cost on what no tuner saw
    options: dict = field(default_factory=dict)  # what a user would tell frace about it
    blocks: int | None = None  # tuners may use blocks 1 to this; None: any positive block
    cutoff: float | None = None  # of running times. A budget then counts the solver's time, and not runs
    is_live: bool = False  # `cost` takes real time, and a limit as its third argument

    def spent(self, cost):
        return min(cost, self.cutoff) if self.cutoff else 1


class Pick(NamedTuple):
    candidate: dict
    used: float  # of the budget


def generator(name, repeat):
    return np.random.default_rng([zlib.crc32(name.encode()), repeat])


def penalised(costs, cutoff):
    return np.where(costs < cutoff, costs, PENALTY * cutoff) if cutoff else costs


def halved(space, costs, instances, rng, cutoff=None):
    """Tuners see half of the instances, and the others judge. `costs` takes a candidate and instances."""
    seen, unseen = np.array_split(rng.permutation(instances), 2)
    options = {"instances": seen.tolist(), "deterministic": True, "shuffle": False}
    return Problem(
        space,
        lambda candidate, block: float(costs(candidate, seen[block - 1 : block])[0]),
        lambda candidate: float(penalised(costs(candidate, unseen), cutoff).mean()),
        options | ({"objective": "time", "cutoff": cutoff} if cutoff else {}),
        len(seen),
        cutoff,
    )
