"""Checking a stored race: its hashes, every decision, and on request its runs themselves."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from typing import Any

from frace.database import find, opened
from frace.definition import Definition, digest
from frace.driver import rows
from frace.driver.replay import agree, candidate_faults, comparison_faults
from frace.driver.standings import summarise
from frace.driver.state import RaceState
from frace.errors import InputError
from frace.racing.policy import Comparison, Run
from frace.results.history import current_target
from frace.results.words import counted
from frace_storage import Database, ledger, queries, schema
from frace_storage.ledger import Row
from frace_storage.location import Location
from frace_storage.queries import Record

MOST_FAULTS = 20


@dataclass
class Audit:
    race: str
    runs: int = 0
    comparisons: int = 0
    reruns: int = 0
    faults: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # what was changed openly, in mid-race

    @property
    def ok(self) -> bool:
        return not self.faults

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if self.faults:
            return "\n  ".join([f"The audit of {self.race} FAILED:", *self.faults])
        checked = f"{counted(self.runs, 'run')} match their hashes and give the stored"
        line = f"The audit of {self.race} passed: {checked} {counted(self.comparisons, 'comparison')}."
        again = f" {counted(self.reruns, 'run')} made again gave the same costs." if self.reruns else ""
        return "\n  ".join([line + again, *self.changes])


def audit(
    name: str, *, db: Location = None, rerun: int = 0, target: Callable | None = None, jobs: int | None = None
) -> Audit:
    """Recompute a race and its validations from the stored runs. `rerun` makes that many runs again."""
    if rerun < 0:
        raise InputError(f"rerun cannot be {rerun}.")
    with opened(db) as database:
        try:
            race = find(database, name)
            with database.read() as connection:
                validations = queries.children(connection, race["id"])
        except json.JSONDecodeError:
            return Audit(name, faults=["The race's definition was edited: it is no longer JSON."])
        report = Audit(race["name"])
        main = _Auditor(database, race["name"])
        for auditor in chain([main], (_Auditor(database, each["name"]) for each in validations)):
            prefix = "" if auditor is main else f"{auditor.race['name']}: "
            report.faults += [prefix + fault for fault in auditor.check()]
            report.runs += auditor.race["heads"]["runs"].rows
            report.comparisons += auditor.race["heads"]["comparisons"].rows
    report.changes = [_change(event) for event in main.events if event["kind"] in ("options", "target")]
    if rerun and report.ok:
        from frace.results.rerunning import rerun_faults

        chosen = random.sample(list(main.costs.items()), min(rerun, len(main.costs)))
        stored_target = current_target(main.race, main.events)
        report.faults = rerun_faults(main.state, dict(chosen), stored_target, target, jobs)
        report.reruns = len(chosen)
    if len(report.faults) > MOST_FAULTS:
        report.faults[MOST_FAULTS:] = ["… and more."]
    return report


class _Auditor:
    state: RaceState

    def __init__(self, database: Database, name: str):
        self._database = database
        self._faults: list[str] = []
        self.events: list[Record] = []
        self.costs: dict[Run, float | None] = {}  # of the runs that ended with a cost
        # One snapshot of all that a live driver may change; the ledgers up to its heads never do.
        with database.read() as connection:
            self.race = queries.race(connection, name) or {}
            self._standings = queries.standings(connection, self.race["id"])
            for table in schema.LEDGERS:
                if extra := ledger.count_extra(
                    connection, table, self.race["id"], self.race["heads"][table.name]
                ):
                    self._faults.append(
                        f"The {table.name} have {counted(extra, 'extra row')}, which no driver stored."
                    )

    def check(self) -> list[str]:
        try:
            self._check()
        except (ValueError, TypeError, LookupError) as error:  # edited rows can hold anything
            self._faults.append(f"The stored race cannot be replayed: {type(error).__name__}: {error}")
        return self._faults

    def _check(self) -> None:
        race = self.race
        self.events = [
            {"step": step, "at": at, "kind": kind, "detail": json.loads(detail)}
            for step, at, kind, detail in self._verified(schema.events)
        ]
        if self.events[0]["detail"]["definition"] != digest(
            {key: race[key] for key in ("target", "space", "options")}
        ):
            self._faults.append("The race's definition was edited: it does not match its hash.")
            return
        self.state = RaceState(Definition.from_stored(race))
        self._record_runs()
        self._add(comparison_faults(self._replay(), self._verified(schema.comparisons)))
        self._add(candidate_faults(self.state, self._verified(schema.candidates)))
        for number, row in enumerate(self._verified(schema.blocks), 1):
            if row != rows.block_row(self.state.blocks[number]):
                self._faults.append(
                    f"Block {number} is not the instance and seed that the race's seed gives."
                )
        self._add(self._ending_faults())

    def _record_runs(self) -> None:
        record, settled, costs = self.state.record, self.state.unused, self.costs
        candidates, blocks = (self.race["heads"][name].rows for name in ("candidates", "blocks"))
        for candidate, block, status, cost, _, _, _ in self._verified(schema.runs):
            run = (candidate, block)
            if run in settled or not (1 <= candidate <= candidates and 1 <= block <= blocks):
                self._faults.append(f"There is an extra run of candidate {candidate} on block {block}.")
            record(run, status, cost)
            if cost is not None:
                costs[run] = cost

    def _replay(self) -> Iterator[Comparison]:
        # The standings may be a few steps behind the runs, so they are checked on the way.
        yield from self.state.replay(self.events, until=self.race["step"])
        self._add(self._standing_faults())
        yield from self.state.advance()

    def _standing_faults(self) -> Iterator[str]:
        summary, standings = summarise(self.state)
        for key, value in summary.items():
            if key != "stop_reason" and self.race[key] != value:
                yield f"The summary has {key} {self.race[key]}, but the runs give {value}."
                return
        for expected, found in zip_longest(sorted(standings), self._standings, fillvalue=()):
            if expected != found and not (expected and found and all(map(agree, expected, found))):
                yield f"The standing of candidate {(expected or found)[0]} is not what the runs give."
                return

    def _ending_faults(self) -> Iterator[str]:
        state, budget = self.state, self.state.definition.options.budget
        if (self.race["status"] == "finished") == bool(state.needed):
            yield f"The race is stored as {self.race['status']}, but its runs say otherwise."
        if budget is not None and len(state.told_costs) + len(state.unused) > budget:
            yield f"There are more runs than the budget of {budget:,} allows."

    def _verified(self, table: Any) -> Iterator[Row]:
        head = self.race["heads"][table.name]
        stored = ledger.read(self._database, table, self.race["id"], head.rows)
        return ledger.verified(stored, table, head, self._faults)

    def _add(self, faults: Iterator[str]) -> None:
        self._faults += list(islice(faults, MOST_FAULTS))


def _change(event: Record) -> str:
    detail = event["detail"]
    if event["kind"] == "target":
        what = (
            f"a changed target was accepted (fingerprint {detail['previous']}, then {detail['fingerprint']})"
        )
    else:
        what = " and ".join(f"{key} was set to {value}" for key, value in detail.items())
    return f"At {event['at']}, after step {event['step']}, {what}."
