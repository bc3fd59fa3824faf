"""The last part of a race: the leaders and the default run on common blocks, and a test compares them."""

import math
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from frace.options import Options
from frace.racing.history import History
from frace.racing.judge import Judge
from frace.racing.records import Comparison, Trial
from frace.racing.search.beliefs import Beliefs
from frace.racing.search.capping import Capping
from frace.racing.search.coverage import Coverage
from frace.racing.search.plan import Plan

FINALISTS, CONSIDERED = 8, 64
# The model's lead, in standard deviations, that displaces the default: if the final agrees, and if not.
LEAD_WITH_TEST, LEAD_AGAINST_TEST = 1.25, 2.5


class Position(NamedTuple):
    """Where a race is among its blocks. The final's blocks played no part in choosing the finalists."""

    searched: int  # the block that the search used last
    final_blocks: int = 0  # how many of the following ones the final has begun


class Final:
    def __init__(
        self,
        options: Options,
        history: History,
        coverage: Coverage,
        beliefs: Beliefs,
        plan: Plan,
        position: Position,
    ) -> None:
        self._options, self._history, self._coverage = options, history, coverage
        self._beliefs, self._plan, self.position = beliefs, plan, position
        self._blocks = coverage.after(*position)

    def finalists(self, default: list[int]) -> list[int]:
        """Fewer as the budget runs out. A newcomer must be able to make up the blocks that it has missed."""
        plan, min_runs, estimates = self._plan, self._options.min_runs, self._beliefs.estimates
        most = min(plan.reserve // min_runs, FINALISTS)
        count = max(round(most * min(0.4 + plan.left / plan.reserve, 1)), 2)
        if self._beliefs.exact:
            count = FINALISTS
        ranking = [
            each for at, each in enumerate(estimates) if at < CONSIDERED or each in self._history.survivors
        ]
        missed = self._coverage.lacking(ranking, self._blocks).sum(axis=0)
        least = missed[~np.isin(ranking, default)].min(initial=len(self._blocks))
        needed = count * max(min_runs - len(self._blocks), 0)  # for a test
        # Trials that were given up may have left a block incomplete.
        spare = max(min(plan.left // 3, plan.left - needed), bool(self._history.withdrawn))
        able = list(compress(ranking, missed <= least + spare))
        if default and 1 not in able[:count]:
            count -= 1
        return list(dict.fromkeys([*able[:count], *self._proven(), *default]))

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
        if not self._blocks or len(capping.capped(finalists[:1], self._coverage)) > runs:
            limit = min(limit, capping.affordable(count))
        affordable = min(plan.left, plan.effort_left / limit if plan.effort_left < math.inf else math.inf)
        trials = self._uncapped(finalists, capping, limit, affordable)
        most = self._options.min_runs if count == 1 else len(self._blocks) + runs // count + 1
        if count > 1 and self._coverage.last_block >= self._coverage.limit:
            most = self._coverage.last_block  # they may have had any of them
        blocks = self._coverage.after(self.position.searched, most)
        for begun, lacking in enumerate(self._coverage.lacking(finalists, blocks), 1):
            added = [Trial(each, blocks[begun - 1], limit) for each in compress(finalists, lacking)]
            if len(trials) >= runs or len(trials) + len(added) > affordable:
                break
            trials += added
            self.position = self.position._replace(final_blocks=max(begun, len(self._blocks)))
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
        coverage, blocks = self._coverage, self._shared(finalists, self._blocks)
        if not blocks or coverage.last_block >= coverage.limit:
            blocks = self._shared(finalists, list(range(1, coverage.last_block + 1)))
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

    def _shared(self, finalists: list[int], blocks: list[int]) -> list[int]:
        return np.array(blocks, int)[~self._coverage.lacking(finalists, blocks).any(axis=1)].tolist()
