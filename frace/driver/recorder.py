"""Turns results into stored rows. Runs and the decisions that they allow are committed together."""

import math
from collections.abc import Callable
from time import monotonic
from typing import Any

from frace.driver import rows
from frace.driver.standings import summarise
from frace.driver.state import RaceState
from frace.racing.policy import Run
from frace.targets import Target
from frace.workers.execution import Report, storable
from frace_storage.ledger import Head, Row
from frace_storage.writer import Changes

# A commit takes a few milliseconds, so only runs shorter than that wait for company.
WORK_PER_COMMIT = 0.005
LONGEST_DELAY = 0.05
# Standings cost time in proportion to the race, so they are renewed for a fixed share of it.
SUMMARY_SHARE = 0.02


class Recorder:
    def __init__(
        self,
        state: RaceState,
        target: Target,
        heads: dict[str, Head] | None = None,
        *,
        up_to_date: bool = False,
    ):
        self._state, self._target = state, target
        self._changes = Changes()
        self._candidates = heads["candidates"].rows if heads else 0
        self._blocks = heads["blocks"].rows if heads else 0
        self._work = 0.0
        self._due = math.inf
        self._standings: set[Row] = set()
        self._summarised_step = state.step if up_to_date else -1
        self._summary_due = 0.0

    def add_runs(self, results: list[tuple[Run, Report]]) -> None:
        stored, record = self._changes.rows["runs"], self._state.record
        for run, report in results:
            stored.append(run + report)
            record(run, report[0], report[1])
            self._work += report[2]
            while self._blocks < run[1]:
                self._blocks += 1
                self._changes.rows["blocks"].append(rows.block_row(self._state.blocks[self._blocks]))
        if results:
            self._due = min(self._due, monotonic() + LONGEST_DELAY)
        self._changes.rows["comparisons"] += map(rows.comparison_row, self._state.advance())

    def add_event(self, kind: str, detail: dict[str, Any]) -> None:
        self._changes.rows["events"].append(rows.event_row(self._state.step, kind, detail))

    def amend(self, changes: dict[str, Any]) -> None:
        self._state.amend(changes)
        self.add_event("options", changes)
        self.add_runs([])  # runs made ahead, or failures that now rank last, may complete a step

    def save_if_due(self, commit: Callable[[Changes], None]) -> None:
        summary = self._state.step != self._summarised_step and monotonic() >= self._summary_due
        if summary or self._work >= WORK_PER_COMMIT or monotonic() >= self._due:
            self.save(commit, summary=summary)

    def save(
        self, commit: Callable[[Changes], None], status: str | None = None, *, summary: bool = True
    ) -> None:
        started, changes, candidates = monotonic(), self._changes, self._state.policy.candidates
        changes.status = status
        changes.rows["candidates"] += map(rows.candidate_row, candidates[self._candidates :])
        self._candidates = len(candidates)
        if summary:
            self._summarise()
        commit(changes)
        self._work, self._due = 0.0, math.inf
        if summary:
            self._summary_due = started + (monotonic() - started) / SUMMARY_SHARE

    def _summarise(self) -> None:
        summary, standings = summarise(self._state)
        leader = self._state.policy.candidates[standings[0][0] - 1]
        self._changes.summary = summary | {"arguments": storable(self._target.arguments(leader))}
        self._changes.standings += sorted(row for row in standings if row not in self._standings)
        self._standings, self._summarised_step = set(standings), self._state.step
