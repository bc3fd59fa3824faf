"""What a run's result means under a race's objective."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from frace.options import Options
from frace.racing.records import CODES, Answer, Observations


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

    def observe(self, answers: Iterable[Answer]) -> Observations:
        return self.observe_columns(*(list(zip(*answers, strict=True)) or [()] * len(Answer._fields)))

    def observe_columns(
        self, statuses: Iterable[str], costs: ArrayLike, durations: ArrayLike, limits: ArrayLike
    ) -> Observations:
        """A cost or a limit that is absent may be None or NaN."""
        status = np.fromiter(map(CODES.__getitem__, statuses), np.int8)
        cost, seconds, limit = (np.asarray(column, float) for column in (costs, durations, limits))
        has_cost = ~np.isnan(cost)
        spent = np.where(has_cost, cost, np.where(limit > 0, limit, seconds)) if self.timed else seconds
        signed = np.where(self.infinity_is_worst & (cost == math.inf), cost, self.sign * cost)
        without = np.where(status == CODES["rejected"], math.nan, self.worst)
        counted = np.where(has_cost, signed, np.where(status == CODES["capped"], spent, without))
        return Observations(counted, seconds, spent, status)
