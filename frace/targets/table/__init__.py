"""A table of earlier results as a target: a run is a look-up."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from frace.errors import InputError
from frace.targets.base import Fingerprint, Job, Outcome, Params, Target, TargetError, TimedOutError
from frace.targets.contents import hash_files

if TYPE_CHECKING:
    from frace.targets.table.rows import Results

# A run that ended so did not finish, however soon that was.
_FAILURES = ("failed", "crash", "crashed", "error", "abort", "memout")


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
    def results(self) -> "Results":
        from frace.targets.table.rows import read_runs  # pandas is slow to import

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
        return self._outcome(run, job)

    def _outcome(self, run: int, job: Job) -> float | Outcome:
        cost, status = float(self.results.costs[run]), self.results.statuses[run]
        place = f"the row for {job.params} on {job.instance!r}"
        if status == "rejected":
            return Outcome(math.inf, rejected=True)
        if status == "timeout":
            if job.cutoff is None:
                raise TimedOutError
            return job.cutoff
        if status == "capped":
            limit = self.results.limits[run]
            if job.cutoff is not None and job.cutoff <= limit:
                return job.cutoff
            raise TargetError(f"In {self.path}, {place} was capped at {limit:g}, so its cost is not known.")
        if math.isnan(cost):
            raise TargetError(f"{self.path} has no {self.cost} in {place}.")
        if job.cutoff is not None and status in _FAILURES and cost < job.cutoff:
            raise TargetError(f"In {self.path}, {place} has the status {status}.")
        return cost

    @classmethod
    def relocated(cls, spec: dict[str, Any], moved: Callable[[str], str]) -> dict[str, Any]:
        return spec | {"path": moved(spec["path"])}

    @classmethod
    def identity(cls, spec: dict[str, Any]) -> dict[str, Any]:
        return spec | {"path": Path(spec["path"]).name}  # the fingerprint knows the table by its contents

    def check(self, params: Params) -> None:
        if frozenset(params.items()) not in self._candidates:
            raise InputError(f"{self.path} has no row for {params}. Race only candidates that it holds.")

    def fingerprint(self) -> Fingerprint:
        return {"table": hash_files([self.path])}

    def title(self) -> str:
        return Path(self.path).name.partition(".")[0]
