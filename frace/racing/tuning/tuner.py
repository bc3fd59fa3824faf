"""The policy behind `frace.tune`: a first sample, model-guided search steps, and a final among the best."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from frace.errors import InputError
from frace.racing.policy import Comparison, Floats, Placing, Run
from frace.racing.statistics import compare, ranks
from frace.racing.tuning.plan import FINALISTS, Plan
from frace.racing.tuning.roster import Roster, Step
from frace.racing.tuning.search import Search
from frace.space import Space

LEAST_BUDGET = 4

_libraries = cache(ThreadpoolController)


def _one_thread() -> AbstractContextManager:
    """Sums must not depend on the number of cores, and the workers need those."""
    return _libraries().limit(limits=1, user_api="blas")


class Tuner:
    """`blocks` is the number of blocks that exist, if they can run out."""

    def __init__(
        self,
        space: Space,
        *,
        budget: int,
        seed: int,
        min_runs: int,
        max_runs: int | None,
        confidence: float,
        blocks: int | None,
    ):
        least = max(LEAST_BUDGET, len(space.start))
        if budget < least:
            raise InputError(f"A budget of {budget} is too small. This space needs at least {least} runs.")
        self._budget, self._max_runs, self._blocks = budget, max_runs, blocks
        self._min_runs, self._confidence, self._parameters = min_runs, confidence, len(space.parameters)
        self._roster = Roster()
        self.candidates = self._roster.candidates
        self._search = Search(space, self._roster, seed)
        self._runs: list[Run] = []
        self._survivors: list[int] = []
        self._eliminated: dict[int, None] = {}  # worst first
        self._mean_ranks: dict[int, float] = {}
        self._in_final = self._raised_in_final = False
        self._settled = 0  # the runs spent when the race last ended
        self._cursor = self._last_block = 0
        count, width = self._plan().first(len(space.start))
        first = [self._roster.enter(each) for each in space.start]
        first += self._search.sampler.untried(count - len(first))
        if not first:
            raise InputError(
                "No allowed candidate was found. Forbid fewer combinations, or give one to start with."
            )
        self._begin(Step(first, self._next_blocks(min(width, min_runs) if len(first) == 1 else width)))

    def ask(self) -> list[Run]:
        return list(self._runs)

    def tell(self, costs: Floats) -> list[Comparison]:
        made = []
        if rejected := self._roster.record(self._runs, costs):
            made.append(Comparison(self._step.blocks[-1], "rejected", None, [], [], rejected))
            self._eliminate(rejected)
        self._runs = []
        with _one_thread():
            complete = len(self._step.blocks) == self._limit()
            self._search.learn(self._step, complete=complete, watched=self._survivors)
            if not self._in_final:
                made += self._screen(self._search.leaders(FINALISTS))
                self._go_on()
            if not self._runs:
                made += self._conclude()
            if self._raised_in_final and not self._runs:
                self._go_on()
        return made

    def ahead(self, *, certain: bool) -> Iterator[Run]:
        return iter(())

    def set_limits(self, *, max_runs: int | None, budget: int | None) -> None:
        committed = self._roster.spent + len(self._runs)
        if budget is None or budget < committed:
            raise InputError(f"This race needs a budget of at least {committed}, the runs that it has begun.")
        if max_runs is not None and max_runs < self._last_block:
            raise InputError(
                f"This race has reached block {self._last_block}, so max-runs cannot be {max_runs}."
            )
        self._budget, self._max_runs, self._raised_in_final = budget, max_runs, self._in_final
        if not self._runs:
            with _one_thread():
                self._go_on()

    def ranking(self) -> list[Placing]:
        placed = {*self._survivors, *self._eliminated}
        waiting = [number for number in self._step.candidates if number not in placed]
        return [
            Placing(number, number not in self._eliminated, self._mean_ranks.get(number))
            for number in [*self._survivors, *waiting, *reversed(self._eliminated)]
        ]

    def runs_left(self) -> int:
        return self._budget - self._roster.spent if self._runs else 0

    def stop_reason(self) -> str:
        if not self._survivors:
            return "the target rejected every candidate"
        if len(self.candidates) - len(self._roster.rejected) == 1:
            return "there was only one candidate" + " that the target accepted" * bool(self._roster.rejected)
        if self._budget - self._roster.spent < FINALISTS:
            return f"the budget of {self._budget:,} runs was spent"
        return f"the best candidates had run on every block, and the limit is {self._limit():,}"

    def _limit(self) -> float:
        return min(self._blocks or math.inf, self._max_runs or math.inf)

    def _plan(self) -> Plan:
        size = self._search.sampler.size - len(self._roster.rejected)
        return Plan(self._budget - self._settled, self._parameters, size, self._limit(), self._min_runs)

    def _next_blocks(self, count: int) -> list[int]:
        """New blocks; once they have run out, the same ones again, for candidates that lack them."""
        limit = self._limit()
        return [int(turn % limit) + 1 for turn in range(self._cursor, self._cursor + count)]

    def _begin(self, step: Step) -> None:
        self._step, self._runs = step, self._roster.missing(step)
        self._cursor, self._last_block = step.blocks[-1], max(self._last_block, *step.blocks)

    def _go_on(self) -> None:
        """Begin a search step or else the final, if any run is left to make."""
        self._in_final = self._raised_in_final = False
        if step := self._search_step():
            self._begin(step)
        elif step := self._final_step():
            self._in_final = True
            self._begin(step)

    def _search_step(self) -> Step | None:
        plan = self._plan()
        if plan.size < 2 or (left := self._budget - self._roster.spent - plan.reserve()) < 2:
            return None
        count, width = plan.search(left)
        blocks = self._next_blocks(width)
        chosen = self._search.choose(count, blocks)
        return Step(chosen, blocks) if chosen else None

    def _final_step(self) -> Step | None:
        """As many leaders as can each have enough blocks for a test, or else two."""
        for count in range(FINALISTS, 1, -1):
            finalists = self._search.leaders(count)
            blocks = self._affordable(finalists) if finalists else []
            if len(blocks) >= min(self._min_runs, self._limit()):
                break
        return Step(finalists, blocks) if blocks else None

    def _affordable(self, finalists: list[int]) -> list[int]:
        left, blocks = self._budget - self._roster.spent, []
        most = self._min_runs if len(finalists) == 1 else left + self._last_block
        for block in self._next_blocks(int(min(most, self._limit()))):
            left -= sum(block not in self._roster.blocks_of(number) for number in finalists)
            if left < 0:
                break
            blocks.append(block)
        return blocks

    def _conclude(self) -> list[Comparison]:
        """Order the finalists by the model, and drop those that the final's own runs show to be worse."""
        self._settled = self._roster.spent
        if not self._in_final:
            return []
        finalists = [number for number in self._search.estimates if number in self._step.candidates]
        made = self._screen(finalists or self._search.leaders(1))
        if not finalists:
            return made
        costs = self._roster.costs(Step(finalists, self._step.blocks))
        self._mean_ranks = dict(zip(finalists, ranks(costs).mean(axis=0).tolist(), strict=True))
        if len(finalists) > 1 and len(costs) >= self._min_runs:
            made.append(
                compare(costs, self._confidence).comparison(self._step.blocks[-1], np.array(finalists))
            )
            self._eliminate(made[-1].eliminated)
        return made

    def _screen(self, leaders: list[int]) -> list[Comparison]:
        """Make `leaders` the survivors. One that had left comes back."""
        estimates = self._search.estimates
        judged = {*leaders, *self._survivors, *self._step.candidates}
        numbers = [number for number in estimates if number in judged]
        leaving = [number for number in numbers if number not in leaders]
        self._eliminate(leaving)
        for number in leaders:
            self._eliminated.pop(number, None)
        self._survivors = leaders
        if not leaving:
            return []
        scores = [estimates[number] for number in numbers]
        return [Comparison(self._step.blocks[-1], "screening", leaders[0], numbers, scores, leaving)]

    def _eliminate(self, numbers: list[int]) -> None:
        for number in reversed(numbers):
            self._eliminated.pop(number, None)
            self._eliminated[number] = None
        self._survivors = [number for number in self._survivors if number not in self._eliminated]
