"""An ablation's steps and conclusions."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from frace.racing.records import Candidate
from frace.racing.verdicts import Verdict
from frace.results.entrants import ABLATION
from frace.results.walk import Leg, Walk
from frace.stored import StoredRace, find, opened
from frace.words import counted, number, settings
from frace_storage.location import Location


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
        is_done = found and found.status == "finished" and (found.options.max_runs or 0) >= leg.runs(runs)
        return found if is_done else None

    walk.take(stored)
    return described(walk)


def described(walk: Walk) -> Ablation:
    result = Ablation(
        walk.race.name, walk.race.definition.space.real(walk.start), walk.average, walk.finished
    )
    if walk.start == walk.winner:
        verdict = replace(walk.blank("The winner"), outcome="itself")
        said = [verdict.sentence, "So there is no change to ablate."]
        return replace(result, verdict=verdict, enough=0, sentences=said)
    if walk.legs:
        reached = walk.path[walk.enough - 1].point if walk.enough else walk.first
        result = replace(
            result,
            start_cost=walk.cost(walk.first),
            blocks=len(walk.last.runs),
            total_runs=sum(each.summary.total_runs for each in walk.legs),
            verdict=walk.verdict("The winner", walk.last, walk.first),
            steps=list(_steps(walk)),
            enough=walk.enough,
            fewest=_changes(walk, walk.start, reached.standing["params"]),
        )
    return replace(result, sentences=list(_sentences(walk, result)))


def _steps(walk: Walk) -> Iterator[AblationStep]:
    before = walk.start
    for position, (move, point) in enumerate(walk.path, 1):
        after = point.standing["params"]
        params = walk.race.definition.space.real(after)
        changes = {name: params.get(name) for name in move} | _changes(walk, before, after)
        verdict = walk.verdict(f"Step {position}", point, walk.first)
        yield AblationStep(move[0], changes[move[0]], walk.cost(point), changes, params, verdict)
        before = after


def _changes(walk: Walk, before: Candidate, after: Candidate) -> dict[str, Any]:
    changed = {name: value for name, value in after.items() if (name, value) not in before.items()}
    return walk.race.definition.space.real(changed)


def _sentences(walk: Walk, result: Ablation) -> Iterator[str]:
    if result.verdict:
        yield result.verdict.sentence
    if not result.finished:
        yield f"The ablation is not finished. To go on, with the same options: {walk.race.command('ablate')}"
        return
    if not result.enough:
        yield f"No change is needed: on these blocks {walk.baseline} does as well as the winner."
    elif result.enough == len(result.steps):
        yield "It takes every step to do as well as the winner."
    else:
        share = f"{result.enough:,} of {counted(len(result.steps), 'step')}"
        verb = "does" if result.enough == 1 else "do"
        yield f"{share} {verb} as well as the winner: {settings(result.fewest)}."
    if on_the_way := [each.point for each in walk.path[:-1]]:
        costs = [walk.race.objective.sign * (walk.cost(each) or 0) for each in on_the_way]
        best = costs.index(min(costs))
        blank = replace(walk.blank(f"Step {best + 1}"), baseline="the winner")
        verdict = on_the_way[best].against(walk.last, blank, len(on_the_way), exact=walk.is_exact)
        if verdict.outcome == "better":
            yield verdict.sentence
    if not (walk.is_fresh or walk.is_exact):
        yield "The race used every instance of a deterministic target, so the costs favour the winner."
