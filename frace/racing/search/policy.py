"""One step of the search: learn from the runs so far, screen the candidates, and ask for more runs."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from itertools import islice

import numpy as np
from threadpoolctl import ThreadpoolController

from frace.errors import InputError
from frace.options import Options
from frace.racing.blocks import Blocks
from frace.racing.history import History
from frace.racing.judge import Judge
from frace.racing.records import Comparison, Lesson, Step, Trial
from frace.racing.search.beliefs import Beliefs
from frace.racing.search.capping import Capping
from frace.racing.search.coverage import Coverage
from frace.racing.search.draws import Draws
from frace.racing.search.features import Layout
from frace.racing.search.final import FINALISTS, Final, Position
from frace.racing.search.hints import Hints
from frace.racing.search.plan import Plan, check_budgets, default_width
from frace.racing.search.proposals import Proposals
from frace.racing.search.roster import Roster
from frace.space import Space

FIRST_SHARE = 0.1  # of the budget, for candidates that no model chose
BATCH, BATCH_PER_PARAMETER, LARGEST_BATCH = 12, 1.5, 48  # the candidates of a step that has several blocks
CONTENDERS = 4  # the leaders that set the limits, and may have theirs raised
MOST_LESSONS = 300
SEED_CHECKS = 4  # at most, before the search's end

_libraries = cache(ThreadpoolController)


def _one_thread() -> AbstractContextManager:
    """Sums must not depend on the number of cores, and the workers need those."""
    return _libraries().limit(limits=1, user_api="blas")


class Search:
    """A step depends on the history alone. What is kept here only saves time."""

    def __init__(self, space: Space, options: Options, lessons: Sequence[Sequence[Lesson]] = ()) -> None:
        check_budgets(space, options)
        self.space, self.options, self.size, self.layout = space, options, space.size(), Layout(space)
        self.width = options.width or default_width(space, options, 1)
        self.blocks = Blocks(options.seed, options.instances, shuffle=options.shuffle)
        with _one_thread():
            self.hints = Hints(space, self.layout, lessons)
        self._roster = Roster(space, History())

    def step(self, history: History) -> Step:
        with _one_thread():
            return _Turn(self, self.roster(history)).step()

    def roster(self, history: History) -> Roster:
        if self._roster.history is not history:
            self._roster = Roster(self.space, history)
        self._roster.begin_step()
        return self._roster


def lessons(space: Space, options: Options, history: History) -> list[Lesson]:
    """What a later race may learn from this one: the best candidates, and a sample of the others."""
    search = Search(space, options)
    with _one_thread():
        beliefs = _Turn(search, search.roster(history)).beliefs
        if beliefs is None:
            return []
        ranking, runs = list(beliefs.estimates), np.bincount(history.observed.candidate)
    best, rest = ranking[: MOST_LESSONS // 3], ranking[MOST_LESSONS // 3 :]
    kept = best + rest[:: len(rest) // (MOST_LESSONS - len(best)) + 1]
    return [Lesson(history.candidates[each - 1], beliefs.estimates[each], int(runs[each])) for each in kept]


class _Turn:
    """The making of one step."""

    def __init__(self, search: Search, roster: Roster) -> None:
        self._search, self._roster = search, roster
        self._options, self._history = options, history = search.options, roster.history
        memo = history.last.memo
        self._coverage = coverage = Coverage(options, history, search.blocks, memo.get("seeds_matter"))
        self._plan = Plan(options, history, search.width, coverage.limit)
        self._position = Position(*memo.get("position", [coverage.last_block]))
        self.beliefs = None
        if len(history.observed.trial):
            hints, variances = search.hints.guesses, memo.get("variances")
            self.beliefs = Beliefs(
                options, roster, coverage, search.layout, hints, variances, self._plan.total
            )
        self._estimates = self.beliefs.estimates if self.beliefs else {}
        self._default = [1] if search.space.start and 1 in self._estimates else []
        self._capping = Capping(options, history, self._plan, self._best(CONTENDERS))

    def step(self) -> Step:
        history, coverage = self._history, self._coverage
        step = Step(comparisons=Judge(self._options).rejections(history))
        leaders, trials = [*self._best(FINALISTS), *self._default], self._search_trials()
        trials += self._seed_check(trials)
        if not trials and self.beliefs and self._estimates:
            final = Final(self._options, history, coverage, self.beliefs, self._plan, self._position)
            leaders = final.finalists(self._default)
            trials, self._position = final.trials(leaders, self._capping), final.position
            if not trials and not coverage.waiting:
                return self._last(step, final, leaders)
        step.candidates = list(self._roster.added)
        step.trials = [Trial(*each[:2]) if each.limit == math.inf else each for each in trials]
        if trials or coverage.waiting:
            self._screen(step, [*leaders, *coverage.waiting, *(each.candidate for each in trials)])
            count = history.trial_count + len(trials)
            step.due = max(count - self._plan.ahead, history.taken + 1) if trials else count
        else:
            self._screen(step, [each for each in history.survivors if each not in coverage.rejected][:1])
            step.stop_reason = self._stop_reason()
        return self._with_memo(step)

    def _last(self, step: Step, final: Final, finalists: list[int]) -> Step:
        self._screen(step, finalists)
        if made := final.test(finalists, Judge(self._options)):
            step.comparisons.append(made)
        step.leaders, step.stop_reason = final.standings(finalists, made, self._default), self._stop_reason()
        return self._with_memo(step)

    def _with_memo(self, step: Step) -> Step:
        step.memo = {"position": list(self._position), "seeds_matter": self._coverage.seeds_matter}
        if self.beliefs:
            step.memo["variances"] = self.beliefs.model.variances.tolist()
        return step

    def _best(self, count: int) -> list[int]:
        return list(islice(self._estimates, count))

    def _search_trials(self) -> list[Trial]:
        """Some candidates on some blocks, unless it is time for the final."""
        plan, coverage, limit = self._plan, self._coverage, self._capping.short
        starting = 0 if self._history.trial_count else len(self._search.space.start) or 1
        runs = max(min(plan.runs, plan.left - self._reserve()), starting)
        if runs < 1 or (self.beliefs and self._search.size - len(coverage.rejected) < 2):
            return []
        trials = self._capping.raised(self._best(CONTENDERS), coverage)[: runs // 2]
        runs -= len(trials)
        if plan.effort_left < math.inf:
            runs = min(runs, int((plan.effort_left - sum(each.limit or 0 for each in trials)) / limit))
        if runs < 1:
            return trials
        count, width = self._shape(runs, starting)
        # An earlier final's blocks are passed over, while there are new ones.
        blocks = coverage.after(
            coverage.last_block if coverage.last_block < coverage.limit else self._position.searched, width
        )
        if chosen := self._choose(count, blocks):
            self._position = Position(blocks[-1])
        rows, columns = np.nonzero(coverage.lacking(chosen, blocks))
        cells = np.array(chosen, int)[columns].tolist(), np.array(blocks)[rows].tolist()
        return trials + list(map(Trial, *cells, [limit if limit < math.inf else None] * len(rows)))

    def _seed_check(self, trials: list[Trial]) -> list[Trial]:
        """Some candidates may ignore the seed and others not. Then a leader may just have been lucky."""
        plan, pause = self._plan, self._plan.total / SEED_CHECKS if trials else 0
        check = self._coverage.with_another_seed(self._best(1)[0], pause) if self._estimates else None
        if not check or len(trials) >= plan.left or any(each[:2] == check[:2] for each in trials):
            return []
        return [check] if sum(each.limit or 0 for each in [*trials, check]) <= plan.effort_left else []

    def _reserve(self) -> int:
        """Less than the plan's where the leaders lack only a few of the blocks that exist."""
        limit, reserve = self._coverage.limit, self._plan.reserve
        if not self._estimates:
            return reserve if self._coverage.waiting else 0
        if limit > reserve:
            return reserve
        lacking = self._coverage.lacking([*self._best(FINALISTS), *self._default], range(1, int(limit) + 1))
        return min(reserve, int(lacking.sum()))

    def _shape(self, runs: int, starting: int) -> tuple[int, int]:
        """A step's numbers of candidates and blocks."""
        search = self._search
        wanted = min(BATCH + BATCH_PER_PARAMETER * len(search.space.parameters), LARGEST_BATCH)
        wanted = min(3 * wanted, search.size) if self._is_early() else min(wanted, max(search.size // 2, 2))
        width = int(min(max(round(runs / max(wanted, starting, 1)), 1), self._coverage.limit))
        if search.size == 1:
            width = min(width, self._options.min_runs)
        return int(min(runs // width, search.size)), width

    def _is_early(self) -> bool:
        untried = len(self._history.candidates) < self._search.size
        return not self._estimates or (untried and self._plan.progress < FIRST_SHARE)

    def _choose(self, count: int, blocks: list[int]) -> list[int]:
        search, coverage = self._search, self._coverage
        draws = Draws(self._options.seed, self._history.trial_count)
        proposals = Proposals(self._roster, coverage, search.layout, draws, search.size)
        untried = coverage.never_run[:count]  # entered by another search
        count -= len(untried)
        if self._is_early():
            # The best so far link the steps' scores, and show whether seeds matter.
            again = coverage.unfinished(self._best(min(3, count // 4)), blocks)
            if new := proposals.first(count - len(again), search.hints.points):
                return untried + again + new
        if self.beliefs and count:
            return list(
                dict.fromkeys(untried + proposals.promising(self.beliefs, count, blocks, search.hints.points))
            )
        if not self._history.candidates:
            raise InputError(
                "No allowed candidate was found. Forbid fewer combinations, or give one to start with."
            )
        return untried

    def _screen(self, step: Step, staying: list[int]) -> None:
        """Make those the survivors, of the candidates that there were. One that had left comes back."""
        history, estimates, rejected = self._history, self._estimates, self._coverage.rejected
        kept = {each: None for each in staying if each <= len(history.candidates) and each not in rejected}
        judged = [*kept, *(each for each in history.survivors if each not in kept and each not in rejected)]
        unknown = max(estimates.values(), default=0.0)
        judged.sort(key=lambda each: estimates.get(each, unknown))
        step.leaders = [each for each in judged if each in kept]
        if leaving := [each for each in judged if each not in kept]:
            blocks = range(1, max(self._coverage.last_block, 1) + 1)
            scores = [estimates.get(each, unknown) for each in judged]
            step.comparisons.append(Comparison("screening", blocks, judged[0], judged, scores, leaving))

    def _stop_reason(self) -> str:
        coverage, plan, count = self._coverage, self._plan, len(self._history.candidates)
        if count and count == len(coverage.rejected):
            return "the target rejected every candidate"
        if (
            plan.left < max(FINALISTS, 0.02 * plan.total)
            or plan.effort_left < FINALISTS * self._capping.ample < math.inf
        ):
            return f"{plan.scarcest} was spent"
        if count - len(coverage.rejected) == 1:
            return "there was only one candidate" + " that the target accepted" * bool(coverage.rejected)
        if coverage.seeds_matter is False and coverage.limit < self._options.block_limit:
            return "the seed changed no cost, and the best candidates had run on every instance"
        if coverage.limit == math.inf:
            return f"{plan.scarcest} had no room for another block"
        return f"the best candidates had run on every block, and the limit is {coverage.limit:,}"
