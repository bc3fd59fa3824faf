"""Rebuilding a race's history from its rows. No policy takes part."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from frace.racing.history import History
from frace.racing.judge import Judge
from frace.racing.records import Answer, Bools, Comparison, Floats, Ints, Observations, Step
from frace.stored import rows
from frace.stored.race import StoredRace
from frace_storage import ledger, schema
from frace_storage.ledger import Row

Pages = Callable[[sa.Table], Iterable[list[Row]]]

TOLERANCE = 1e-9  # another machine's library may round a p-value differently


class Runs(NamedTuple):
    """Columns, with a row for each stored run."""

    candidate: Ints
    block: Ints
    status: NDArray[np.object_]
    cost: Floats  # NaN where there is none, as with the cutoff
    seconds: Floats
    trial: Ints
    cutoff: Floats
    used: Bools

    @classmethod
    def read(cls, pages: Iterable[list[Row]]) -> Self:
        """Page by page, since a million rows of Python's objects would take half a gigabyte."""
        names, kinds = schema.runs.columns.keys()[1:], (int, int, object, float, float, int, float, bool)
        parts = [[np.empty(0, kind)] for kind in kinds]
        for page in filter(None, pages):
            columns = dict(zip(names, zip(*page, strict=True), strict=True))
            columns["status"] = tuple(map(sys.intern, columns["status"]))
            for part, name, kind in zip(parts, cls._fields, kinds, strict=True):
                part.append(np.fromiter(columns[name], kind, len(page)))
        return cls._make(map(np.concatenate, parts))

    def answer(self, row: int) -> Answer:
        return Answer(self.status[row], self.cost[row], self.seconds[row], self.cutoff[row])


class Replay:
    """`pages` gives a ledger's rows, by default without checking their hashes."""

    def __init__(self, race: StoredRace, pages: Pages | None = None):
        self._pages = pages or partial(_pages, race)
        self.history = History()
        self._steps = list(map(rows.StepRow._make, self.values(schema.steps)))
        self.runs = runs = Runs.read(self._pages(schema.runs))
        self._observations = race.objective.observe_columns(runs.status, runs.cost, runs.seconds, runs.cutoff)
        # A retry follows the attempt that failed, so a trial's result is its last run.
        self.last_run = np.full(max([0, *(row.trials for row in self._steps)]) + 1, -1)
        np.maximum.at(self.last_run, runs.trial, np.arange(len(runs.trial)))

    def steps(self) -> Iterator[Step]:
        """Each step, while the history is as its policy saw it. The caller applies it to the history."""
        history = self.history
        candidates, trials, comparisons = (
            self.values(table) for table in (schema.candidates, schema.trials, schema.comparisons)
        )
        for row in self._steps:
            history.take(row.taken, self._results(row.taken))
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

    def _results(self, until: int) -> Observations:
        trials = self.history.open(until).number
        if (missing := trials[(runs := self.last_run[trials]) < 0]).size:
            raise LookupError(f"Trial {missing[0]} was taken, but has no run.")
        return Observations._make(column[runs] for column in self._observations)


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
