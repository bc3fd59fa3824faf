"""The policy behind `frace.tune`: a first sample, model-guided search steps, and a final among the best."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np
from threadpoolctl import ThreadpoolController

from frace.errors import InputError
from frace.racing.policy import Comparison, Floats, Placing, Run
from frace.racing.statistics import compare, ranks
from frace.racing.tuning.ledger import Ledger, Step
from frace.racing.tuning.plan import FINALISTS, Plan
from frace.racing.tuning.search import Search
from frace.space import Space

VERSION = "1"  # raise it with any change that alters a race's runs or decisions
LEAST_BUDGET = 4
BY_MODEL = True

_libraries = cache(ThreadpoolController)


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
        self._ledger = Ledger(space)
        self.candidates = self._ledger.candidates
        self._search = Search(space, self._ledger, seed)
        self._survivors: list[int] = []
        self._eliminated: dict[int, None] = {}  # worst first
        self._mean_ranks: dict[int, float] = {}
        self._final: Step | None = None
        self._settled = 0  # the runs spent when the race last ended
        self._cursor = self._last_block = 0
        count, width = self._plan().first(len(space.start))
        first = [self._ledger.enter(each) for each in space.start]
        first += self._search.sampler.untried(count - len(first))
        if not first:
            raise InputError(
                "No allowed candidate was found. Loosen the forbidden combinations, or give a starting candidate."
            )
        self._begin(Step(first, self._next_blocks(min(width, min_runs) if len(first) == 1 else width)))

    def ask(self) -> list[Run]:
        return list(self._runs)

    def tell(self, costs: Floats) -> list[Comparison]:
        comparisons = []
        if rejected := self._ledger.record(self._runs, costs):
            comparisons.append(Comparison(self._step.blocks[-1], "rejected", None, [], [], rejected))
            self._eliminate(rejected)
        with _libraries().limit(limits=1, user_api="blas"):
            complete = len(self._step.blocks) == self._limit()
            self._search.learn(self._step, complete=complete, watched=self._survivors)
            if self._final is None:
                comparisons += self._screen(list(islice(self._search.estimates, FINALISTS)))
            return comparisons + self._advance()

    def ahead(self, *, certain: bool) -> Iterator[Run]:
        return iter(())

    def set_limits(self, *, max_runs: int | None, budget: int | None) -> None:
        committed = self._ledger.spent + len(self._runs)
        if budget is None or budget < committed:
            raise InputError(f"This race needs a budget of at least {committed}, the runs that it has begun.")
        if max_runs is not None and max_runs < self._last_block:
            raise InputError(
                f"This race has reached block {self._last_block}, so max-runs cannot be {max_runs}."
            )
        self._budget, self._max_runs = budget, max_runs
        if not self._runs:
            with _libraries().limit(limits=1, user_api="blas"):
                self._search_step() or self._final_step()

    def ranking(self) -> list[Placing]:
        placed = {*self._survivors, *self._eliminated}
        waiting = [number for number in self._step.candidates if number not in placed]
        return [
            Placing(number, number not in self._eliminated, self._mean_ranks.get(number))
            for number in [*self._survivors, *waiting, *reversed(self._eliminated)]
        ]

    def runs_left(self) -> int:
        return self._budget - self._ledger.spent if self._runs else 0

    def stop_reason(self) -> str:
        if not self._survivors:
            return "the target rejected every candidate"
        return f"the budget of {self._budget} runs was spent"

    def _limit(self) -> float:
        return min(self._blocks or math.inf, self._max_runs or math.inf)

    def _plan(self) -> Plan:
        size = self._search.sampler.size - len(self._ledger.rejected)
        return Plan(self._budget - self._settled, self._parameters, size, self._limit(), self._min_runs)

    def _next_blocks(self, count: int) -> list[int]:
        limit = self._limit()
        return [int(turn % limit) + 1 for turn in range(self._cursor, self._cursor + count)]

    def _begin(self, step: Step) -> bool:
        self._step, self._runs = step, self._ledger.missing(step)
        self._cursor, self._last_block = step.blocks[-1], max(self._last_block, *step.blocks)
        return bool(self._runs)

    def _advance(self) -> list[Comparison]:
        self._runs = []
        if self._final is None and self._search_step():
            return []
        if self._final is None and self._final_step():
            return []
        self._settled = self._ledger.spent
        return self._conclude()

    def _search_step(self) -> bool:
        plan = self._plan()
        if plan.size < 2:
            return False
        left = self._budget - self._ledger.spent - plan.reserve()
        if left < 2:
            return False
        count, width = plan.search(left)
        blocks = self._next_blocks(width)
        chosen = self._search.choose(count, blocks)
        if chosen:
            self._final = None
        return bool(chosen) and self._begin(Step(chosen, blocks))

    def _final_step(self) -> bool:
        left = self._budget - self._ledger.spent
        finalists = list(islice(self._search.estimates, self._plan().finalists(left)))
        if not finalists:
            return False
        most = min(self._limit(), self._min_runs if len(finalists) == 1 else left + self._last_block)
        blocks = []
        for block in self._next_blocks(int(most)):
            left -= sum(block not in self._ledger.blocks_of(number) for number in finalists)
            if left < 0:
                break
            blocks.append(block)
        if not blocks:
            return False
        self._final = Step(finalists, blocks)
        return self._begin(self._final)

    def _conclude(self) -> list[Comparison]:
        estimates = self._search.estimates
        if self._final is None:
            return []
        finalists = [number for number in estimates if number in self._final.candidates]
        if not finalists:
            return self._screen(list(islice(estimates, 1)))
        comparisons = self._screen(finalists)
        costs = self._ledger.costs(Step(finalists, self._final.blocks))
        self._mean_ranks = dict(zip(finalists, ranks(costs).mean(axis=0).tolist(), strict=True))
        if not BY_MODEL:
            self._survivors.sort(key=self._mean_ranks.__getitem__)
        if len(finalists) > 1 and len(costs) >= self._min_runs:
            verdict = compare(costs, self._confidence)
            comparisons.append(verdict.comparison(self._final.blocks[-1], np.array(finalists)))
            self._eliminate(comparisons[-1].eliminated)
        return comparisons

    def _screen(self, leaders: list[int]) -> list[Comparison]:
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
