"""The walk of an ablation: from a start to the winner, the most useful change first.

Each leg of it is a race under the parent: one that orders the possible changes, or one that measures points
of the walk on fresh blocks. A leg is named by what it holds, so the same walk both runs legs and reads them.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from frace.racing.moves import Move, moves
from frace.racing.records import Candidate
from frace.racing.verdicts import Verdict
from frace.results.entrants import ABLATION, Entrant, entrant, fresh_instances
from frace.stored import StoredRace
from frace.stored.definition import digest, placeless

# What may be left of the winner's gain at a point that does as well: if that is within the noise, and if not.
WITHIN_NOISE, NEGLIGIBLE = 0.25, 0.02
FEWEST_TO_ORDER = 6  # blocks, on which the signed-rank test can first decide


class Leg(NamedTuple):
    label: str  # follows the race's name
    candidates: list[Candidate]
    orders: bool  # if not, it measures

    def runs(self, measured: int) -> int:
        """The order of changes that a third of the runs cannot tell apart matters little."""
        return max(measured // 3, FEWEST_TO_ORDER) if self.orders else measured


class Arrival(NamedTuple):
    move: Move
    point: Entrant


class _UnfinishedError(Exception):
    """The walk has reached a leg that is not finished."""


class Walk:
    first: Entrant  # the start and the winner, once the first leg has measured them
    last: Entrant

    def __init__(self, race: StoredRace, start: Candidate):
        options, self._space = race.options, race.definition.space
        self.race, self.start, self.winner = race, start, race.standings(1)[0]["params"]
        self._unseen = options.test_instances or fresh_instances(race, options.instances)
        self.is_fresh = bool(self._unseen) or not options.deterministic
        self.is_exact = not self.is_fresh and len(options.instances) <= 1
        self.from_default = self._space.start[:1] == [start]
        self.baseline = "the default" if self.from_default else "the start"
        self.average = "median" if options.objective == "rank" else "mean"
        self.ends = self._leg("ends", [start, self.winner])
        self.legs: list[StoredRace] = []
        self.path: list[Arrival] = []
        self.enough: int | None = None  # the steps that do as well as the winner
        self.finished = start == self.winner

    def take(self, obtain: Callable[[Leg], StoredRace | None]) -> None:
        """As far as `obtain` gives each leg's finished race."""
        self._obtain = obtain
        if not self.finished:
            with suppress(_UnfinishedError):
                self._walk()
                self.finished = True

    def cost(self, point: Entrant) -> float | None:
        return point.standing[self.average]

    def blank(self, subject: str) -> Verdict:
        return Verdict(subject, self.baseline, "fresh" if self.is_fresh else "own")

    def verdict(self, subject: str, own: Entrant, other: Entrant) -> Verdict:
        return own.against(other, self.blank(subject), exact=self.is_exact)

    def _walk(self) -> None:
        self.first, self.last = self._measured(self.ends)
        self.enough = 0 if self._does_as_well(self.first) else None
        current, order = self.start, list[Move]()
        while current != self.winner and (self.enough is None or not order):
            possible = moves(self._space, current, self.winner)
            order = self._ordered(possible)
            current = possible[order[0]]
            self._arrive([(order[0], current)])
        # No change is left that matters, so the rest keep the order of the last race.
        rest = []
        while current != self.winner:
            possible = moves(self._space, current, self.winner)
            move = next((each for each in order if each in possible), next(iter(possible)))
            rest.append((move, current := possible[move]))
        self._arrive(rest)

    def _ordered(self, possible: dict[Move, Candidate]) -> list[Move]:
        listed = list(possible)
        if len(listed) == 1:
            return listed
        raced = self._finished(self._leg("order", list(possible.values())))
        return [listed[each["candidate"] - 1] for each in raced.standings()]

    def _arrive(self, steps: list[tuple[Move, Candidate]]) -> None:
        points = [point for _, point in steps if point != self.winner]
        measured = self._measured(self._leg("costs", points)) if points else []
        for (move, _), point in zip(steps, [*measured, self.last], strict=False):
            self.path.append(Arrival(move, point))
            if self.enough is None and self._does_as_well(point):
                self.enough = len(self.path)

    def _leg(self, kind: str, candidates: list[Candidate]) -> Leg:
        label = f"{ABLATION}/{kind}-{digest([candidates, placeless(self._unseen)])[:10]}"
        return Leg(label, candidates, kind == "order")

    def _finished(self, leg: Leg) -> StoredRace:
        if not (race := self._obtain(leg)):
            raise _UnfinishedError
        self.legs.append(race)
        return race

    def _measured(self, leg: Leg) -> list[Entrant]:
        race = self._finished(leg)
        rows = sorted(race.standings(), key=lambda row: row["candidate"])
        return [entrant(race, row, race.name) for row in rows]

    def _does_as_well(self, point: Entrant) -> bool:
        """Not being shown worse is not enough: on few blocks, nothing is."""
        behind, at_start = (self.verdict("It", each, self.last) for each in (point, self.first))
        if not behind.lost:
            return True
        left, gain = self._shortfall(behind), self._shortfall(at_start)
        if behind.outcome == "worse":
            return 0 < left <= NEGLIGIBLE * min(gain, abs(self.cost(self.last) or 0))
        return left <= WITHIN_NOISE * max(gain, 0) and left < math.inf

    def _shortfall(self, verdict: Verdict) -> float:
        """How far a point is behind the winner, in the units of the costs."""
        if verdict.value is None or (verdict.average == "mean") != (self.average == "mean"):
            return math.inf if verdict.lost else 0.0  # some runs have no cost
        is_ratio = verdict.measure == "ratio"
        gap = (verdict.value - 1) * (self.cost(self.last) or 0) if is_ratio else verdict.value
        return self.race.objective.sign * gap
