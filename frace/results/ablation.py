"""The walk from the default to the winner, the most useful change first.

Each leg of it is a race under the parent: one that orders the possible changes, or one that measures points
of the walk on fresh blocks. A leg is named by what it holds, so the same walk both runs legs and reads them.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from frace.racing.moves import Move, moves
from frace.racing.records import Candidate
from frace.racing.verdicts import Verdict
from frace.results.entrants import ABLATION, Entrant, entrant, fresh_instances
from frace.stored import StoredRace, find, opened
from frace.stored.definition import digest, placeless
from frace.words import counted, number, settings
from frace_storage.location import Location

# What may be left of the winner's gain at a point that does as well: if that is within the noise, and if not.
WITHIN_NOISE, NEGLIGIBLE = 0.25, 0.02


@dataclass(frozen=True)
class AblationStep:
    parameter: str
    value: Any
    cost: float | None  # with this change and all before it
    changes: dict[str, Any]  # also of the parameters that had to change with it, or became active
    params: dict[str, Any]
    verdict: Verdict  # against the start


@dataclass(frozen=True)
class Ablation:
    """It is also the sequence of its steps."""

    race: str
    start: dict[str, Any]
    average: str  # what the costs are: mean or median
    finished: bool = False
    start_cost: float | None = None
    blocks: int = 0
    total_runs: int = 0
    verdict: Verdict | None = None  # the winner against the start
    steps: list[AblationStep] = field(default_factory=list)
    enough: int | None = None  # the first so many steps do as well as the winner
    fewest: dict[str, Any] = field(default_factory=dict)  # their changes
    sentences: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[AblationStep]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, position: int) -> AblationStep:
        return self.steps[position]

    def __str__(self) -> str:
        start = [f"Start: {settings(self.start)}, {self.average} {number(self.start_cost)}"] * bool(
            self.blocks
        )
        steps = [
            f"  {position}. {settings(step.changes)}: {number(step.cost)}"
            for position, step in enumerate(self.steps, 1)
        ]
        return "\n".join([*start, *steps, *self.sentences])


class Leg(NamedTuple):
    label: str  # follows the race's name
    candidates: list[Candidate]
    orders: bool  # if not, it measures


Obtain = Callable[[Leg], StoredRace | None]  # the leg's race, once it is finished


def ablation(name: str, *, db: Location = None) -> Ablation | None:
    """A race's ablation as far as it has come, or None if its present winner has none. Nothing is run."""
    with opened(db) as database:
        return ablation_of(find(database, name))


def ablation_of(race: StoredRace) -> Ablation | None:
    """The one from the default if there is one, and otherwise the latest."""
    legs = {each.name.removeprefix(f"{race.name}/"): each for each in race.children()}
    ends = {label: each for label, each in legs.items() if label.startswith(f"{ABLATION}/ends-")}
    walks = [Walk(race, each.first["space"]["candidates"][0]) for each in reversed(ends.values())]
    present = [each for each in walks if each.ends.label in ends]
    if not present:
        return None
    walk = next((each for each in present if each.from_default), present[0])
    runs = ends[walk.ends.label].options.max_runs or 0

    def stored(leg: Leg) -> StoredRace | None:
        found = legs.get(leg.label)
        is_done = (
            found and found.status == "finished" and (found.options.max_runs or 0) >= leg_runs(leg, runs)
        )
        return found if is_done else None

    return walk.taken(stored)


