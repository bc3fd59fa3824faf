"""Winners, candidates and baselines against each other, pair by pair."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from frace.errors import InputError
from frace.racing import estimates
from frace.racing.estimates import Estimate
from frace.racing.records import Floats
from frace.racing.statistics import wilcoxon
from frace.racing.verdicts import CONFIDENCE, Verdict
from frace.results import contrasts
from frace.results.choosing import check_alike, leaders, named, on_like_runs
from frace.results.entrants import Entrant, validated_entrants
from frace.results.result import against_default
from frace.stored import StoredRace, find, opened
from frace_storage.location import Location
from frace_storage.queries import Record

MOST_ENTRANTS = 100
KINDS = {
    "fresh": "These are fresh runs, which had no part in choosing any winner.",
    "own": "These are the races' own runs. They favour a winner that they chose, and so do its p-values.",
    "mixed": "Winners are on fresh runs. A race of one candidate is on its own runs, which chose nothing.",
}


class Pair(NamedTuple):
    """The first against the second. docs/comparing.md explains the figures."""

    first: str
    second: str
    kind: str
    first_runs: int
    second_runs: int
    first_capped: int
    second_capped: int
    shared_blocks: int
    shift: float
    shift_low: float
    shift_high: float
    superiority: float
    superiority_low: float
    superiority_high: float
    test: str
    p: float
    p_signed_rank: float | None
    p_rank_sum: float
    p_ks: float
    p_holm: float
    p_signed_rank_holm: float | None
    p_rank_sum_holm: float
    p_ks_holm: float
    better: str | None
    ratio: float | None
    ratio_low: float | None
    ratio_high: float | None
    won: int
    lost: int


@dataclass(frozen=True)
class Compared:
    problem: str
    maximize: bool
    kind: str  # of runs: fresh, own or mixed
    confidence: float
    entrants: list[Record]  # with the fields of Figures
    pairs: list[Record]  # with the fields of Pair
    notes: list[str]
    verdicts: list[Verdict] = field(default_factory=list)  # each race's winner against its default


def compare(
    *names: str,
    db: Location = None,
    own: bool = False,
    confidence: float = CONFIDENCE,
    accept_changed_target: bool = False,
) -> Compared:
    """Compare races' winners, and candidates or baselines such as NAME/17 and NAME/default.

    One race alone: all that it has validated, or else its best few and its default. Fresh runs are used if
    every entrant has them, unless `own` asks for the races' own.
    """
    if not 0 < confidence < 1:
        raise InputError(f"confidence cannot be {confidence}. Give a number between 0 and 1, such as 0.95.")
    if not 1 <= len(names) <= MOST_ENTRANTS:
        raise InputError(f"Name 1 to {MOST_ENTRANTS} races to compare, not {len(names)}.")
    with opened(db) as database:
        if len(names) == 1:
            races = [find(database, names[0])]
            entrants, notes = _within(races[0], own=own)
        else:
            chosen = [named(database, name) for name in names]
            races = list({each.race.id: each.race for each in chosen}.values())
            entrants, notes = on_like_runs(chosen, own=own)
        if len(entrants) < 2:
            raise InputError(
                "These names all stand for the same runs. Name two different races or candidates."
            )
        verdicts = [
            replace(verdict, subject=f"{verdict.subject} of {race.name}")
            for race in races
            if (verdict := against_default(race, own=own))
        ]
    compared = between(entrants, confidence, notes, accept_changed_target=accept_changed_target)
    return replace(compared, verdicts=verdicts)


def _within(race: StoredRace, *, own: bool) -> tuple[list[Entrant], list[str]]:
    if not own and len(fresh := validated_entrants(race)) > 1:
        cut = f"Only the first {MOST_ENTRANTS} validations are compared."
        return fresh[:MOST_ENTRANTS], [cut] * (len(fresh) > MOST_ENTRANTS)
    if len(best := leaders(race)) < 2:
        raise InputError(f"There is nothing to compare {race.name!r} with. Name another race.")
    return best, [] if own else [
        f"For figures on fresh runs, first: {race.command('validate', '--top', '3')}"
    ]


def between(
    entrants: list[Entrant], confidence: float, notes: list[str], *, accept_changed_target: bool = False
) -> Compared:
    race, couples = entrants[0].race, list(combinations(entrants, 2))
    changes = [
        note for each in couples for note in check_alike(*each, accept_changed_target=accept_changed_target)
    ]
    tests = [_tests(*each, confidence) for each in couples]
    raw = np.array([each.p_values for each in tests], dtype=float)
    corrected = np.column_stack(list(map(estimates.holm, raw.T))).tolist() if tests else []
    pairs = [
        _pair(*couple, made, holm, confidence)._asdict()
        for couple, made, holm in zip(couples, tests, corrected, strict=True)
    ]
    kind = _kind(entrants)
    notes = [KINDS[kind], *notes, *changes[:5], *(note for each in entrants for note in _cautions(each))]
    figures = [each.figures for each in entrants]
    return Compared(race.problem, race.options.maximize, kind, confidence, figures, pairs, notes)


class _Tests(NamedTuple):
    runs: tuple[int, int]
    test: str
    p_values: tuple[float, float | None, float, float]  # that of `test`, then signed-rank, rank-sum and KS
    shift: Estimate
    superiority: Estimate
    ahead: Entrant


def _tests(first: Entrant, second: Entrant, confidence: float) -> _Tests:
    sign, shared = first.race.objective.sign, first.shared_with(second)
    samples, matched = _on_common_instances(first, second), (first.costs_on(shared), second.costs_on(shared))
    signed_rank = wilcoxon(sign * np.column_stack(matched), confidence) if shared else None
    p_paired = 1.0 if signed_rank is None or signed_rank.p_value is None else signed_rank.p_value
    p_rank_sum, p_ks = contrasts.unpaired_tests(*samples)
    chance = contrasts.superiority(sign * samples[0], sign * samples[1], confidence)
    # A few blocks in common must not outweigh all the other runs.
    if signed_rank and 2 * len(shared) >= min(map(len, samples)):
        test, p, leader = "signed-rank", p_paired, signed_rank.best
        shift = estimates.paired_shift(*matched, confidence)
    else:
        test, p, leader = "rank-sum", p_rank_sum, int(chance.value < 0.5)
        shift = estimates.unpaired_shift(*samples, confidence)
    p_values = p, p_paired if shared else None, p_rank_sum, p_ks
    return _Tests((len(samples[0]), len(samples[1])), test, p_values, shift, chance, (first, second)[leader])


def _pair(first: Entrant, second: Entrant, tests: _Tests, holm: list[float], confidence: float) -> Pair:
    shared = first.shared_with(second)
    matched, (won, lost) = np.array([first.costs_on(shared), second.costs_on(shared)]), first.score(second)
    ratio = (
        estimates.paired_ratio(matched[0], matched[1], confidence) if shared and (matched > 0).all() else None
    )
    # Runs that the race cut short flatter their candidate, so they can show only that it is worse.
    is_better = holm[0] < 1 - confidence and not tests.ahead.standing["capped"]
    return Pair(
        first=first.name,
        second=second.name,
        kind=_kind([first, second]),
        first_runs=tests.runs[0],
        second_runs=tests.runs[1],
        first_capped=first.figures["capped"],
        second_capped=second.figures["capped"],
        shared_blocks=len(shared),
        shift=tests.shift.value,
        shift_low=tests.shift.low,
        shift_high=tests.shift.high,
        superiority=tests.superiority.value,
        superiority_low=tests.superiority.low,
        superiority_high=tests.superiority.high,
        test=tests.test,
        p=tests.p_values[0],
        p_signed_rank=tests.p_values[1],
        p_rank_sum=tests.p_values[2],
        p_ks=tests.p_values[3],
        p_holm=holm[0],
        p_signed_rank_holm=holm[1] if shared else None,
        p_rank_sum_holm=holm[2],
        p_ks_holm=holm[3],
        better=tests.ahead.name if is_better else None,
        ratio=ratio.value if ratio else None,
        ratio_low=ratio.low if ratio else None,
        ratio_high=ratio.high if ratio else None,
        won=won,
        lost=lost,
    )


def _on_common_instances(first: Entrant, second: Entrant) -> tuple[Floats, Floats]:
    common = {instance for instance, _ in first.costs} & {instance for instance, _ in second.costs}
    if not common:
        raise InputError(
            f"{first.name!r} and {second.name!r} have no instance in common, so their costs cannot be "
            "compared. Name races on the same instances, and validate both or neither."
        )
    return (
        first.costs_on([block for block in first.costs if block[0] in common]),
        second.costs_on([block for block in second.costs if block[0] in common]),
    )


def _kind(entrants: list[Entrant]) -> str:
    kinds = {each.kind for each in entrants}
    return kinds.pop() if len(kinds) == 1 else "mixed"


def _cautions(entrant: Entrant) -> list[str]:
    notes = []
    if entrant.race.status != "finished":
        notes.append(f"{entrant.race.name} is not finished, so its figures may change.")
    if entrant.race.summary.all_tied:
        notes.append(f"{entrant.name} has no true winner: all its candidates had the same costs.")
    if capped := entrant.standing["capped"]:
        notes.append(
            f"The race cut {capped:,} of the runs of {entrant.name} short. They count at their limits, so "
            "its figures are only bounds, which flatter it."
        )
    elif 2 * entrant.figures["capped"] >= len(entrant.runs):
        notes.append(f"Half or more of the runs of {entrant.name} were capped, which hides how bad they are.")
    return notes
