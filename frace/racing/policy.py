"""What the driver asks of a racing policy.

A policy is a pure function of its constructor's arguments and the calls made to it, so replaying stored
costs rebuilds it exactly. Candidates and blocks count from 1.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Run = tuple[int, int]  # candidate, block


@dataclass(frozen=True)
class Comparison:
    """One decision, with its evidence. All values are plain Python ones, and none is NaN."""

    block: int  # the last block behind the evidence
    test: str
    best: int | None
    candidates: list[int]
    scores: list[float]  # one per candidate, lower is better: rank sums in a rank test
    eliminated: list[int]
    statistic: float | None = None
    p_value: float | None = None
    critical_difference: float | None = None


class Placing(NamedTuple):
    candidate: int
    survivor: bool
    mean_rank: float | None


class Policy(Protocol):
    @property
    def candidates(self) -> Sequence[dict[str, Any]]:
        """The parameters of every candidate so far. The list only grows."""

    def ask(self) -> list[Run]:
        """The runs that the next step needs; none once the race is over. The same until `tell`."""

    def tell(self, costs: Floats) -> list[Comparison]:
        """Take one cost per run of `ask`. Lower is better, +inf is worst, NaN rejects the candidate."""

    def ahead(self, *, certain: bool) -> Iterator[Run]:
        """Runs of later steps, for idle workers, soonest first. `certain`: only those sure to be needed."""

    def set_limits(self, *, max_runs: int | None, budget: int | None) -> None:
        """Go on under other limits, or raise InputError. A step already asked for stays as it is."""

    def ranking(self) -> list[Placing]:
        """Every candidate, best first."""

    def runs_left(self) -> int:
        """At most this many runs are still needed, those of `ask` included."""

    def stop_reason(self) -> str:
        """Why the race is over, in words that follow "stopped because"."""
