"""Winners and baselines against each other, pair by pair."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from frace.errors import InputError
from frace.racing.records import Floats
from frace.racing.statistics import wilcoxon
from frace.results import contrasts
from frace.results.entrants import Entrant, validated_entrants, winners
from frace.results.validation import CONFIDENCE
from frace.stored import command_line, find, opened
from frace_storage.location import Location
from frace_storage.queries import Record

MOST_ENTRANTS = 100
P_VALUES = ("p", "p_signed_rank", "p_rank_sum", "p_ks")
KINDS = {
    "fresh": "These are fresh runs, which had no part in choosing any winner.",
    "own": "These are the races' own runs. They favour a winner that they chose, and so do its p-values.",
    "mixed": "Winners are on fresh runs. A race of one candidate is on its own runs, which chose nothing.",
}


@dataclass(frozen=True)
class Compared:
    problem: str
    maximize: bool
    kind: str  # of runs: fresh, own or mixed
    confidence: float
    entrants: list[Record]
    pairs: list[Record]
    notes: list[str]


def compare(*names: str, db: Location = None, own: bool = False, confidence: float = CONFIDENCE) -> Compared:
    """Compare races' winners, validations and baselines. One race alone: all that it has validated.

    Fresh runs are used if every winner has them, unless `own` asks for the races' own.
    """
    if not 0 < confidence < 1:
        raise InputError(f"confidence cannot be {confidence}. Give a number between 0 and 1, such as 0.95.")
    if not 1 <= len(names) <= MOST_ENTRANTS:
        raise InputError(f"Name 1 to {MOST_ENTRANTS} races to compare, not {len(names)}.")
    with opened(db) as database:
        if len(names) > 1:
            entrants, notes = winners(database, names, own=own)
            if len(entrants) < 2:
                raise InputError("These names all stand for the same runs. Name two different races.")
            return between(entrants, confidence, notes)
        if own:
            raise InputError(
                "One race alone is compared on its fresh runs. Leave out --own, or name another."
            )
        race = find(database, names[0])
        entrants = validated_entrants(race)
        if len(entrants) < 2:
            more = command_line(database, "validate", race.name, "--top", "3")
            raise InputError(f"There is nothing to compare {race.name!r} with. Name another race, or: {more}")
    cut = [f"Only the first {MOST_ENTRANTS} validations are compared."] * (len(entrants) > MOST_ENTRANTS)
    return between(entrants[:MOST_ENTRANTS], confidence, cut)


def between(entrants: list[Entrant], confidence: float, notes: list[str]) -> Compared:
    race = entrants[0].race
    for other in entrants[1:]:
        _check_alike(entrants[0], other)
    pairs = [_pair(first, second, confidence) for first, second in combinations(entrants, 2)]
    for key in P_VALUES:
        for pair, adjusted in zip(pairs, contrasts.holm([pair[key] for pair in pairs]), strict=True):
            pair[f"{key}_holm"] = adjusted
    for pair in pairs:
        ahead = pair.pop("ahead")
        pair["better"] = ahead if pair["p_holm"] < 1 - confidence else None
    kind = _kind(entrants)
    notes = [KINDS[kind], *notes, *(note for each in entrants for note in _cautions(each))]
    figures = [each.figures for each in entrants]
    return Compared(race.problem, race.options.maximize, kind, confidence, figures, pairs, notes)


def _check_alike(first: Entrant, second: Entrant) -> None:
    if first.race.problem != second.race.problem:
        raise InputError(
            f"{first.name!r} is on {first.race.problem!r} and {second.name!r} on "
            f"{second.race.problem!r}, so their costs cannot be compared. Name races of one problem."
        )
    if first.race.options.maximize != second.race.options.maximize:
        raise InputError(
            f"One of {first.name!r} and {second.name!r} maximises and the other minimises. "
            "Name races of one direction."
        )


def _pair(first: Entrant, second: Entrant, confidence: float) -> Record:
    sign = -1 if first.race.options.maximize else 1
    samples = _on_common_instances(first, second)
    shared = [block for block in first.costs if block in second.costs]
    matched = first.costs_on(shared), second.costs_on(shared)
    signed_rank = wilcoxon(sign * np.column_stack(matched), confidence) if shared else None
    p_signed_rank = signed_rank and (1.0 if signed_rank.p_value is None else signed_rank.p_value)
    p_rank_sum, p_ks = contrasts.unpaired_tests(*samples)
    chance = contrasts.superiority(sign * samples[0], sign * samples[1], confidence)
    # A few blocks in common must not outweigh all the other runs.
    if signed_rank and 2 * len(shared) >= min(map(len, samples)):
        test, p, leader = "signed-rank", p_signed_rank, signed_rank.best
        shift = contrasts.paired_shift(*matched, confidence)
    else:
        test, p, leader = "rank-sum", p_rank_sum, int(chance.value < 0.5)
        shift = contrasts.unpaired_shift(*samples, confidence)
    return {
        "first": first.name,
        "second": second.name,
        "kind": _kind([first, second]),
        "first_runs": len(samples[0]),
        "second_runs": len(samples[1]),
        "first_capped": first.figures["capped"],
        "second_capped": second.figures["capped"],
        "shared_blocks": len(shared),
        **dict(zip(("shift", "shift_low", "shift_high"), shift, strict=True)),
        **dict(zip(("superiority", "superiority_low", "superiority_high"), chance, strict=True)),
        "test": test,
        **dict(zip(P_VALUES, (p, p_signed_rank, p_rank_sum, p_ks), strict=True)),
        "ahead": (first, second)[leader].name,
    }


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
    if 2 * entrant.figures["capped"] >= len(entrant.runs):
        notes.append(f"Half or more of the runs of {entrant.name} were capped, which hides how bad they are.")
    return notes
