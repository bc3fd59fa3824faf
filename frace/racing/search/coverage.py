"""Which blocks are worth using, and which of them each candidate has had."""

import math
from collections.abc import Sequence

import numpy as np

from frace.options import Options
from frace.racing.blocks import Blocks
from frace.racing.history import History
from frace.racing.records import Bools, Ints, Trial

COINCIDENCE = 1e-3  # equal repeats prove that seeds change nothing once they are this unlikely otherwise


class Coverage:
    """`seeds_matter` is None while the runs leave that open."""

    def __init__(self, options: Options, history: History, blocks: Blocks, seeds_matter: bool | None) -> None:
        self._history, self._blocks, self._instances = history, blocks, max(len(options.instances), 1)
        self._options, waiting = options, history.open()
        self._open = set(zip(waiting.candidate.tolist(), waiting.block.tolist(), strict=True))
        self.waiting: list[int] = list(dict.fromkeys(waiting.candidate.tolist()))
        self.last_block = int(history.trials.block.max(initial=0))
        had_trial = np.isin(survivors := np.fromiter(history.survivors, int), history.trials.candidate)
        self.never_run: list[int] = survivors[~had_trial].tolist()
        observed = history.observed
        self.rejected = set(observed.candidate[observed.having("rejected")].tolist())
        self.seeds_matter = False if options.deterministic else seeds_matter or self._seeds_matter()
        self.limit = min(options.block_limit, self._instances if self.seeds_matter is False else math.inf)

    def after(self, block: int, count: float) -> list[int]:
        """New blocks; once they have run out, the same ones again, for candidates that lack them."""
        return [int(turn % self.limit) + 1 for turn in range(block, block + int(min(count, self.limit)))]

    def lacking(self, candidates: Sequence[int], blocks: Sequence[int]) -> Bools:
        """Blocks × candidates: neither observed nor open."""
        lacking = self._history.rows(candidates, blocks) < 0
        for column in np.flatnonzero(np.isin(candidates, self.waiting)).tolist():
            lacking[[self.is_open(candidates[column], block) for block in blocks], column] = False
        return lacking

    def unfinished(self, candidates: Sequence[int], blocks: Sequence[int]) -> list[int]:
        """Those that lack any of the blocks."""
        return np.array(candidates, int)[self.lacking(candidates, blocks).any(axis=0)].tolist()

    def is_open(self, candidate: int, block: int) -> bool:
        return (candidate, block) in self._open

    def with_another_seed(self, candidate: int, pause: float) -> Trial | None:
        """A finished run again, where only other candidates have shown that the seed changes nothing.

        There is none until `pause` trials after the last run with another seed.
        """
        trials, observed, count = self._history.trials, self._history.observed, self._instances
        if self.seeds_matter is not False or self._options.deterministic:
            return None
        own = np.unique(trials.block[trials.candidate == candidate])
        finished = observed.trial[(observed.candidate == candidate) & observed.having("ok")]
        last = trials.number[trials.block > count].max(initial=0)
        if len(set(self.merged(own))) < len(own) or not len(finished) or len(trials.number) < last + pause:
            return None
        block, limit = trials.block[finished[0] - 1], float(trials.limit[finished[0] - 1])
        blocks = np.arange(1, int(min(2 * count, self._options.block_limit)) + 1)
        twins = blocks[(self.merged(blocks) == self.merged(np.array([block]))) & (blocks != block)]
        return Trial(candidate, int(twins[0]), limit) if len(twins) else None

    def merged(self, blocks: Ints) -> Ints:
        """Equal numbers for blocks that pose the same problem."""
        return self._instances_of(blocks) if self.seeds_matter is False else blocks

    def _instances_of(self, blocks: Ints) -> Ints:
        if self._instances == 1:
            return np.ones_like(blocks)
        distinct, places = np.unique(blocks, return_inverse=True)
        return np.array([self._blocks[block].instance_number for block in distinct.tolist()], int)[places]

    def _seeds_matter(self) -> bool | None:
        if self.last_block <= self._instances:
            return None
        observed = self._history.observed
        finished = observed.having("ok")
        costs, instances = observed.cost[finished], self._instances_of(observed.block[finished])
        cells = observed.candidate[finished] * (self._instances + 1) + instances
        order = np.argsort(cells, kind="stable")
        repeats = np.flatnonzero(np.diff(cells[order]) == 0)
        if (costs[order[repeats]] != costs[order[repeats + 1]]).any():
            return True
        # A cost that many candidates have, such as that of a success, repeats by chance.
        values, counts = np.unique(np.delete(costs, order[repeats + 1]), return_counts=True)
        chances = counts[np.searchsorted(values, costs[order[repeats]])] / counts.sum()
        return False if chances.prod() < COINCIDENCE else None
