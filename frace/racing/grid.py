"""The race of a whole grid: the survivors meet on one block after another, and a test follows each."""

from dataclasses import replace

import numpy as np

from frace.options import Options
from frace.racing.capping import CappedBlocks
from frace.racing.history import History
from frace.racing.judge import Judge
from frace.racing.records import Comparison, Step, Trial
from frace.space import Space

AHEAD = 2_048  # trials kept ready beyond the next block, for workers that would be idle


class GridRace:
    """With the objective rank, this is F-race."""

    def __init__(self, space: Space, options: Options):
        self._space, self._options, self._judge = space, options, Judge(options)
        caps = options.objective == "time" and options.capping and options.eliminate
        self._schedule = CappedBlocks(options, bool(space.start)) if caps else FullBlocks(options)

    def step(self, history: History) -> Step:
        step = Step(candidates=[] if history.candidates else self._space.grid())
        survivors = list(history.survivors) or list(range(1, len(step.candidates) + 1))
        if len(history.fresh.block):
            step.comparisons += self._judge.rejections(history)
            survivors = _without(survivors, step.comparisons)
            if self._options.eliminate and len(survivors) > 1:
                step.comparisons += map(self._sparing_default, self._schedule.compare(history, survivors))
                survivors = _without(survivors, step.comparisons)
        if survivors:
            self._schedule.plan(history, step, survivors, self._last_block(survivors))
        else:
            step.withdrawn = history.open().number.tolist()
        if not step.due:
            step.stop_reason = self._stop_reason(history, survivors)
        return step

    def _sparing_default(self, made: Comparison) -> Comparison:
        """A mean can hang on rare disasters that the first blocks lack, so the default gets all blocks."""
        options = self._options
        if options.objective != "rank" and self._space.start and len(made.blocks) < options.block_limit:
            return replace(made, eliminated=[each for each in made.eliminated if each != 1])
        return made

    def _last_block(self, survivors: list[int]) -> int:
        last = int(self._options.block_limit)
        # A lone candidate still gets its first runs, so that there are figures to show.
        return min(last, self._options.min_runs) if self._options.eliminate and len(survivors) == 1 else last

    def _stop_reason(self, history: History, survivors: list[int]) -> str:
        options = self._options
        if not survivors:
            return "the target rejected every candidate"
        if options.eliminate and len(survivors) == 1:
            return "one candidate was left" if len(history.candidates) > 1 else "there was only one candidate"
        if options.deterministic and history.observed.block.max() == max(len(options.instances), 1):
            return "every instance had been used, and repeating a deterministic run is no evidence"
        return f"the survivors had reached the limit of {options.run_limit} runs"


class FullBlocks:
    """The schedule in which every survivor runs on every block, with the full cutoff if there is one.

    Trials are in the order of their blocks, so taking them in order takes one block after another.
    """

    def __init__(self, options: Options):
        self._options, self._judge = options, Judge(options)

    def compare(self, history: History, survivors: list[int]) -> list[Comparison]:
        blocks = range(1, _blocks_done(history) + 1)
        return [self._judge.test(history, survivors, blocks)] if len(blocks) >= self._options.min_runs else []

    def plan(self, history: History, step: Step, survivors: list[int], last: int) -> None:
        """Nothing is due once block `last` is done."""
        done, waiting = _blocks_done(history), history.open()
        needed = np.isin(waiting.candidate, survivors) & (waiting.block <= last)
        step.withdrawn = waiting.number[~needed].tolist()
        if done >= last:
            return
        numbers, blocks = waiting.number[needed], waiting.block[needed]
        reach = min(last, done + 2 + AHEAD // len(survivors))
        added = range(int(blocks.max(initial=done)) + 1, reach + 1)
        step.trials = [Trial(each, block, self._options.cutoff) for block in added for each in survivors]

        def end_of(block: int) -> int:
            if block >= added.start:
                return history.trial_count + len(survivors) * len(range(added.start, min(block, reach) + 1))
            return int(numbers[blocks <= block][-1])

        step.due = end_of(done + 1)
        step.certain = end_of(max(done + 1, self._options.min_runs) if self._options.eliminate else last)


def _blocks_done(history: History) -> int:
    return int(history.observed.block[-1]) if history.taken else 0


def _without(survivors: list[int], comparisons: list[Comparison]) -> list[int]:
    leaving = {candidate for each in comparisons for candidate in each.eliminated}
    return [each for each in survivors if each not in leaving] if leaving else survivors
