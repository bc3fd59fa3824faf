"""Which races the study needs, and running them."""

import shlex
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import aos
import frace
from frace.errors import choose
from frace.study.paper import CREDITS, PATH, ROAD, RULES

FRESH_RUNS = 200  # with 50, an interval is too wide to show that two entries are level

Names = str | Sequence[str] | None


class Entry(NamedTuple):
    """A combo or a baseline on a problem: one race."""

    problem: str
    selection: str
    variant: str | None = None  # a rule's credit scheme, or the operator of `fixed`

    @property
    def is_combo(self) -> bool:
        return self.selection in RULES

    @property
    def label(self) -> str:
        return f"{self.selection} {self.variant}" if self.variant else self.selection


@dataclass(frozen=True)
class Plan:
    problems: list[str]
    rules: list[str]
    credits: list[str]
    cap: int | None
    seed: int
    fresh_runs: int

    def entries(self) -> list[Entry]:
        return [
            entry
            for problem in self.problems
            for entry in combos(problem, self.rules, self.credits) + baselines(problem)
        ]

    def name(self, entry: Entry) -> str:
        """Studies that differ in cap or seed can share a database; subsets of one study share its races."""
        words = ["study", entry.problem, *entry.label.replace("/", "-over-").split()]
        return "-".join([*words, *(f"{key}{value}" for key, value in self._unusual().items())])

    def target(self, entry: Entry) -> "frace.AosTarget":
        fixed: dict[str, Any] = {} if self.cap is None else {"cap": self.cap}
        if entry.variant:
            fixed["credit" if entry.is_combo else "operator"] = entry.variant
        return frace.AosTarget(entry.problem, entry.selection, **fixed)

    def command(self, *more: str) -> str:
        subsets = {
            "problem": (self.problems, aos.PROBLEMS),
            "selection": (self.rules, RULES),
            "credit": (self.credits, CREDITS),
        }
        options = {key: ",".join(some) for key, (some, every) in subsets.items() if len(some) < len(every)}
        options |= self._unusual()
        if self.fresh_runs != FRESH_RUNS:
            options["fresh-runs"] = str(self.fresh_runs)
        words = [word for key, value in options.items() for word in (f"--{key}", str(value))]
        return shlex.join(["frace", "study", *more, *words])

    def _unusual(self) -> dict[str, Any]:
        return {key: value for key, value in {"cap": self.cap, "seed": self.seed}.items() if value}


def plan(
    problem: Names, selection: Names, credit: Names, cap: int | None, seed: int, fresh_runs: int
) -> Plan:
    if fresh_runs < 1:
        raise frace.InputError(f"fresh-runs must be at least 1, not {fresh_runs}.")
    problems = _subset("problem", problem, (PATH, ROAD))
    if cap == aos.settings(problem=PATH, selection="naive")["cap"]:
        cap = None
    rules, credits = _subset("selection", selection, RULES), _subset("credit", credit, CREDITS)
    made = Plan(problems, rules, credits, cap, seed, fresh_runs)
    made.target(made.entries()[0])  # refuses a bad cap
    return made


def combos(problem: str, rules: Iterable[str] = RULES, credits: Sequence[str] = CREDITS) -> list[Entry]:
    return [Entry(problem, rule, credit) for rule in rules for credit in credits]


def fixed(problem: str) -> list[Entry]:
    return [Entry(problem, "fixed", operator) for operator in aos.operators(problem)]


def baselines(problem: str) -> list[Entry]:
    return [Entry(problem, "naive"), *[Entry(problem, "optimal")] * (problem == PATH), *fixed(problem)]


def run_races(plan: Plan, db: Any, jobs: int | None, progress: bool) -> None:
    """Race and validate every entry. What is stored already is checked, and not run again."""
    entries = plan.entries()
    running: dict[str, Any] = {"db": db, "jobs": jobs}
    for number, entry in enumerate(entries, 1):
        if progress:
            print(f"Race {number} of {len(entries)}: {entry.label} on {entry.problem}", file=sys.stderr)
        target, name = plan.target(entry), plan.name(entry)
        options: dict[str, Any] = {"progress": progress} if entry.is_combo else {"eliminate": False}
        frace.race(target, target.space(), name=name, seed=plan.seed, **options, **running)
        frace.validate(name, runs=plan.fresh_runs, baselines=False, **running)


def _subset(kind: str, given: Names, known: Sequence[str]) -> list[str]:
    lists = [given] if isinstance(given, str) else given or known
    chosen = {choose(kind, name.strip(), known) for each in lists for name in each.split(",")}
    return [name for name in known if name in chosen]