def leg_runs(leg: Leg, runs: int) -> int:
    """The order of changes that a third of the runs cannot tell apart matters little."""
    return max(runs // 3, 6) if leg.orders else runs


class _UnfinishedError(Exception):
    """The walk has reached a leg that is not finished."""


class Walk:
    def __init__(self, race: StoredRace, start: Candidate):
        self._race, self._space, self._start = race, race.definition.space, start
        self._winner: Candidate = race.standings(1)[0]["params"]
        options = race.options
        self._unseen = options.test_instances or fresh_instances(race, options.instances)
        self._is_fresh = bool(self._unseen) or not options.deterministic
        self._is_exact = not self._is_fresh and len(options.instances) <= 1
        self._legs: list[StoredRace] = []
        self._path: list[tuple[Move, Entrant]] = []
        self._enough: int | None = None
        self.from_default = self._space.start[:1] == [start]
        self.ends = self._leg("ends", [start, self._winner])

    def taken(self, obtain: Obtain) -> Ablation:
        self._obtain = obtain
        average = "median" if self._race.options.objective == "rank" else "mean"
        result = Ablation(self._race.name, self._space.real(self._start), average)
        if self._start == self._winner:
            verdict = replace(self._blank("The winner"), outcome="itself")
            said = [verdict.sentence, "So there is no change to ablate."]
            return replace(result, finished=True, verdict=verdict, enough=0, sentences=said)
        try:
            self._walk()
            result = replace(result, finished=True)
        except _UnfinishedError:
            pass
        if self._legs:
            result = self._with_figures(result)
        return replace(result, sentences=list(self._sentences(result)))

    def _walk(self) -> None:
        self._first, self._last = self._measured(self.ends)
        self._enough = 0 if self._does_as_well(self._first) else None
        current, order = self._start, list[Move]()
        while current != self._winner and (self._enough is None or not order):
            possible = moves(self._space, current, self._winner)
            order = self._ordered(possible)
            current = possible[order[0]]
            self._arrive([(order[0], current)])
        # No change is left that matters, so the rest keep the order of the last race.
        rest = []
        while current != self._winner:
            possible = moves(self._space, current, self._winner)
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
        points = [point for _, point in steps if point != self._winner]
        measured = self._measured(self._leg("costs", points)) if points else []
        for (move, _), point in zip(steps, [*measured, self._last], strict=False):
            self._path.append((move, point))
            if self._enough is None and self._does_as_well(point):
                self._enough = len(self._path)

    def _leg(self, kind: str, candidates: list[Candidate]) -> Leg:
        label = f"{ABLATION}/{kind}-{digest([candidates, placeless(self._unseen)])[:10]}"
        return Leg(label, candidates, kind == "order")

    def _finished(self, leg: Leg) -> StoredRace:
        if not (race := self._obtain(leg)):
            raise _UnfinishedError
        self._legs.append(race)
        return race

    def _measured(self, leg: Leg) -> list[Entrant]:
        race = self._finished(leg)
        return [
            entrant(race, row, race.name)
            for row in sorted(race.standings(), key=lambda row: row["candidate"])
        ]

    def _blank(self, subject: str) -> Verdict:
        return Verdict(
            subject, "the default" if self.from_default else "the start", "fresh" if self._is_fresh else "own"
        )

    def _verdict(self, subject: str, own: Entrant, other: Entrant) -> Verdict:
        return own.against(other, self._blank(subject), exact=self._is_exact)

    def _cost(self, point: Entrant) -> float | None:
        return point.standing["median" if self._race.options.objective == "rank" else "mean"]

    def _does_as_well(self, point: Entrant) -> bool:
        """Not being shown worse is not enough: on few blocks, nothing is."""
        behind, at_start = (self._verdict("It", each, self._last) for each in (point, self._first))
        if not behind.lost:
            return True
        left, gain = self._shortfall(behind), self._shortfall(at_start)
        if behind.outcome == "worse":
            return 0 < left <= NEGLIGIBLE * min(gain, abs(self._cost(self._last) or 0))
        return left <= WITHIN_NOISE * max(gain, 0) and left < math.inf

    def _shortfall(self, verdict: Verdict) -> float:
        """How far a point is behind the winner, in the units of the costs."""
        if verdict.value is None or (verdict.average == "typical") != (
            self._race.options.objective == "rank"
        ):
            return math.inf if verdict.lost else 0.0  # some runs have no cost
        gap = (
            (verdict.value - 1) * (self._cost(self._last) or 0)
            if verdict.measure == "ratio"
            else verdict.value
        )
        return self._race.objective.sign * gap

    def _with_figures(self, result: Ablation) -> Ablation:
        steps, before = [], self._start
        for position, (move, point) in enumerate(self._path, 1):
            after = point.standing["params"]
            params = self._space.real(after)
            changes = {name: params.get(name) for name in move} | self._changes(before, after)
            verdict = self._verdict(f"Step {position}", point, self._first)
            steps.append(AblationStep(move[0], changes[move[0]], self._cost(point), changes, params, verdict))
            before = after
        reached = self._path[self._enough - 1][1] if self._enough else self._first
        return replace(
            result,
            start_cost=self._cost(self._first),
            blocks=len(self._last.runs),
            total_runs=sum(each.summary.total_runs for each in self._legs),
            verdict=self._verdict("The winner", self._last, self._first),
            steps=steps,
            enough=self._enough,
            fewest=self._changes(self._start, reached.standing["params"]),
        )

    def _changes(self, before: Candidate, after: Candidate) -> dict[str, Any]:
        return self._space.real(
            {name: value for name, value in after.items() if (name, value) not in before.items()}
        )

    def _sentences(self, result: Ablation) -> Iterator[str]:
        if result.verdict:
            yield result.verdict.sentence
        if not result.finished:
            again = self._race.command("ablate")
            yield f"The ablation is not finished. To go on, with the same options: {again}"
            return
        yield _conclusion(result.steps, result.enough or 0, result.fewest, self._blank("").baseline)
        if better := self._beating_the_winner():
            yield better
        if not (self._is_fresh or self._is_exact):
            yield "The race used every instance of a deterministic target, so the costs favour the winner."

    def _beating_the_winner(self) -> str | None:
        points = [point for _, point in self._path[:-1]]
        if not points:
            return None
        best = min(points, key=lambda each: self._race.objective.sign * (self._cost(each) or 0))
        blank = replace(self._blank(f"Step {points.index(best) + 1}"), baseline="the winner")
        verdict = best.against(self._last, blank, chances=len(points), exact=self._is_exact)
        return verdict.sentence if verdict.outcome == "better" else None


def _conclusion(steps: Sequence[AblationStep], enough: int, fewest: dict[str, Any], start: str) -> str:
    if not enough:
        return f"No change is needed: on these blocks {start} does as well as the winner."
    if enough == len(steps):
        needed = "the only step" if enough == 1 else f"all {enough:,} steps"
        return f"It takes {needed} to do as well as the winner."
    verb = "does" if enough == 1 else "do"
    return f"{enough:,} of {counted(len(steps), 'step')} {verb} as well as the winner: {settings(fewest)}."
