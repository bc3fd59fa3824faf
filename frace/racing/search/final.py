"""The last part of a race: the leaders and the default run on common blocks, and a test compares them."""

import math
from dataclasses import replace
from itertools import islice

import numpy as np

from frace.options import Options
from frace.racing.history import History
from frace.racing.judge import Judge
from frace.racing.records import Comparison, Trial
from frace.racing.search.beliefs import Beliefs
from frace.racing.search.capping import Capping
from frace.racing.search.coverage import Coverage
from frace.racing.search.plan import Plan

FINALISTS = 8
# The model's lead, in standard deviations, that displaces the default: if the final agrees, and if not.
LEAD_WITH_TEST, LEAD_AGAINST_TEST = 1.25, 2.5


class Final:
    """Its blocks are those that follow block `start`, which played no part in choosing the finalists."""

    def __init__(
        self, options: Options, history: History, coverage: Coverage, beliefs: Beliefs, plan: Plan, start: int
    ) -> None:
        self._options, self._history, self._coverage = options, history, coverage
        self._beliefs, self._plan, self._start = beliefs, plan, start
        self._blocks = coverage.after(start, max(coverage.last_block - start, 0))
        if coverage.last_block >= coverage.limit:
            self._blocks = coverage.after(start, coverage.limit)

    def finalists(self, default: list[int]) -> list[int]:
        """Fewer as the budget runs out. A newcomer must be able to make up the blocks that it has missed."""
        plan, ranking = self._plan, list(islice(self._beliefs.estimates, 8 * FINALISTS))
        missed = self._coverage.lacking(ranking, self._blocks).sum(axis=0)
        able = np.array(ranking)[missed <= missed.min() + plan.left // 3].tolist()
        most = min(plan.reserve // self._options.min_runs, FINALISTS)
        count = max(round(most * min(0.4 + plan.left / plan.reserve, 1)), 2)
        if self._beliefs.exact:
            count = FINALISTS
        return list(
            dict.fromkeys(
                [*able[: count - bool(default and 1 not in able[:count])], *self._proven(), *default]
            )
        )

    def _proven(self) -> list[int]:
        """The candidate with the best mean, of those that have finished every block that there is."""
        observed, rows = self._history.observed, self._history.standing_rows()
        if self._options.objective == "rank" or self._coverage.seeds_matter is not False:
            return []
        rows = rows[(observed.block[rows] <= self._coverage.limit) & observed.having("ok")[rows]]
        complete = np.flatnonzero(np.bincount(observed.candidate[rows]) == self._coverage.limit)
        sums = np.bincount(observed.candidate[rows], observed.cost[rows])
        best = complete[np.argsort(sums[complete], kind="stable")].tolist()
        return [each for each in best if each not in self._coverage.rejected][:1]

    def trials(self, finalists: list[int], capping: Capping) -> list[Trial]:
        """Whole blocks, as many as one step takes. Before them, capped runs are made again."""
        plan, count = self._plan, len(finalists)
        runs = min(max(plan.runs, count), plan.left)
        limit = capping.final(max(runs, 1))
        # Short limits could cost the leader its mean, so they are a last resort.
        if not self._shared(finalists) or len(capping.capped(finalists[:1], self._coverage)) > runs:
            limit = min(limit, capping.affordable(count))
        affordable = min(plan.left, plan.effort_left / limit if plan.effort_left < math.inf else math.inf)
        trials = self._uncapped(finalists, capping, limit, affordable)
        most = self._options.min_runs if count == 1 else len(self._blocks) + runs // count + 1
        blocks = self._coverage.after(self._start, most)
        for block, lacking in zip(blocks, self._coverage.lacking(finalists, blocks).tolist(), strict=True):
            added = [
                Trial(each, block, limit) for each, lacks in zip(finalists, lacking, strict=True) if lacks
            ]
            if len(trials) >= runs or len(trials) + len(added) > affordable:
                break
            trials += added
        return trials

    def _uncapped(
        self, finalists: list[int], capping: Capping, limit: float, affordable: float
    ) -> list[Trial]:
        """The leader's and the default's capped runs, if all can be made again: each then has a mean."""
        trials: list[Trial] = []
        for candidate in dict.fromkeys([finalists[0], *(each for each in finalists if each == 1)]):
            capped = capping.capped([candidate], self._coverage)
            if len(trials) + len(capped) <= affordable and all((each.limit or 0) < limit for each in capped):
                trials += [each._replace(limit=limit) for each in capped]
        return trials

    def test(self, finalists: list[int], judge: Judge) -> Comparison | None:
        """On too few blocks it eliminates nobody, and only reports."""
        everything = list(range(1, self._coverage.last_block + 1))
        blocks = self._shared(finalists) or self._shared(finalists, everything)
        if len(finalists) < 2 or not blocks:
            return None
        made = judge.test(self._history, finalists, sorted(blocks))
        return made if len(blocks) >= self._options.min_runs else replace(made, eliminated=[])

    def standings(self, finalists: list[int], made: Comparison | None, default: list[int]) -> list[int]:
        """The survivors, best first."""
        if made is None:
            return finalists
        scores = dict(zip(made.candidates, made.scores, strict=True))
        survivors = [each for each in finalists if each not in made.eliminated]
        if self._beliefs.exact or self._is_exhaustive(made):
            return sorted(survivors, key=lambda each: (scores[each], each not in default))
        if default and default[0] in survivors[1:]:
            needed = LEAD_WITH_TEST if scores[survivors[0]] < scores[1] else LEAD_AGAINST_TEST
            if self._beliefs.lead(survivors[0], 1) < needed:
                return list(dict.fromkeys([1, *survivors]))
        return survivors

    def _is_exhaustive(self, made: Comparison) -> bool:
        """Whether nothing is left to estimate."""
        coverage, rows = self._coverage, self._history.rows(made.candidates, made.blocks)
        capped = self._history.observed.having("capped")[rows].any()
        return coverage.seeds_matter is False and len(made.blocks) >= coverage.limit and not capped

    def _shared(self, finalists: list[int], blocks: list[int] | None = None) -> list[int]:
        blocks = self._blocks if blocks is None else blocks
        return np.array(blocks, int)[~self._coverage.lacking(finalists, blocks).any(axis=1)].tolist()
