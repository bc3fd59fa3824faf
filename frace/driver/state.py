"""A race in memory. Fed live results, it is the race; fed stored runs, it is the resume and the audit."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from frace.definition import Definition
from frace.racing.policy import Comparison, Run


class RaceState:
    def __init__(self, definition: Definition):
        self.definition = definition
        self.policy = definition.policy()
        self.blocks = definition.blocks()
        self.step = 0
        self.needed: list[Run] = []
        self.waiting: set[Run] = set()
        self.unused: dict[Run, float] = {}  # costs that the policy has not been told yet
        self.comparisons = 0
        self.eliminated_in: dict[int, int] = {}
        # What the policy has been told, run by run.
        self.told_candidates, self.told_blocks, self.told_costs = array("i"), array("i"), array("d")
        self.sign = -1.0 if definition.options.maximize else 1.0
        self.failures: Counter[Run] = Counter()
        self._ask()

    def record(self, run: Run, status: str, cost: float | None) -> None:
        """Take a run's result, as a cost where lower is better."""
        if cost is not None:
            self.unused[run] = cost if cost == math.inf else self.sign * cost
        elif status != "failed":
            self.unused[run] = math.nan if status == "rejected" else math.inf
        else:
            self.failures[run] += 1
            self._settle_failure(run)
            return
        self.failures.pop(run, None)
        self.waiting.discard(run)

    def advance(self, until: float = math.inf) -> list[Comparison]:
        """Take every step whose runs are all in, stopping at step `until`."""
        made = []
        while self.needed and not self.waiting and self.step < until:
            costs = array("d", map(self.unused.pop, self.needed))
            candidates, blocks = zip(*self.needed, strict=True)
            self.told_candidates.extend(candidates)
            self.told_blocks.extend(blocks)
            self.told_costs.extend(costs)
            for comparison in self.policy.tell(np.array(costs)):
                self.comparisons += 1
                self.eliminated_in.update(dict.fromkeys(comparison.eliminated, self.comparisons))
                made.append(comparison)
            self.step += 1
            self._ask()
        return made

    def amend(self, changes: dict[str, Any]) -> None:
        definition = self.definition.amended(changes)
        if changes.keys() & {"max_runs", "budget"}:
            self.policy.set_limits(max_runs=definition.options.run_limit, budget=definition.options.budget)
        self.definition = definition
        self._ask()
        for run in list(self.failures):
            self._settle_failure(run)

    def replay(self, events: Iterable[dict[str, Any]], until: float = math.inf) -> Iterator[Comparison]:
        """Take the steps that the recorded runs allow, with each change of options where it happened."""
        for event in events:
            if event["kind"] == "options":
                yield from self.advance(event["step"])
                self.amend(event["detail"])
        yield from self.advance(until)

    def _settle_failure(self, run: Run) -> None:
        options = self.definition.options
        if options.on_error == "worst" and self.failures[run] > options.retries:
            self.record(run, "timeout", None)

    def _ask(self) -> None:
        self.needed = self.policy.ask()
        self.waiting = {run for run in self.needed if run not in self.unused}
