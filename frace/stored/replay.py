"""Rebuilding a race's history from its rows. No policy takes part."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from frace.racing.history import History
from frace.racing.judge import Judge
from frace.racing.records import Comparison, Observation, Step
from frace.stored import rows
from frace.stored.race import StoredRace
from frace_storage import ledger, schema
from frace_storage.ledger import Row

Pages = Callable[[sa.Table], Iterable[list[Row]]]

TOLERANCE = 1e-9  # another machine's library may round a p-value differently


class Runs(NamedTuple):
    """Columns, with a row for each stored run."""

    candidate: list[int]
    block: list[int]
    status: list[str]
    cost: list[float | None]
    seconds: list[float]
    trial: list[int]
    cutoff: list[float | None]
    used: list[bool]


class Replay:
    """`pages` gives a ledger's rows, by default without checking their hashes."""

    def __init__(self, race: StoredRace, pages: Pages | None = None):
        self._race, self._pages = race, pages or partial(_pages, race)
        self.history = History()
        self._steps = list(map(rows.StepRow._make, self.values(schema.steps)))
        self.runs = Runs(*([] for _ in Runs._fields))
        positions = [schema.runs.columns.keys()[1:].index(name) for name in Runs._fields]
        for page in filter(None, self._pages(schema.runs)):
            for column, position in zip(self.runs, positions, strict=True):
                column.extend(map(itemgetter(position), page))  # type: ignore[attr-defined]
        # A retry follows the attempt that failed, so a trial's result is its last run.
        self.last_run = np.full(max([0, *(row.trials for row in self._steps)]) + 1, -1)
        np.maximum.at(self.last_run, np.array(self.runs.trial, int), np.arange(len(self.runs.trial)))

    def steps(self) -> Iterator[Step]:
        """Each step, while the history is as its policy saw it. The caller applies it to the history."""
        history = self.history
        candidates, trials, comparisons = (
            self.values(table) for table in (schema.candidates, schema.trials, schema.comparisons)
        )
        for row in self._steps:
            history.take(row.taken, self.observations(self._results(row.taken)))
            new = islice(candidates, row.candidates - len(history.candidates))
            step = Step(
                [json.loads(params) for (params,) in new],
                rows.trials(next(trials, ())) if row.trials > history.trial_count else [],
                json.loads(row.withdrawn),
                list(map(rows.comparison, islice(comparisons, row.comparisons - len(history.comparisons)))),
                None if row.leaders is None else json.loads(row.leaders),
                row.due,
                row.certain,
                row.stop_reason,
            )
            yield step
        if not history.steps or any(list(rest) for rest in (candidates, trials, comparisons)):
            raise LookupError("Its steps do not account for all its rows.")

    def whole(self, judge: Judge | None = None) -> History:
        """The history at the last step. With a judge, ValueError is raised if a test does not hold."""
        for step in self.steps():
            for fault in comparison_faults(judge, self.history, step, may_spare=True) if judge else ():
                raise ValueError(fault)
            self.history.apply(step)
        return self.history

    def values(self, table: sa.Table) -> Iterator[Row]:
        """A ledger's rows without their numbers and digests."""
        return (row[2:] for page in self._pages(table) for row in page)

    def observations(self, positions: list[int]) -> list[Observation]:
        runs = self.runs
        columns = (
            map(each.__getitem__, positions) for each in (runs.status, runs.cost, runs.seconds, runs.cutoff)
        )
        return list(map(self._race.objective.observe, *columns))

    def _results(self, until: int) -> list[int]:
        trials = self.history.open(until).number
        if (missing := trials[self.last_run[trials] < 0]).size:
            raise LookupError(f"Trial {missing[0]} was taken, but has no run.")
        return self.last_run[trials].tolist()


def comparison_faults(judge: Judge, history: History, step: Step, *, may_spare: bool) -> Iterator[str]:
    """Where a step's comparisons are not what the observations give."""
    for number, made in enumerate(step.comparisons, len(history.comparisons) + 1):
        expected = judge.again(history, made)
        if expected and may_spare and set(made.eliminated) <= set(expected.eliminated):
            expected = replace(expected, eliminated=made.eliminated)
        for name in (each.name for each in fields(Comparison) if expected and expected != made):
            if not agree(ours := getattr(expected, name), found := getattr(made, name)):
                yield f"Comparison {number} has {name} {found!s:.60}, but the runs give {ours!s:.60}."
                break


def agree(expected: Any, found: Any) -> bool:
    if expected == found:
        return True
    if isinstance(expected, list) and isinstance(found, list):
        return len(expected) == len(found) and all(map(agree, expected, found))
    return type(expected) is type(found) is float and math.isclose(expected, found, rel_tol=TOLERANCE)


def _pages(race: StoredRace, table: sa.Table) -> Iterable[list[Row]]:
    return ledger.pages(race.database, table, race.id, race.heads[table.name].rows)
