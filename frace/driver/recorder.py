"""Turns what happens in an open race into rows. Runs and the steps that they allow are committed together."""

import math
from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple

from frace.racing import search
from frace.racing.blocks import Blocks
from frace.racing.findings import Findings, findings
from frace.racing.history import History
from frace.racing.records import Step
from frace.racing.standings import Placing, Totals, summarise
from frace.stored import Summary, rows
from frace.stored.definition import Definition
from frace.targets import Job, Params
from frace.workers import Attempt
from frace.workers.execution import storable
from frace_storage import Database
from frace_storage.ledger import Head
from frace_storage.writer import Changes

# A commit takes a few milliseconds, so only runs shorter than that wait for company.
WORK_PER_COMMIT = 0.005
LONGEST_DELAY = 0.05


class Standings(NamedTuple):
    totals: Totals
    placings: list[Placing]
    findings: Findings


class Recorder:
    def __init__(self, database: Database, blocks: Blocks, heads: dict[str, Head] | None = None):
        self._storable, self._blocks = database.storable, blocks
        self._runs, self._last_block = (heads[name].rows if heads else 0 for name in ("runs", "blocks"))
        self._changes = Changes()
        self._placings: set[Placing] = set()
        self._work, self._deadline = 0.0, math.inf
        self._rested = 0.0

    def add_run(self, job: Job, status: str, cost: float | None, attempt: Attempt) -> int:
        """Returns the run's number."""
        message = attempt.message and self._storable(attempt.message)
        self._changes.rows["runs"].append(
            (
                job.candidate,
                job.block,
                status,
                cost,
                attempt.seconds,
                message,
                attempt.details,
                job.number,
                job.cutoff,
            )
        )
        self._work += attempt.seconds
        if self._deadline == math.inf:
            self._deadline = monotonic() + LONGEST_DELAY
        self._runs += 1
        return self._runs

    def use(self, runs: list[int]) -> None:
        self._changes.used += runs

    def add_step(self, step: Step, after: History) -> None:
        stored = self._changes.rows
        stored["candidates"] += map(rows.candidate_row, step.candidates)
        stored["trials"] += rows.trial_rows(step, after)
        stored["comparisons"] += map(rows.comparison_row, step.comparisons)
        stored["steps"].append(rows.step_row(step, after))
        reach = int(after.trials.block[after.trial_count - len(step.trials) :].max(initial=self._last_block))
        stored["blocks"] += (rows.block_row(self._blocks[n + 1]) for n in range(self._last_block, reach))
        self._last_block = reach

    def add_event(self, step: int, kind: str, detail: dict[str, Any]) -> None:
        self._changes.rows["events"].append(rows.event_row(step, kind, detail))

    def add_standings(
        self, history: History, definition: Definition, arguments: Callable[[Params], str]
    ) -> Standings:
        totals, placings = summarise(history, definition.options)
        leader = definition.space.real(history.candidates[placings[0].candidate - 1])
        pasted = self._storable(storable(arguments(leader)))
        found = findings(history, definition.options, placings[0], definition.space)
        self._changes.summary = Summary(**totals._asdict(), arguments=pasted, findings=found.to_json())
        self._changes.standings += sorted(each for each in placings if each not in self._placings)
        self._placings = set(placings)
        return Standings(totals, placings, found)

    @property
    def is_due(self) -> bool:
        now = monotonic()
        return now >= self._rested and (self._work >= WORK_PER_COMMIT or now >= self._deadline)

    def save(self, commit: Callable[[Changes], Any], status: str | None, clock: float, last: Step) -> None:
        changes, memo = self._changes, {"search": search.VERSION, "memo": last.memo}
        changes.status, changes.clock, changes.memo = status, clock, rows.to_json(memo)
        started = monotonic()
        commit(changes)
        # On a slow disk, commits one after another would keep every reader and other race out.
        self._rested = monotonic() + min(monotonic() - started, LONGEST_DELAY)
        self._work, self._deadline = 0.0, math.inf
