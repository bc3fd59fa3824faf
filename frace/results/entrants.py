"""What a name stands for when races are compared, and which of its runs speak for it."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from frace.errors import InputError
from frace.racing.records import Floats
from frace.results.validation import counted_cost, is_capped, median_interval, validated
from frace.stored import StoredRace, command_line, find
from frace.stored.definition import placeless
from frace_storage import Database
from frace_storage.queries import Record

Pairing = tuple[str, int]  # what makes a block the same in two races: its instance as JSON, and its seed


@dataclass(frozen=True)
class Entrant:
    """One candidate's runs in one stored race."""

    name: str
    race: StoredRace
    standing: Record
    runs: dict[Pairing, Record]

    @property
    def selected(self) -> bool:
        """Whether these very runs chose it, and so flatter it."""
        return self.race.summary.candidates > 1

    @property
    def kind(self) -> str:
        return "fresh" if self.race.options.fresh_seeds and not self.selected else "own"

    @cached_property
    def costs(self) -> dict[Pairing, float]:
        return {block: counted_cost(self.race, run) for block, run in self.runs.items()}

    def costs_on(self, blocks: list[Pairing]) -> Floats:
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


def entrant(race: StoredRace, standing: Record, name: str) -> Entrant:
    stored = (run for run in race.runs(candidate=standing["candidate"]) if run["used"])
    # A run that was capped may have been made again, with a higher limit.
    runs = {(json.dumps(placeless(run["instance"]), sort_keys=True), run["seed"]): run for run in stored}
    return Entrant(name, race, standing, runs)


def validated_entrants(race: StoredRace) -> list[Entrant]:
    """A race's candidates that have fresh runs, best in the race first, then its baselines."""
    return [entrant(child, only, child.name) for child, only, _ in validated(race)]


def winners(database: Database, names: tuple[str, ...], *, own: bool) -> tuple[list[Entrant], list[str]]:
    """The races' winners, with notes. Runs that chose a winner are never set against fresh ones."""
    races = {race.id: race for race in (find(database, name) for name in names)}.values()
    first = [_winner(race) for race in races]
    later = [each if own else _on_fresh_runs(each) for each in first]
    flattered = [each for each in later if each.selected]
    if not flattered:
        return list({each.race.id: each for each in later}.values()), []
    fix = "; ".join(command_line(database, "validate", each.name) for each in flattered)
    if fresh := [each.name for each in first if each.kind == "fresh"]:
        cause = f"{fresh[0]!r} has fresh runs only, and the runs of {flattered[0].name!r} favour its winner."
        raise InputError(f"{cause} " + ("Leave out --own." if own else f"First: {fix}"))
    return first, [] if own else [f"For figures on fresh runs, first: {fix}"]


def _winner(race: StoredRace) -> Entrant:
    (best,) = race.standings(1)
    if not (best["finished"] and best["survivor"]):
        reason = race.summary.stop_reason or "it has no results yet"
        raise InputError(f"The race {race.name!r} has no winner to compare: {reason}.")
    return entrant(race, best, race.name)


def _on_fresh_runs(winner: Entrant) -> Entrant:
    if not winner.standing["fresh_runs"]:
        return winner
    (child,) = (
        each for each in winner.race.children() if each.parent_candidate == winner.standing["candidate"]
    )
    return entrant(child, child.standings(1)[0], winner.name)
