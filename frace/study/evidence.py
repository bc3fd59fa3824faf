"""What the study's races have stored."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import frace
from frace.study.plan import Entry, Plan

if TYPE_CHECKING:
    from frace.results.comparing import Compared

KINDS = {"own": "own runs", "fresh": "fresh seeds"}


class Evidence:
    def __init__(self, plan: Plan, db: Any):
        self.plan, self._db = plan, db
        self.results = {entry: frace.load(plan.name(entry), db=db) for entry in plan.entries()}

    def on(self, problem: str) -> list[Entry]:
        return [entry for entry in self.results if entry.problem == problem]

    def compare(self, entries: list[Entry], kind: str, confidence: float = 0.95) -> "Compared":
        names = map(self.plan.name, entries)
        return frace.compare(*names, db=self._db, own=kind == "own", confidence=confidence)

    @cached_property
    def validations(self) -> dict[Entry, dict[str, Any]]:
        """The winner's row comes first."""
        return {entry: frace.validation(each.name, db=self._db)[0] for entry, each in self.results.items()}

    def runs(self, entry: Entry, kind: str) -> list[dict[str, Any]]:
        """The winner's runs."""
        result = self.results[entry]
        if kind == "own":
            stored = frace.runs(result.name, db=self._db, candidate=result.best.candidate)
        else:
            stored = frace.runs(self.validations[entry]["validation"], db=self._db)
        return [run for run in stored if run["used"] and run["status"] == "ok"]
