"""The races, best candidates and runs in a database, as dictionaries of plain values."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import Any

from frace.errors import InputError, choose
from frace.stored import StoredRace, find, opened, stored_races
from frace.stored.race import records
from frace_storage import Database, locks, queries
from frace_storage.location import Location
from frace_storage.queries import Columns, Record


@dataclass(frozen=True)
class Standing:
    """A candidate's figures from its own race, and from validation where there has been one."""

    race: str
    place: int
    candidate: int
    params: dict[str, Any]
    runs: int
    mean_rank: float | None
    median: float | None
    mean: float | None
    survivor: bool
    fresh_runs: int | None
    fresh_median: float | None
    fresh_mean: float | None
    finished: int  # its runs that gave a cost
    capped: int  # while there are any, its median and mean are unknown


def races(*, db: Location = None, validations: bool = False) -> list[Record]:
    """Every race, oldest first. With `validations`, the races that hold fresh runs as well."""
    with opened(db) as database:
        return list(
            map(overview, stored_races(database) if validations else stored_races(database, parent_id=None))
        )


def overview(race: StoredRace) -> Record:
    summary = race.summary
    return {
        "name": race.name,
        "status": status(race),
        "target": race.first["target"]["kind"],
        "problem": race.problem,
        "candidates": summary.candidates,
        "survivors": summary.survivors,
        "blocks": summary.blocks,
        "runs": summary.total_runs,
        "stored_runs": race.heads["runs"].rows,
        "runs_left": summary.runs_left,
        "created_at": race.created_at,
    }


def status(race: StoredRace) -> str:
    """finished, running, interrupted or failed."""
    if race.status == "finished":
        return "finished"
    if locks.is_held(race.database, race.name):
        return "running"
    # It may have finished, and let go of its lock, since it was read.
    with race.database.read() as connection:
        stored = queries.status(connection, race.id)
    return stored if stored in ("finished", "failed") else "interrupted"


def best(
    name: str | None = None,
    *,
    db: Location = None,
    top: int | None = None,
    problem: str | None = None,
    selection: str | None = None,
    credit: str | None = None,
) -> list[Record]:
    """A race's candidates, best first. Without `name`, each race's winner, by median within each problem."""
    if top is not None and top < 1:
        raise InputError(f"top must be at least 1, not {top}.")
    filters = {"problem": problem, "selection": selection, "credit": credit}
    wanted = {key: value for key, value in filters.items() if value is not None}
    with opened(db) as database:
        if name is None:
            return _winners(database, wanted, top)
        if wanted:
            raise InputError("The filters choose among races. Leave out either them or the race's name.")
        return find(database, name).standings(top)


def runs(
    name: str, *, db: Location = None, candidate: int | None = None, after: int = 0, limit: int | None = None
) -> Iterator[Record]:
    """A race's runs in the order stored, from run number `after` + 1. They are read as they are used."""
    return records(run_pages(name, db, candidate, after, limit))


def run_pages(
    name: str, db: Location, candidate: int | None = None, after: int = 0, limit: int | None = None
) -> Iterator[Columns]:
    with opened(db) as database:
        race = find(database, name)
    if candidate is not None:
        check_candidate(race, candidate)
    if after < 0 or (limit or 0) < 0:
        raise InputError("after and limit cannot be negative.")

    def stream() -> Iterator[Columns]:
        with opened(db) as database:
            yield from replace(race, database=database).run_pages(
                candidate=candidate, after=after, limit=limit
            )

    return stream()


def check_candidate(race: StoredRace, candidate: int) -> None:
    if not 1 <= candidate <= race.summary.candidates:
        raise InputError(f"{race.name!r} has candidates 1 to {race.summary.candidates}, and no {candidate}.")


def _winners(database: Database, filters: dict[str, str], top: int | None) -> list[Record]:
    found = [(race, race.standings(1)[0]) for race in stored_races(database, parent_id=None)]
    for key, value in filters.items():
        value = choose(key, value, _known(key, [race for race, _ in found]))
        found = [(race, winner) for race, winner in found if value in _labels(key, race)]
    found = sorted(
        ((race, winner) for race, winner in found if winner["finished"] and winner["survivor"]), key=_order
    )
    return [
        winner | {"problem": race.problem, "status": status(race)}
        for _, group in groupby(found, lambda pair: pair[0].problem)
        for race, winner in islice(group, top)
    ]


def _labels(key: str, race: StoredRace) -> list[str]:
    labels = [race.first["target"].get(key), race.problem if key == "problem" else None]
    return [label for label in labels if isinstance(label, str)]


def _known(key: str, found: list[StoredRace]) -> list[str]:
    """A name that nobody has raced yet matches nothing, but is no mistake."""
    from frace.targets.aos import NAMES

    return list(dict.fromkeys([*(label for race in found for label in _labels(key, race)), *NAMES[key]]))


def _order(pair: tuple[StoredRace, Record]) -> tuple[str, bool, float]:
    race, winner = pair
    maximize, median = race.first["options"]["maximize"], winner["median"]
    return race.problem, maximize, math.inf if median is None else -median if maximize else median
