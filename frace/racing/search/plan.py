"""What the budgets leave, counted in runs, and how it is split into steps."""

import math
from typing import NamedTuple

import numpy as np

from frace.errors import InputError
from frace.options import Options
from frace.racing.history import History
from frace.space import Space

LEAST_BUDGET = 4
STEPS = 32
SMALLEST_STEP, LARGEST_STEP = 6, 20_000
SMALLEST_EXACT_STEP = 4  # with only one block, a step needs no candidates that link it to the others
FINAL_SHARE, LARGEST_FINAL = 0.1, 0.2  # of the budget; the larger share where a test needs it
WIDTH_WITHOUT_BUDGET = 16
FEW_SLOTS, WIDTH_PER_SLOT = 4, 3.5
MOST_AHEAD = 0.25  # the share of a race's runs that may be open when a step is taken
MOST_RUNS = 10**7  # that a time budget buys
LAST_MOMENT = 0.02  # the share of a wall time in which nothing more is begun


def check_budgets(space: Space, options: Options) -> None:
    least = max(LEAST_BUDGET, len(space.start))
    if options.budget is not None and options.budget < least:
        raise InputError(
            f"A budget of {options.budget} is too small. This space needs at least {least} runs."
        )
    shortest = 0.0 if options.cutoff_digits is None else 10.0**-options.cutoff_digits
    if options.cutoff and not options.capping:
        shortest = options.cutoff
    if options.objective == "time" and options.time_budget and options.time_budget <= shortest:
        raise InputError(
            f"A time budget of {options.time_budget:g} is too small: one run may take {shortest:g}."
        )


def default_width(space: Space, options: Options, slots: int) -> int:
    """One step's trials, and beyond a few slots enough more to keep them busy behind a slow run."""
    return _narrowest(options) + (int(WIDTH_PER_SLOT * slots) if slots > FEW_SLOTS else 0)


def _narrowest(options: Options) -> int:
    return _step_runs(options.budget) if options.budget else WIDTH_WITHOUT_BUDGET


def _step_runs(total: float, least: int = SMALLEST_STEP) -> int:
    return int(min(max(total / STEPS, least), LARGEST_STEP))


class _Allowance(NamedTuple):
    left: float  # runs that may still be begun
    total: float  # runs that all of it would buy at the present pace
    name: str


class Plan:
    """A budget in time becomes one in runs at the pace of the latest ones, so it is revised at each step."""

    def __init__(self, options: Options, history: History, width: int, block_limit: float) -> None:
        self._options, self._history, self._open = options, history, history.open()
        allowances = [each for each in (self._runs(), self._effort(), self._clock()) if each]
        left, self.total, self.scarcest = min(allowances)
        self.left = max(int(left), 0)
        step = _step_runs(self.total, SMALLEST_EXACT_STEP if block_limit == 1 else SMALLEST_STEP)
        self.ahead = int(
            min(max(width - max(step, _narrowest(options)), 0), MOST_AHEAD * self.total)
        )  # trials that a step leaves open
        # Early steps are small, since they find out the pace and whether seeds matter.
        step = min(step, max(history.committed, 2 * SMALLEST_STEP))
        self.runs = min(max(step + self.ahead - len(self._open.number), 2), self.left)
        if self.left > self.runs / 2 and min(allowances) != self._runs():
            self.runs = min(self.runs, max(self.left // 2, min(self.left, SMALLEST_STEP)))
        self.effort_left = math.inf  # what the limits of new trials may add up to
        if options.objective == "time" and options.time_budget:
            promised = history.spent + float(self._open.limit.sum())
            self.effort_left = max(options.time_budget * (1 - 1e-9) - promised, 0.0)

    @property
    def progress(self) -> float:
        return 1 - self.left / self.total

    @property
    def reserve(self) -> int:
        """The runs kept for the final."""
        return int(
            max(FINAL_SHARE * self.total, min(2 * self._options.min_runs, LARGEST_FINAL * self.total), 2)
        )

    def _runs(self) -> _Allowance | None:
        budget = self._options.budget
        if budget is None:
            return None
        return _Allowance(budget - self._history.committed, budget, f"the budget of {budget:,} runs")

    def _effort(self) -> _Allowance | None:
        budget, spent = self._options.time_budget, self._history.observed.spent
        if budget is None:
            return None
        # Runs that cost nothing count as the cheapest that cost something, so that every race ends.
        charged = np.maximum(spent, max(spent[spent > 0].min(initial=budget / 1000), budget / MOST_RUNS))
        name = f"the time budget of {budget:,g}"
        return self._at_pace(budget, float(charged.sum()), _recent_mean(charged), name)

    def _clock(self) -> _Allowance | None:
        wall_time, clock = self._options.wall_time, self._history.clock
        if wall_time is None:
            return None
        seconds = self._history.observed.seconds + 1e-6
        pace = clock * _recent_mean(seconds) / seconds.sum() if len(seconds) else 0.0
        name = f"the wall time of {wall_time:,g} s"
        return self._at_pace(wall_time * (1 - LAST_MOMENT), clock, pace, name)

    def _at_pace(self, budget: float, used: float, pace: float, name: str) -> _Allowance:
        pace = pace or budget / (STEPS * 2 * SMALLEST_STEP)
        return _Allowance((budget - used) / pace - len(self._open.number), budget / pace, name)


def _recent_mean(values: np.ndarray) -> float:
    return float(values[-max(len(values) // 8, 30) :].mean()) if len(values) else 0.0
