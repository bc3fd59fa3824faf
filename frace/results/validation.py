"""The figures of a race's fresh runs, with intervals, beside the race's own."""

from dataclasses import replace
from typing import Any, NamedTuple

from frace.racing.estimates import mean_interval
from frace.racing.findings import DEFAULT
from frace.racing.verdicts import CONFIDENCE, Verdict
from frace.results.entrants import Entrant, validated_entrants
from frace.stored import StoredRace, find, opened
from frace_storage.location import Location
from frace_storage.queries import Record

DEFAULT_LABEL = "default"


class Validated(NamedTuple):
    validation: str
    candidate: int | None
    baseline: str | None
    params: dict[str, Any]
    own_runs: int | None
    own_median: float | None
    own_mean: float | None
    fresh_runs: int
    fresh_median: float | None
    median_low: float | None
    median_high: float | None
    fresh_mean: float | None
    mean_low: float | None
    mean_high: float | None
    capped: int
    failed: int
    verdict: str | None  # a candidate's, against the default. A baseline has the winner's against it


def validation(name: str, *, db: Location = None) -> list[Record]:
    """One row per validated candidate, best in the race first, then the baselines. Nothing is run."""
    with opened(db) as database:
        race = find(database, name)
        entrants, winner = validated_entrants(race), race.standings(1)[0]["candidate"]
        by_label = {label(each.race): each for each in entrants}
        rows = []
        for each in entrants:
            pair = (each, by_label.get(DEFAULT_LABEL))
            own, other = pair if each.race.parent_candidate else (by_label.get(str(winner)), each)
            rows.append(_row(race, each, fresh_verdict(own, other, winner) if own and other else None))
        return [row._asdict() for row in rows]


def label(validation: StoredRace) -> str:
    """A candidate's number, or a baseline's name."""
    return validation.name.rpartition("/")[2]


def fresh_verdict(own: Entrant, baseline: Entrant, winner: int) -> Verdict:
    candidate, is_default = own.race.parent_candidate, label(baseline.race) == DEFAULT_LABEL
    subject = "The winner" if candidate == winner else f"Candidate {candidate}"
    named = "the default" if is_default else label(baseline.race)
    blank = Verdict(subject, named, "fresh")
    return (
        replace(blank, outcome="itself")
        if is_default and candidate == DEFAULT
        else own.against(baseline, blank)
    )


def _row(race: StoredRace, fresh: Entrant, verdict: Verdict | None) -> Validated:
    candidate, figures = fresh.race.parent_candidate, fresh.figures
    own = race.standings(candidate=candidate)[0] if candidate else {}
    mean_low, mean_high = mean_interval(fresh.costs_on(list(fresh.runs)), CONFIDENCE)
    return Validated(
        validation=fresh.name,
        candidate=candidate,
        baseline=None if candidate else label(fresh.race),
        params=figures["params"],
        own_runs=own.get("runs"),
        own_median=own.get("median"),
        own_mean=own.get("mean"),
        fresh_runs=fresh.standing["runs"],
        fresh_median=figures["median"],
        median_low=figures["median_low"],
        median_high=figures["median_high"],
        fresh_mean=figures["mean"],
        mean_low=mean_low,
        mean_high=mean_high,
        capped=figures["capped"],
        failed=figures["failed"],
        verdict=verdict.sentence if verdict else None,
    )
