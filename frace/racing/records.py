"""The facts of a race, as policies make them and the database keeps them. All numbers count from 1."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Codes = NDArray[np.int8]  # positions in STATUSES
Candidate = dict[str, Any]

STATUSES = ("ok", "capped", "timeout", "failed", "rejected")
CODES = {status: code for code, status in enumerate(STATUSES)}


class Trial(NamedTuple):
    """A run that is asked for. When tuning for time, it is stopped once its effort reaches `limit`."""

    candidate: int
    block: int
    limit: float | None = None


class Answer(NamedTuple):
    """What came of a trial, as it is stored."""

    status: str
    cost: float | None  # only the status ok has one
    seconds: float
    limit: float | None


class Observations(NamedTuple):
    """Columns, with a row for each answer, in the terms of the race's objective."""

    cost: Floats  # lower is better. Unfinished: +inf, or the penalty. Capped: a lower bound. Rejected: NaN
    seconds: Floats
    spent: Floats  # what it counts against the time budget
    status: Codes


@dataclass(frozen=True)
class Comparison:
    """One decision, with its evidence. All values are plain Python ones, and none is NaN."""

    test: str  # one of the judge's, which an audit repeats; or "screening", a model's claim
    blocks: Sequence[int]  # behind the evidence
    best: int | None
    candidates: list[int]
    scores: list[float]  # one per candidate, lower is better: rank sums, mean costs or a model's estimates
    eliminated: list[int]
    statistic: float | None = None
    p_value: float | None = None
    critical_difference: float | None = None
    margins: list[float] | None = None  # where each candidate has a critical difference of its own


@dataclass
class Step:
    """All that a policy decides at one moment. It is stored before any of its trials is run."""

    candidates: list[Candidate] = field(default_factory=list)  # new ones, numbered on from the last
    trials: list[Trial] = field(default_factory=list)  # likewise
    withdrawn: list[int] = field(default_factory=list)  # open trials that the race no longer needs
    comparisons: list[Comparison] = field(default_factory=list)
    # The survivors, best first, where a model orders them. Naming one that had left brings it back.
    leaders: list[int] | None = None
    due: int = 0  # the next step is taken once the trials up to this number are in
    certain: int | None = None  # later trials may yet be withdrawn, so only idle workers start them
    stop_reason: str | None = None  # ends the race, in words that follow "stopped because"
    memo: dict[str, Any] = field(default_factory=dict)  # JSON for the next step. A later release may get none


class Lesson(NamedTuple):
    """How a candidate did in an earlier race, whose space may be another."""

    params: Candidate
    score: float  # lower is better, on a scale of that race's own
    runs: int
