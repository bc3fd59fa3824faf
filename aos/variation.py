"""Variation operators, as masks: the bits to flip, or the bits that two parents swap.

A mask does not depend on the parents, so each operator draws a batch ahead in one tight loop. Taking the
next mask is then the same code for every operator, and a random choice of operator costs no branch.
"""

import decimal
import functools
import math

import numpy as np

from aos.bits import Bits, bit_at, push_word, set_bit, with_bit
from aos.hints import out_of_line, pick, rarely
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
        self.width = full.blocks * full.block_width
        self.masks = [self.empty] * BATCH

    def take(self, count: int, random: Random) -> int:
        """The index of the next `count` masks. Always ask for the same power of two."""
        index = self.drawn & (BATCH - 1)
        if rarely(index == 0):
            self.refill(random)
        self.drawn += count
        return index

    def draw(self, random: Random) -> int:
        return self.masks[self.take(1, random)]

    def refill(self, random: Random) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        for index in range(BATCH):
            self.masks[index] = self.empty


@functools.lru_cache(maxsize=16)
def _hits(bits: int, rate: float) -> tuple[int, np.ndarray]:
    """How many random hits, repeats allowed, reach each of `bits` bits independently with chance `rate`.

    That is a Poisson count. Returns the smallest count that is kept and the distribution function from there
    on, over ten standard deviations each way (five if `rate` is above 0.9). It is the same on every machine.
    """
    mean = -bits * float(decimal.Context(prec=20).ln(decimal.Decimal(1 - rate)))
    span = 1 << (32 * math.isqrt(bits)).bit_length()
    least = max(0, int(mean) - span // 2)
    counts = np.arange(least + 1, least + span)
    below = np.cumprod(counts[counts <= mean][::-1] / mean)[::-1]
    totals = np.cumsum(np.concatenate([below, [1.0], np.cumprod(mean / counts[counts > mean])]))
    return least, totals / totals[-1]


class Mutation(Operator):
    """Flips exactly `count` distinct bits, or else each bit with probability `rate`."""

    def __init__(self, full: Bits, count: int = 0, rate: float = 0.0) -> None:
        super().__init__(full)
        self.length = full.bit_length()
        self.count = count
        self.places = [0] * BATCH
        self.least, self.distribution = _hits(BATCH * self.width, rate)

    @out_of_line
    def refill(self, random: Random) -> None:
        self.clear()
        if self.count:
            self.flip_exactly(random)
        else:
            self.flip_independently(random)

    def flip_exactly(self, random: Random) -> None:
        """Floyd's sampling: it needs no second tries, so the whole batch moves in step."""
        for last in range(self.length - self.count, self.length):
            random.fill_below(self.places, BATCH, last + 1)
            for index in range(BATCH):
                mask, place = self.masks[index], self.places[index]
                self.masks[index] = with_bit(mask, pick(bit_at(mask, place) == 1, last, place))

    def flip_independently(self, random: Random) -> None:
        """Draw the number of hits on the whole batch, and scatter them."""
        draw, found, step = random.uniform(), 0, len(self.distribution) >> 1
        while step:
            found += pick(self.distribution[found + step - 1] <= draw, step, 0)
            step >>= 1
        left = self.least + found
        while left:
            hits = pick(left < BATCH, left, BATCH)
            random.fill_below(self.places, hits, BATCH * self.width)
            for hit in range(hits):
                set_bit(self.masks, self.places[hit], self.full)
            left -= hits
        for index in range(BATCH):
            self.masks[index] &= self.full


class Crossover(Operator):
    """Swaps at `cuts` distinct places (with none, nothing), or each bit with probability 1/2.

    `heads` holds, for each place to cut, the bits that lie before it.
    """

    def __init__(self, full: Bits, heads: list[int], cuts: int) -> None:
        super().__init__(full)
        self.cuts = cuts
        self.places = [[0] * BATCH for _ in range(MOST_CUTS)]
        self.heads = heads

    @out_of_line
    def refill(self, random: Random) -> None:
        self.clear()
        if self.cuts == UNIFORM:
            for _ in range(self.width >> 6):
                for index in range(BATCH):
                    self.masks[index] = push_word(self.masks[index], random.word()) & self.full
        for cut in range(self.cuts):
            self.add_cut(cut, random)

    def add_cut(self, cut: int, random: Random) -> None:
        """Floyd's sampling again."""
        places, last = self.places[cut], len(self.heads) - self.cuts + cut
        random.fill_below(places, BATCH, last + 1)
        for earlier in range(cut):
            for index in range(BATCH):
                places[index] = pick(places[index] == self.places[earlier][index], last, places[index])
        for index in range(BATCH):
            self.masks[index] ^= self.heads[places[index]]
