"""What a name stands for when races are compared, and which of its runs speak for it."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from frace.database import command_line, find
from frace.errors import InputError
from frace.racing.policy import Floats
from frace.results.validation import counted_cost, is_capped, median_interval
from frace_storage import Database, queries
from frace_storage.queries import Record

Block = tuple[str, int]  # the instance as JSON, and the seed


@dataclass(frozen=True)
class Entrant:
    """One candidate's runs in one stored race."""

    name: str
    race: Record
    standing: Record
    runs: dict[Block, Record]

    @property
    def selected(self) -> bool:
        """Whether these very runs chose it, and so flatter it."""
        return self.race["candidates"] > 1

    @property
    def kind(self) -> str:
        return "fresh" if self.race["options"]["fresh_seeds"] and not self.selected else "own"

    @cached_property
    def costs(self) -> dict[Block, float]:
        maximize = self.race["options"]["maximize"]
        return {block: counted_cost(run["cost"], maximize) for block, run in self.runs.items()}

    def costs_on(self, blocks: list[Block]) -> Floats:
        return np.array([self.costs[block] for block in blocks], dtype=float)

    @cached_property
    def figures(self) -> Record:
        low, high = median_interval(self.costs_on(list(self.runs)))
        return {
            "name": self.name,
            "kind": self.kind,
            "params": self.standing["params"],
            "runs": len(self.runs),
            "median": self.standing["median"],
            "median_low": low,
            "median_high": high,
            "mean": self.standing["mean"],
            "capped": sum(map(is_capped, self.runs.values())),
            "failed": sum(run["status"] in ("failed", "rejected") for run in self.runs.values()),
            "fresh_median": self.standing["median" if self.kind == "fresh" else "fresh_median"],
        }


def entrant(database: Database, race: Record, standing: Record, name: str) -> Entrant:
    stored = queries.runs(database, race, candidate=standing["candidate"])
    # A retry follows its failed attempt, and so replaces it.
    runs = {(json.dumps(run["instance"], sort_keys=True), run["seed"]): run for run in stored if run["used"]}
    return Entrant(name, race, standing, runs)


def validated(database: Database, race: Record) -> list[Entrant]:
    """A race's candidates that have fresh runs, best in the race first, then its baselines."""
    with database.read() as connection:
        places = {row[0]: row[1] for row in queries.standings(connection, race["id"])}
        children = [
            (child, queries.best(connection, child["name"], 1)[0])
            for child in queries.children(connection, race["id"])
        ]
    children.sort(key=lambda pair: places.get(pair[0]["parent_candidate"], len(places) + 1))
    return [entrant(database, child, only, child["name"]) for child, only in children if only["runs"]]


def winners(database: Database, names: tuple[str, ...], *, own: bool) -> tuple[list[Entrant], list[str]]:
    """The races' winners, with notes. Runs that chose a winner are never set against fresh ones."""
    races = {race["id"]: race for race in (find(database, name) for name in names)}.values()
    first = [_winner(database, race) for race in races]
    later = [each if own else _on_fresh_runs(database, each) for each in first]
    flattered = [each for each in later if each.selected]
    if not flattered:
        return list({each.race["id"]: each for each in later}.values()), []
    fix = "; ".join(command_line(database, "validate", each.name) for each in flattered)
    if fresh := [each.name for each in first if each.kind == "fresh"]:
        cause = f"{fresh[0]!r} has fresh runs only, and the runs of {flattered[0].name!r} favour its winner."
        raise InputError(f"{cause} " + ("Leave out --own." if own else f"First: {fix}"))
    return first, [] if own else [f"For figures on fresh runs, first: {fix}"]


def _winner(database: Database, race: Record) -> Entrant:
    with database.read() as connection:
        (best,) = queries.best(connection, race["name"], 1)
    if not (best["runs"] and best["survivor"]):
        reason = race["stop_reason"] or "it has no results yet"
        raise InputError(f"The race {race['name']!r} has no winner to compare: {reason}.")
    return entrant(database, race, best, race["name"])


def _on_fresh_runs(database: Database, winner: Entrant) -> Entrant:
    if not winner.standing["fresh_runs"]:
        return winner
    with database.read() as connection:
        children = queries.children(connection, winner.race["id"])
        (child,) = (each for each in children if each["parent_candidate"] == winner.standing["candidate"])
        (only,) = queries.best(connection, child["name"], 1)
    return entrant(database, child, only, winner.name)
