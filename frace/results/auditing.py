"""Checking a stored race: its hashes, candidates, budgets, tests and standings. No search takes part."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, zip_longest

import numpy as np
import sqlalchemy as sa

from frace.errors import InputError
from frace.garbage import rarely_collected
from frace.racing.findings import findings, findings_hold
from frace.racing.judge import RANK_TESTS, Judge
from frace.racing.records import Step
from frace.racing.standings import Placing, summarise
from frace.results.events import told_in_words
from frace.stored import find
from frace.stored.definition import digest, placeless
from frace.stored.race import typed
from frace.stored.replay import Replay, agree, comparison_faults
from frace.words import counted
from frace_storage import Database, ledger, queries, schema
from frace_storage.ledger import Row

MOST_FAULTS = 20
MIGRATED_STEP = 2  # the one that holds the standings that a race had in format 1


@dataclass
class Audit:
    race: str
    runs: int = 0
    comparisons: int = 0
    reruns: int = 0
    faults: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # what was changed openly, in mid-race
    repeats: bool = True  # False: the target gives a run another cost each time, so reruns prove nothing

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
        if not self.repeats:
            line += (
                " The target does not repeat its costs, as with measured times, so reruns cannot check them."
            )
        elif self.reruns:
            line += f" {counted(self.reruns, 'run')} made again gave the same costs."
        return "\n  ".join([line, *self.changes])


@rarely_collected()
def audit_of(database: Database, name: str) -> Audit:
    """Of a race and its validations."""
    try:
        race = find(database, name)
        family = [race, *race.children()]
    except json.JSONDecodeError:
        return Audit(name, faults=["The race's definition was edited: it is no longer JSON."])
    report = Audit(race.name)
    for each in family:
        auditor = _Auditor(database, each.id)
        report.faults += [fault if each is race else f"{each.name}: {fault}" for fault in auditor.check()]
        report.runs += auditor.race.heads["runs"].rows
        report.comparisons += auditor.race.heads["comparisons"].rows
    if report.ok:
        report.changes = [words for event in race.events if (words := told_in_words(event))]
    return report


class _Auditor:
    def __init__(self, database: Database, race_id: int):
        self._faults: list[str] = []
        # One snapshot of all that a live driver may change; the ledgers up to its heads never do.
        with database.read() as connection:
            (record,) = queries.races(connection, id=race_id)
            self.race = typed(database, record)
            self._placings = list(map(Placing._make, queries.standings(connection, race_id)))
            for table in schema.LEDGERS:
                if extra := ledger.count_extra(connection, table, race_id, self.race.heads[table.name]):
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
        list(self._pages(schema.events))
        if race.events[0].detail["definition"] != digest(race.first):
            self._faults.append("The race's definition was edited: it does not match its hash.")
            return
        replay, judge = Replay(race, self._pages), Judge(race.options)
        self._history, is_f_race = (
            replay.history,
            race.options.objective == "rank" and not race.options.samples,
        )
        for step in replay.steps():
            self._add(comparison_faults(judge, self._history, step, may_spare=not is_f_race))
            self._add(self._claim_faults(step))
            replay.history.apply(step)
            if self._history.steps == race.summary.step:  # the standings may be a few steps behind
                self._add(self._standing_faults())
        for faults in (
            self._candidate_faults(),
            self._block_faults(replay),
            self._run_faults(replay),
            self._ending_faults(),
        ):
            self._add(faults)

    def _claim_faults(self, step: Step) -> Iterator[str]:
        """What no test can repeat must still have its grounds."""
        observed = self._history.observed
        for number, made in enumerate(step.comparisons, len(self._history.comparisons) + 1):
            if (
                made.test == "rejected"
                and not np.isin(made.eliminated, observed.candidate[observed.having("rejected")]).all()
            ):
                yield f"Comparison {number} removes a candidate that the target did not reject."
            if made.test == "screening" and not self.race.options.samples:
                yield f"Comparison {number} is no test, though the race covers a grid."

    def _candidate_faults(self) -> Iterator[str]:
        space, stored = self.race.definition.space, self._history.candidates
        expected = map(self._legal, stored) if self.race.options.samples else space.grid()
        for number, (legal, found) in enumerate(zip_longest(expected, stored), 1):
            if legal != found:
                yield f"Candidate {number} is stored as {found!s:.100}, which its space does not give."

    def _legal(self, candidate: dict) -> dict | None:
        try:
            return self.race.definition.space.checked(candidate)
        except InputError:
            return None

    def _block_faults(self, replay: Replay) -> Iterator[str]:
        blocks = self.race.definition.blocks
        for number, (instance, seed) in enumerate(replay.values(schema.blocks), 1):
            if (placeless(json.loads(instance)), seed) != (
                placeless(blocks[number].instance),
                blocks[number].seed,
            ):
                yield f"Block {number} is not the instance and seed that the race's seed gives."

    def _run_faults(self, replay: Replay) -> Iterator[str]:
        runs, history = replay.runs, self._history
        of = runs.trial
        _, candidates, blocks, limits = (column[of - 1] for column in history.trials)
        cutoffs = np.nan_to_num(runs.cutoff, nan=math.inf)
        strays = (candidates != runs.candidate) | (blocks != runs.block) | (limits != cutoffs)
        is_last = replay.last_run[of] == np.arange(len(of))
        repeated = ~is_last & (runs.status != "failed")
        for n in np.flatnonzero(strays | repeated).tolist():
            yield f"There is an extra run of candidate {runs.candidate[n]} on block {runs.block[n]}."
        taken = np.zeros(history.trial_count + 1, bool)
        taken[history.observed.trial] = True
        # A live driver may have taken an open trial since.
        for n in np.flatnonzero((runs.used != (is_last & taken[of])) & (of <= history.taken)).tolist():
            yield f"Stored run {n + 1} was edited: the race has {'not ' * bool(runs.used[n])}used it."

    def _standing_faults(self) -> Iterator[str]:
        totals, placings = summarise(self._history, self.race.options)
        migrated = self.race.format == 1 and totals.step == MIGRATED_STEP
        for key, value in totals._asdict().items():
            if key != "runs_left" and not agree(value, stored := getattr(self.race.summary, key)):
                yield f"The summary has {key} {stored}, but the runs give {value}."
                return
        claims = findings(self._history, self.race.options, placings[0], self.race.definition.space)
        if not findings_hold(self.race.summary.findings, claims):
            yield "The summary's findings are not what the runs give."
        if len(placings) != len(self._placings):
            yield "The standings do not list every candidate once."
        for expected, found in zip(sorted(placings), self._placings, strict=False):
            if expected != found and not all(
                map(_close, _as_in_format_1(expected, found) if migrated else expected, found)
            ):
                yield f"The standing of candidate {expected.candidate} is not what the runs give."
                return

    def _ending_faults(self) -> Iterator[str]:
        history, options = self._history, self.race.options
        if (self.race.status == "finished") != (history.last.stop_reason is not None):
            yield f"The race is stored as {self.race.status}, but its steps say otherwise."
        if not 1 <= self.race.summary.step <= history.steps:
            yield "The summary is of no step of the race."
        if history.committed > (options.budget or math.inf):
            yield f"There are more runs than the budget of {options.budget:,} allows."
        if options.objective == "time" and history.spent > (options.time_budget or math.inf) * (1 + 1e-9):
            yield f"The runs took more than the time budget of {options.time_budget:g} allows."
        if options.objective == "rank" and options.eliminate and not options.samples:
            yield from self._f_race_faults()

    def _f_race_faults(self) -> Iterator[str]:
        """From block `min_runs` on, a test of all survivors follows each block."""
        history, block = self._history, self.race.options.min_runs
        survivors = list(range(1, len(history.candidates) + 1))
        for number, made in enumerate(history.comparisons, 1):
            if made.test in RANK_TESTS:
                if (made.candidates, made.blocks) != (survivors, range(1, block + 1)):
                    yield f"Comparison {number} is not of all survivors on all blocks."
                block += 1
            if leaving := set(made.eliminated):
                survivors = [each for each in survivors if each not in leaving]
        if len(survivors) > 1 and history.observed.block.max(initial=0) >= block:
            yield f"The runs lead to a comparison after block {block}, which is not stored."

    def _pages(self, table: sa.Table) -> Iterator[list[Row]]:
        race = self.race
        return ledger.verified(race.database, table, race.id, race.heads[table.name], self._faults)

    def _add(self, faults: Iterator[str]) -> None:
        self._faults += list(islice(faults, MOST_FAULTS))


def _close(expected: object, found: object) -> bool:
    """A mean near zero depends on the order of its sum."""
    return agree(expected, found) or (
        isinstance(expected, float) and isinstance(found, float) and abs(expected - found) < 1e-13
    )


def _as_in_format_1(expected: Placing, found: Placing) -> Placing:
    """It ranked and ordered those who had left by what its policy remembered, and its sums could overflow."""
    overflowed = found.mean is not None and math.isinf(found.mean) and abs(expected.mean or 0) > 1e300
    return expected._replace(
        mean_rank=found.mean_rank,
        place=expected.place if expected.survivor and expected.runs else found.place,
        mean=found.mean if overflowed else expected.mean,
    )
