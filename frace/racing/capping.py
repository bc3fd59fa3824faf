"""The schedule of a grid race for time, in which a candidate has to earn a long limit.

A few survivors, the pilots, try each block first, and the others get a small multiple of what those needed.
Only a leader's capped runs are made again. A block that no pilot finishes tells little and costs the most,
so the others leave it for the end, when those that still survive make up all that they lack.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from frace.options import Options
from frace.racing.history import History
from frace.racing.judge import Judge
from frace.racing.limits import rounded_up
from frace.racing.records import Bools, Comparison, Floats, Ints, Step, Trial
from frace.racing.statistics import differences, means

PILOTS = LEADERS = 5
SLACK = 2  # a first limit, as a multiple of the effort that is expected
GROWTH = 4  # of a limit that is raised
FIRST_SHARE = 1 / 256  # of the cutoff, while no effort is known
ENDLESS = 1e15  # a limit that is as good as none
PATIENCE = 8  # on n blocks, it takes 1 + PATIENCE / n times the leader's effort to be outrun
FORGIVEN = 2  # a candidate's worst runs, which do not count towards that
BLOCKS_AHEAD, TRIALS_AHEAD = 4, 32  # under way, so that workers do not wait for the pilots


@dataclass(frozen=True)
class Progress:
    """Blocks × survivors, the best survivor first. Row 0 is block 1."""

    survivors: Ints
    cost: Floats  # NaN where there is no observation
    capped: Bools
    open: Bools
    expected: Floats  # for each block, the mean effort of the first runs to finish it, or NaN
    hopeless: Bools  # for each block: its pilots have failed with the full cutoff

    @classmethod
    def of(cls, history: History, survivors: list[int]) -> Self:
        """It reaches far enough past the blocks that have trials to plan the next ones."""
        waiting, observed = history.open(), history.observed
        size = int(history.trials.block.max(initial=0)) + BLOCKS_AHEAD + TRIALS_AHEAD
        rows = history.rows(survivors, range(1, size + 1))
        cost = np.append(observed.cost, np.nan)[rows]
        order = np.argsort(means(cost[(rows >= 0).all(axis=1)]), kind="stable")
        ranked, finished, capped = (
            np.array(survivors)[order],
            observed.having("ok"),
            observed.having("capped"),
        )
        is_open = np.zeros((size, max(len(history.candidates), *survivors, 0) + 1), bool)
        is_open[waiting.block - 1, waiting.candidate] = True
        expected = _first_means(observed.block[finished] - 1, observed.cost[finished], size)
        failures = np.bincount(observed.block[~finished & ~capped] - 1, minlength=size)
        hopeless = np.isnan(expected) & (failures >= min(PILOTS, len(survivors)))
        bounds = np.append(capped, False)[rows]
        return cls(ranked, cost[:, order], bounds[:, order], is_open[:, ranked], expected, hopeless)

    @property
    def missing(self) -> Bools:
        return np.isnan(self.cost)

    @property
    def complete(self) -> Bools:
        return np.asarray(~self.missing.any(axis=1))


def _first_means(groups: Ints, values: Floats, size: int) -> Floats:
    order = np.argsort(groups, kind="stable")
    first = order[np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < PILOTS]
    with np.errstate(invalid="ignore"):
        return np.bincount(groups[first], values[first], size) / np.bincount(groups[first], minlength=size)


class CappedBlocks:
    def __init__(self, options: Options, has_default: bool) -> None:
        self._options, self._has_default, self._judge = options, has_default, Judge(options)

    def compare(self, history: History, survivors: list[int]) -> list[Comparison]:
        progress = Progress.of(history, survivors)
        blocks = (np.flatnonzero(progress.complete) + 1).tolist()
        if not np.isin(history.fresh.block, blocks).any():
            return []
        made = self._outrun(history, progress, blocks)
        leaving = set(made[0].eliminated if made else ())
        rest = [each for each in survivors if each not in leaving]
        if len(blocks) >= self._options.min_runs and len(rest) > 1:
            made.append(self._judge.test(history, rest, blocks))
        return made

    def _outrun(self, history: History, progress: Progress, blocks: list[int]) -> list[Comparison]:
        costs, count = progress.cost[progress.complete], len(blocks)
        exact = np.flatnonzero(~progress.capped[progress.complete].any(axis=0))
        if not len(exact):
            return []
        # With no block to come, forgiving could cost a run without end, or leave no run to compare.
        strict = count >= self._options.block_limit and (not self._options.cutoff or count <= FORGIVEN)
        factor = 2.0 if strict else 1 + PATIENCE / count
        with np.errstate(over="ignore", invalid="ignore"):
            excess = np.sort(differences(costs, factor * costs[:, exact[:1]]), axis=0)
            behind = (excess if strict else excess[:-FORGIVEN]).sum(axis=0) > 0
        if self._has_default:  # it leaves by a test on all blocks, or not at all
            behind &= progress.survivors != 1
        if not behind.any():
            return []
        named = [int(progress.survivors[exact[0]]), *progress.survivors[behind].tolist()]
        return [self._judge.outrun(history, named, blocks, factor)]

    def plan(self, history: History, step: Step, survivors: list[int], last: int) -> None:
        progress, waiting = Progress.of(history, survivors), history.open()
        last = max(last, int(np.flatnonzero(~progress.missing.all(axis=1)).max(initial=-1)) + 1)
        needed = np.isin(waiting.candidate, survivors) & (waiting.block <= last)
        step.withdrawn = waiting.number[~needed].tolist()
        rows, columns = np.nonzero(self._wanted(progress, last))
        limits = self._limits(progress)[rows, columns].tolist()
        candidates, blocks = progress.survivors[columns].tolist(), (rows + 1).tolist()
        step.trials = list(map(Trial, candidates, blocks, map(self._given, limits)))
        queue = np.append(waiting.number[needed], history.trial_count + 1 + np.arange(len(rows)))
        if len(queue):  # at least half stay open, to keep the workers busy until the next step
            step.due = step.certain = int(queue[min(len(survivors), (len(queue) + 1) // 2) - 1])

    def _given(self, limit: float) -> float | None:
        options = self._options
        if limit >= ENDLESS:
            return options.cutoff
        return min(rounded_up(limit, options.cutoff_digits), options.cutoff or ENDLESS)

    def _wanted(self, progress: Progress, last: int) -> Bools:
        settled = int((progress.complete | progress.hopeless)[:last].sum())
        if settled == last:
            return ((progress.missing | progress.capped) & ~progress.open)[:last]
        places, known = np.arange(len(progress.survivors)), ~np.isnan(progress.expected)
        # Pilots come from all over the standings: leaders would put off the blocks that favour another kind.
        pilots = np.isin(places, np.arange(PILOTS) * max(1, len(places) // PILOTS))
        unexplored = ~known & ~progress.hopeless & ~progress.open.any(axis=1)
        wanted = unexplored[:, None] & (progress.missing & pilots | progress.capped)
        wanted |= known[:, None] & progress.missing
        wanted |= progress.complete[:, None] & progress.capped & (places < LEADERS)
        reach = settled + BLOCKS_AHEAD + min(settled, TRIALS_AHEAD // len(progress.survivors))
        return (wanted & ~progress.open)[: min(last, reach)]

    def _limits(self, progress: Progress) -> Floats:
        """+inf stands for the cutoff. That is given where a shorter limit would save less than it risks."""
        cutoff, usual = self._options.cutoff, self._usual(progress)
        expected = np.where(progress.hopeless, np.inf, np.nan_to_num(progress.expected, nan=2 * usual))
        with np.errstate(over="ignore"):
            first = SLACK * np.maximum(expected, usual)[:, None]
        limits = np.maximum(first, GROWTH * np.where(progress.capped, progress.cost, 0))
        efforts = progress.cost[np.isfinite(progress.cost)]
        if not (efforts % 1).any() and not (cutoff or 0) % 1:  # a target that counts may take no fraction
            limits = np.ceil(limits)
        # The default and a lone survivor must finish every run in the end.
        staying = (progress.survivors == 1) & self._has_default | (len(progress.survivors) == 1)
        return np.where(staying | (limits > (cutoff or ENDLESS) / GROWTH), np.inf, limits)

    def _usual(self, progress: Progress) -> float:
        """The leader's mean. A bound below that could not show another to be worse."""
        usual = float(means(progress.cost[~progress.missing[:, 0], :1])[0])
        if 0 < usual < np.inf:
            return usual
        return (self._options.cutoff * FIRST_SHARE if self._options.cutoff else 1) / (2 * SLACK)
