"""What a run's result means under a race's objective."""

import math
from dataclasses import dataclass
from typing import Self

from frace.options import Options
from frace.racing.records import Observation


@dataclass(frozen=True)
class Objective:
    sign: float  # -1 when maximising
    timed: bool  # a cost is the effort to finish
    cutoff: float
    worst: float  # what a run counts that failed or did not finish
    infinity_is_worst: bool = False  # also when maximising, as races of format 1 were decided

    @classmethod
    def of(cls, options: Options, infinity_is_worst: bool = False) -> Self:
        cutoff = options.cutoff or math.inf
        sign = -1.0 if options.maximize else 1.0
        return cls(sign, options.objective == "time", cutoff, options.penalty * cutoff, infinity_is_worst)

    def stopped(self, cost: float, limit: float | None) -> str | None:
        """The status of a run that reached its limit, and so has no cost."""
        if limit is None or cost < limit:
            return None
        return "capped" if limit < self.cutoff else "timeout"

    def observe(self, status: str, cost: float | None, seconds: float, limit: float | None) -> Observation:
        """From a run as it is stored, where only the status ok has a cost."""
        if cost is not None:
            counted = cost if self.infinity_is_worst and cost == math.inf else self.sign * cost
            return Observation(status, counted, seconds, cost if self.timed else seconds)
        spent = limit if self.timed and limit else seconds
        counted = spent if status == "capped" else math.nan if status == "rejected" else self.worst
        return Observation(status, counted, seconds, spent)
