"""The races, best candidates and runs in a database, as dictionaries of plain values."""

import math
from collections.abc import Iterator
from itertools import groupby, islice

from frace.database import find, opened
from frace.errors import InputError, choose
from frace_storage import Database, locks, queries
from frace_storage.location import Location
from frace_storage.queries import Record


def races(*, db: Location = None, validations: bool = False) -> list[Record]:
    """Every race, oldest first. With `validations`, the races that hold fresh runs as well."""
    with opened(db) as database:
        with database.read() as connection:
            found = queries.races(connection) if validations else queries.children(connection, None)
        return [overview(database, race) for race in found]


def overview(database: Database, race: Record) -> Record:
    return {
        "name": race["name"],
        "status": status(database, race),
        "target": race["target"]["kind"],
        "problem": race["problem"],
        "candidates": race["candidates"],
        "survivors": race["survivors"],
        "blocks": race["blocks"],
        "runs": race["total_runs"],
        "stored_runs": race["heads"]["runs"].rows,
        "runs_left": race["runs_left"],
        "created_at": race["created_at"],
    }


def status(database: Database, race: Record) -> str:
    """finished, running, interrupted or failed."""
    if race["status"] == "finished":
        return "finished"
    if locks.is_held(database, race["name"]):
        return "running"
    # It may have finished, and let go of its lock, since it was read.
    with database.read() as connection:
        stored = queries.status(connection, race["id"])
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
        race = find(database, name)
        with database.read() as connection:
            return queries.best(connection, race["name"], top)


def runs(
    name: str, *, db: Location = None, candidate: int | None = None, after: int = 0, limit: int | None = None
) -> Iterator[Record]:
    """A race's runs in the order stored, from run number `after` + 1. They are read as they are used."""
    with opened(db) as database:
        race = find(database, name)
    if candidate is not None:
        check_candidate(race, candidate)
    if after < 0 or (limit or 0) < 0:
        raise InputError("after and limit cannot be negative.")

    def stream() -> Iterator[Record]:
        with opened(db) as database:
            yield from queries.runs(database, race, candidate=candidate, after=after, limit=limit)

    return stream()


def check_candidate(race: Record, candidate: int) -> None:
    if not 1 <= candidate <= race["candidates"]:
        raise InputError(f"{race['name']!r} has candidates 1 to {race['candidates']}, and no {candidate}.")


def _winners(database: Database, filters: dict[str, str], top: int | None) -> list[Record]:
    with database.read() as connection:
        found = [
            (race, queries.best(connection, race["name"], 1)[0])
            for race in queries.children(connection, None)
        ]
    for key, value in filters.items():
        value = choose(key, value, _known(key, [race for race, _ in found]))
        found = [(race, winner) for race, winner in found if value in _labels(key, race)]
    found = sorted(
        ((race, winner) for race, winner in found if winner["runs"] and winner["survivor"]), key=_order
    )
    return [
        winner | {"problem": race["problem"], "status": status(database, race)}
        for _, group in groupby(found, lambda pair: pair[0]["problem"])
        for race, winner in islice(group, top)
    ]


def _labels(key: str, race: Record) -> list[str]:
    labels = [race["target"].get(key), race["problem"] if key == "problem" else None]
    return [label for label in labels if isinstance(label, str)]


def _known(key: str, found: list[Record]) -> list[str]:
    """A name that nobody has raced yet matches nothing, but is no mistake."""
    from frace.targets.aos import NAMES

    return list(dict.fromkeys([*(label for race in found for label in _labels(key, race)), *NAMES[key]]))


def _order(pair: tuple[Record, Record]) -> tuple[str, bool, float]:
    race, winner = pair
    maximize, median = race["options"]["maximize"], winner["median"]
    return race["problem"], maximize, math.inf if median is None else -median if maximize else median
