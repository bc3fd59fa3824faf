"""Variation operators, as masks: the bits to flip, or the bits that two parents swap.

A mask does not depend on the parents, so each operator draws a batch ahead in one tight loop. Taking the
next mask is then the same code for every operator, and a random choice of operator costs no branch.
"""

import functools
import math

import numpy as np

from aos.bits import Bits, count_ones, multiply_wide, push_word, rarely, set_bit, with_bit
from aos.randomness import Random

BATCH = 256
# The `cuts` of a crossover that decides each bit by itself.
UNIFORM = -1
MOST_CUTS = 4


class Operator:
    def __init__(self, full: Bits) -> None:
        self.drawn = 0
        self.full = full
        self.empty = full.like(0)
        self.masks = [self.empty] * BATCH

    def draw(self, random: Random) -> int:
        index = self.drawn & (BATCH - 1)
        if rarely(index == 0):
            self.refill(random)
        self.drawn += 1
        return self.masks[index]

    def refill(self, random: Random) -> None:
        raise NotImplementedError


@functools.lru_cache(maxsize=16)
def _binomial(trials: int, rate: float) -> tuple[int, np.ndarray]:
    """The smallest count that is kept, and the distribution function from there on.

    Only arithmetic is used, which gives the same bits on every machine.
    """
    span = 1 << (10 * math.isqrt(trials)).bit_length()  # At least ten standard deviations each way.
    mode = int(trials * rate)
    least = max(0, mode - span // 2)
    counts = np.arange(least, least + span - 1)
    ratios = np.maximum(trials - counts, 0) / (counts + 1) * rate / (1 - rate)
    below = np.cumprod(1 / ratios[: mode - least][::-1])[::-1]
    totals = np.cumsum(np.concatenate([below, [1.0], np.cumprod(ratios[mode - least :])]))
    return least, totals / totals[-1]


class Mutation(Operator):
    """Flips exactly `count` distinct bits, or else each bit with probability `rate`."""

    def __init__(self, full: Bits, count: int = 0, rate: float = 0.0) -> None:
        super().__init__(full)
        self.length = full.bit_length()
        self.count = count
        self.least, self.distribution = _binomial(BATCH * self.length, rate)

    def refill(self, random: Random) -> None:
        if self.count:
            self.flip_exactly(random)
        else:
            self.flip_independently(random)

    def flip_exactly(self, random: Random) -> None:
        index = 0
        while index < BATCH:
            mask = self.empty
            for _ in range(self.count):
                mask = with_bit(mask, random.below(self.length))
            self.masks[index] = mask
            index += count_ones(mask) == self.count

    def flip_independently(self, random: Random) -> None:
        """Draw how many bits the whole batch flips, and scatter that many."""
        draw, found, step = random.uniform(), 0, len(self.distribution) >> 1
        while step:
            found += step * (self.distribution[found + step - 1] <= draw)
            step >>= 1
        for index in range(BATCH):
            self.masks[index] = self.empty
        left = self.least + found
        while left:
            word = random.word()
            left -= set_bit(self.masks, word & (BATCH - 1), multiply_wide(word, self.length)[0])


class Crossover(Operator):
    """Swaps at `cuts` distinct places (with none, nothing), or each bit with probability 1/2.

    `heads` holds, for each place to cut, the bits that lie before it.
    """

    def __init__(self, full: Bits, heads: list[int], cuts: int) -> None:
        super().__init__(full)
        self.cuts = cuts
        self.words = full.blocks * full.block_width // 64
        self.places = [0] * MOST_CUTS
        self.heads = heads

    def refill(self, random: Random) -> None:
        if self.cuts == UNIFORM:
            self.toss(random)
        elif self.cuts:
            self.cut(random)

    def toss(self, random: Random) -> None:
        for index in range(BATCH):
            mask = self.empty
            for _ in range(self.words):
                mask = push_word(mask, random.word())
            self.masks[index] = mask & self.full

    def cut(self, random: Random) -> None:
        index = 0
        while index < BATCH:
            mask, word, distinct = self.empty, random.word(), True
            for i in range(MOST_CUTS):
                if i < self.cuts:
                    self.places[i], word = multiply_wide(word, len(self.heads))
                    mask ^= self.heads[self.places[i]]
                    for j in range(i):
                        distinct &= self.places[j] != self.places[i]
            self.masks[index] = mask
            index += distinct
