"""One candidate against a baseline, on the blocks that both ran: as figures, and in a sentence."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from frace.options import Options
from frace.racing import estimates
from frace.racing.estimates import Estimate, minus
from frace.racing.records import Bools, Floats
from frace.words import counted, number

CONFIDENCE = 0.95

Kind = Literal["own", "fresh"]
Outcome = Literal["better", "worse", "undecided", "itself"]


class Costs(NamedTuple):
    """A candidate's costs as its race counts them, so lower is better."""

    counted: Floats
    capped: Bools  # where a cost is only a lower bound. None is, when maximising

    @property
    def at_worst(self) -> Floats:
        return np.where(self.capped, np.inf, self.counted)

    def wins(self, other: "Costs") -> int:
        return int((self.at_worst < other.counted).sum())


@dataclass(frozen=True)
class Verdict:
    """Figures are in the target's own terms, also when maximising. One that cannot be known is None."""

    subject: str
    baseline: str
    kind: Kind
    outcome: Outcome = "undecided"
    measure: Literal["ratio", "difference"] = "difference"
    average: Literal["mean", "typical"] = "typical"
    value: float | None = None
    low: float | None = None
    high: float | None = None
    bound: Literal["at most", "at least"] | None = None  # all that `value` is, if runs were capped
    blocks: int = 0
    won: int = 0
    lost: int = 0
    confidence: float = CONFIDENCE
    sentence: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "sentence", self._worded())

    def __str__(self) -> str:
        return self.sentence

    def figure(self) -> str | None:
        """Words that lead up to the baseline's cost, such as "0.58 times" or "at least 3 below"."""
        if self.value is None:
            return None
        if self.measure == "ratio":
            return f"{self.bound or ''} {self._shown(self.value)} times".lstrip()
        below = self.value < 0
        bound = "at least" if (self.bound == "at most") == below else "at most"
        gap = f"{self._shown(abs(self.value))} {'below' if below else 'above'}"
        return f"{bound} {gap}" if self.bound else gap

    def _worded(self) -> str:
        subject, baseline = self.subject, self.baseline
        if self.outcome == "itself":
            return f"{subject} is {baseline} itself."
        if not self.blocks:
            return f"{subject} and {baseline} have no block in common yet."
        blocks = counted(self.blocks, f"{'fresh' if self.kind == 'fresh' else 'raced'} block")
        if self.value is not None and not (self.won or self.lost or self.bound):
            return f"{subject} and {baseline} had the same costs on {blocks}."
        claim = (
            f"cannot yet be told from {baseline}"
            if self.outcome == "undecided"
            else f"is {self.outcome} than {baseline}"
        )
        score = f"{subject} {claim}: of {blocks} it won {self.won:,} and lost {self.lost:,}"
        if self.value is None:
            return f"{score}, and unfinished runs hide by how much."
        return (
            f"{score}, and its {self.average} cost is {self.figure()} that of {baseline} ({self._range()})."
        )

    def _range(self) -> str:
        low, high = (None if end is None else self._shown(end) for end in (self.low, self.high))
        if low is None and high is None:
            lacking = "finished runs" if self.bound else "blocks"
            return (
                f"too few {lacking} for an interval{' that allows for its selection' * (self.kind == 'own')}"
            )
        ends = f"up to {high}" if low is None else f"from {low} up" if high is None else f"{low} to {high}"
        of = " of the difference" * (self.measure == "difference")
        return f"{100 * self.confidence:g}% interval{of} {ends}"

    def _shown(self, figure: float) -> str:
        """Three digits, but never so few that a ratio passes for 1."""
        gap = abs(figure - 1) if self.measure == "ratio" else 0
        digits = min(max(3, 2 - math.floor(math.log10(gap))), 15) if 0 < gap < 0.01 else 3
        return number(figure) if abs(figure) >= 100 else f"{figure:.{digits}g}"


def judged(
    blank: Verdict, own: Costs, other: Costs, options: Options, chances: float = 1, *, exact: bool = False
) -> Verdict:
    """`blank` with its figures. Luck had this many `chances` to favour the subject, or none if `exact`."""
    if not len(own.counted):
        return blank
    scale = _Scale.of(own, other, options, 1 - (1 - blank.confidence) / chances, exact)
    # A capped run could have had any higher cost, so each end of the interval assumes what is least welcome.
    plain = scale.estimate(own.counted, other.counted)
    high = scale.estimate(own.at_worst, other.counted) if own.capped.any() else plain
    low = scale.estimate(own.counted, other.at_worst) if other.capped.any() else plain
    below, above = scale.neutral - high.high, low.low - scale.neutral
    ahead, behind = (above, below) if options.maximize else (below, above)
    outcome: Outcome = "undecided"
    if scale.shows_lead(own.at_worst, other.counted, ahead):
        outcome = "better"
    elif scale.shows_lead(other.at_worst, own.counted, behind):
        outcome = "worse"
    return replace(
        blank,
        outcome=outcome,
        measure="ratio" if scale.is_ratio else "difference",
        average="mean" if scale.of_means else "typical",
        value=scale.known((high if other.capped.any() else plain).value),
        low=scale.known(low.low),
        high=scale.known(high.high),
        bound="at most" if other.capped.any() else "at least" if own.capped.any() else None,
        blocks=len(own.counted),
        won=own.wins(other),
        lost=other.wins(own),
    )


class _Scale(NamedTuple):
    """How one pair of candidates is measured. Its methods take costs as the race counts them."""

    sign: int
    by_rank: bool
    of_means: bool
    is_ratio: bool
    confidence: float
    exact: bool

    @classmethod
    def of(cls, own: Costs, other: Costs, options: Options, confidence: float, exact: bool) -> "_Scale":
        sign, by_rank = -1 if options.maximize else 1, options.objective == "rank"
        seen = sign * np.column_stack([own.counted, other.counted])
        of_means = not by_rank and bool(np.isfinite(seen).all())  # an infinite cost leaves no mean
        is_ratio = (seen > 0).all() or (of_means and (seen >= 0).all() and seen.any(axis=0).all())
        return cls(sign, by_rank, of_means, bool(is_ratio), confidence, exact)

    @property
    def neutral(self) -> float:
        return float(self.is_ratio)

    def estimate(self, own: Floats, other: Floats) -> Estimate:
        if self.of_means and np.isinf([own, other]).any():
            return Estimate(*[math.inf if np.isinf(own).any() else -math.inf] * 3)
        if self.of_means:
            method = estimates.mean_ratio if self.is_ratio else estimates.mean_shift
        else:
            method = estimates.paired_ratio if self.is_ratio else estimates.paired_shift
        found = method(self.sign * own, self.sign * other, self.confidence)
        return Estimate(*[found.value] * 3) if self.exact else found

    def shows_lead(self, first: Floats, second: Floats, margin: float) -> bool:
        """Whether `first` is shown to be better. `margin` is how far the interval stays from neutral."""
        if self.of_means or self.exact:
            return margin > 0
        if not self.by_rank and (np.isposinf(first) & (first > second)).any():
            return False  # in a mean, one run without a cost outweighs any typical gain
        if self.is_ratio:
            first, second = (self.sign * np.log(self.sign * each) for each in (first, second))
        gaps = minus(second, first)
        # Where many blocks tie, the interval ends at neutral however clear the others are.
        ahead = margin >= 0 and np.sign(gaps).sum() > 0
        return bool(ahead and estimates.signed_rank_chance(gaps) <= (1 - self.confidence) / 2)

    def known(self, figure: float) -> float | None:
        return figure + 0.0 if math.isfinite(figure) and not (self.is_ratio and figure <= 0) else None
