"""A table of earlier results as a target: a run is a look-up."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from frace.errors import InputError
from frace.files.results import Results, read_runs
from frace.targets.base import Fingerprint, Job, Outcome, Params, Target, TargetError
from frace.targets.process import hash_files


@dataclass
class TableTarget(Target):
    """The race's instances are the table's blocks."""

    kind = "table"
    path: str
    cost: str = "cost"
    parameters: list[str] | None = None

    def __post_init__(self) -> None:
        self.path = str(Path(self.path).resolve())

    def __reduce__(self) -> tuple[Any, ...]:
        return TableTarget, (self.path, self.cost, self.parameters)  # the table is not sent with each job

    @cached_property
    def results(self) -> Results:
        return read_runs(self.path, self.cost, self.parameters)

    @cached_property
    def _candidates(self) -> dict[frozenset[Any], int]:
        return {frozenset(each.items()): position for position, each in enumerate(self.results.candidates)}

    @cached_property
    def _blocks(self) -> dict[str, int]:
        return {repr(block): position for position, block in enumerate(self.results.blocks)}

    def prepare(self) -> None:
        _ = self._candidates, self._blocks

    def __call__(self, job: Job) -> float | Outcome:
        results = self.results
        candidate = self._candidates.get(frozenset(job.params.items()))
        block = self._blocks.get(repr(job.instance))
        cell = -1 if candidate is None or block is None else candidate * len(results.blocks) + block
        run = min(int(results.cells.searchsorted(cell)), len(results.cells) - 1)
        if results.cells[run] != cell:
            raise TargetError(
                f"{self.path} has no row for {job.params} on {job.instance!r}. Add it, or correct the rows "
                "of this candidate if it comes from a typing error or from a column that is no parameter."
            )
        cost, status = float(results.costs[run]), results.statuses[run]
        if status in ("timeout", "rejected"):
            return Outcome(math.inf, rejected=status == "rejected")
        if math.isnan(cost):
            raise TargetError(
                f"{self.path} has no {self.cost} in the row for {job.params} on {job.instance!r}."
            )
        return cost

    def check(self, params: Params) -> None:
        if frozenset(params.items()) not in self._candidates:
            raise InputError(f"{self.path} has no row for {params}. Race only candidates that it holds.")

    def fingerprint(self) -> Fingerprint:
        return {"table": hash_files([self.path])}

    def title(self) -> str:
        return Path(self.path).name.partition(".")[0]
