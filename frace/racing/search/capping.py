"""Under the objective time: the limits of trials, and what a capped run is likely to have needed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from frace.options import Options
from frace.racing.history import History
from frace.racing.limits import rounded_up
from frace.racing.records import Bools, Floats, Ints, Trial
from frace.racing.search.coverage import Coverage
from frace.racing.search.plan import Plan

LIMITS_PER_RACE = 2_000  # a race that is short of time can afford this many runs that reach the first limit
FIRST_LIMITS_PER_RACE = 300
SLACK = 3  # a run that takes this many times as long as the leaders' slow ones is of no interest
RAISE, RAISED_SHARE = 6, 0.8  # the factor on a limit; and the most of a step that second attempts take


class _Survival(NamedTuple):
    """Kaplan and Meier's estimate, with the efforts in rising order."""

    order: Ints
    efforts: Floats
    unfinished: Floats  # the share of runs that need more than each effort


def _survival(efforts: Floats, capped: Bools) -> _Survival:
    order = np.lexsort((capped, efforts))
    finishing = ~capped[order] / np.arange(len(order), 0.0, -1)
    return _Survival(order, efforts[order], np.cumprod(1 - finishing, dtype=float))


def expected_efforts(options: Options, costs: Floats, capped: Bools, power: float) -> Floats:
    """Efforts to the given power. A capped run counts as the mean of those that outlasted its limit."""
    finite = np.isfinite(costs)
    worst = options.penalty * (options.cutoff or float(costs[finite].max(initial=0)) or 1)
    costs = np.where(finite, costs, worst).clip(0)
    if not capped.any():
        return costs**power
    order, efforts, unfinished = _survival(costs, capped)
    weighted = -np.diff(unfinished, prepend=1) * efforts**power
    beyond_all = unfinished[-1] * min(worst, RAISE * efforts[-1]) ** power
    later = np.cumsum(weighted[::-1])[::-1] + beyond_all
    values = np.empty(len(costs))
    values[order] = np.where(capped[order], later / np.maximum(unfinished, 1e-12), efforts**power)
    return values


class Capping:
    """Under any other objective, and without capping, every limit is the cutoff, which may be infinite."""

    def __init__(self, options: Options, history: History, plan: Plan, leaders: Sequence[int]) -> None:
        self._options, self._history, self._plan = options, history, plan
        self.cutoff = options.cutoff or math.inf
        unbounded = bool(options.time_budget and not options.cutoff)  # only limits can keep this budget
        self._caps = options.objective == "time" and (options.capping or unbounded)
        self.short = self.ample = self.cutoff
        if self._caps:
            self.short, self.ample = map(self._allowed, self._limits(leaders))

    def _limits(self, leaders: Sequence[int]) -> tuple[float, float]:
        """The limit of a first attempt, and one that the leaders hardly ever reach."""
        history, options = self._history, self._options
        observed, rows = history.observed, history.standing_rows()
        effort = options.time_budget or math.inf
        if options.wall_time:
            rate = history.spent / history.clock if history.spent and history.clock else 1
            effort = min(effort, options.wall_time * rate)
        if not len(rows):
            return effort / min(FIRST_LIMITS_PER_RACE, options.budget or math.inf), math.inf
        rows = rows[np.isin(observed.candidate[rows], leaders) & (observed.spent[rows] > 0)]
        rows = rows[np.isfinite(observed.spent[rows])]
        finished = observed.having("ok")[rows]
        if finished.sum() < 3:
            longest = SLACK * float(observed.spent.max()) or math.inf
            return min(longest, effort / 30), longest
        _, efforts, unfinished = _survival(observed.spent[rows], ~finished)
        mean_efforts = np.cumsum(np.diff(efforts, prepend=0) * np.append(1, unfinished[:-1]))
        # The limit at which effort buys most finished runs: short where a few runs take very long.
        efficient = 1.5 * efforts[((1 - unfinished) ** 1.5 / mean_efforts).round(12).argmax()]
        affordable = effort / min(LIMITS_PER_RACE, (options.budget or math.inf) / 3)
        ample = SLACK * float(efforts[np.count_nonzero(unfinished[:-1] > 0.05)])
        return min(max(efficient, affordable), ample, effort / 30), ample

    def capped(self, candidates: Sequence[int], coverage: Coverage) -> list[Trial]:
        """Their capped runs that stand and are not being made again, each with the limit that it had."""
        observed, rows = self._history.observed, self._history.standing_rows()
        rows = rows[observed.having("capped")[rows] & np.isin(observed.candidate[rows], candidates)]
        columns = (column[rows].tolist() for column in (observed.candidate, observed.block, observed.cost))
        return [each for each in map(Trial, *columns) if not coverage.is_open(each.candidate, each.block)]

    def raised(self, leaders: Sequence[int], coverage: Coverage) -> list[Trial]:
        """Second attempts for the leaders, with a growing share of a step, on blocks that anyone finished."""
        if not self._caps or not leaders:
            return []
        observed, plan = self._history.observed, self._plan
        solved = set(observed.block[observed.having("ok")].tolist())
        share = RAISED_SHARE * plan.progress
        allowance = share * plan.runs * float(observed.spent[-max(4 * plan.runs, 30) :].mean())
        wanted = [each for each in self.capped(leaders, coverage) if each.block in solved]
        trials: list[Trial] = []
        effort = 0.0
        for candidate, block, bound in sorted(wanted, key=lambda each: (each.limit, each.block)):
            assert bound is not None
            limit = self._allowed(max(RAISE * bound, self.short))
            effort += limit / 2
            if len(trials) + 1 > share * plan.runs or effort > min(allowance, plan.effort_left / 4):
                break
            trials.append(Trial(candidate, block, limit))
        return trials

    def final(self, runs: int) -> float:
        """The cutoff, unless the time budget has no room for so many trials with it, and they need less."""
        return max(self.affordable(runs), self.ample)

    def affordable(self, runs: int) -> float:
        """The highest limit that so many trials can have, and no less than that of a first attempt."""
        if not self._caps:
            return self.cutoff
        return max(self._allowed(0.98 * self._plan.effort_left / runs), self.short)

    def _allowed(self, limit: float) -> float:
        return min(rounded_up(limit, self._options.cutoff_digits) if limit < math.inf else limit, self.cutoff)
