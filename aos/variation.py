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

BATCH = 128
HITS = 64
# The `cuts` of a crossover that decides each bit by itself.
UNIFORM = -1
MOST_CUTS = 4


class Operator:
    """Masks wait in a ring of two batches. Call `stock` before each generation, which may take a batch."""

    def __init__(self, full: Bits) -> None:
        self.drawn = self.stocked = 0
        self.full = full
        self.empty = full.like(0)
        self.width = full.blocks * full.block_width
        self.ring = [self.empty] * (2 * BATCH + 1)  # One spare, to look past the last.
        self.masks = [self.empty] * BATCH

    def stock(self, random: Random) -> None:
        if rarely(self.stocked - self.drawn < BATCH):
            self.restock(random)

    @out_of_line
    def restock(self, random: Random) -> None:
        self.fill(random)
        start = self.stocked & BATCH
        for index in range(BATCH):
            self.ring[start + index] = self.masks[index] & self.full
            self.masks[index] = self.empty
        self.stocked += BATCH

    def take(self, count: int) -> int:
        """The index in the ring of the next `count` masks. Always ask for the same number."""
        index = self.drawn & (2 * BATCH - 1)
        self.drawn += count
        return index

    def draw(self) -> int:
        return self.ring[self.take(1)]

    def fill(self, random: Random) -> None:
        """Draw a batch into `masks`, which are empty."""
        raise NotImplementedError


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
        self.hits = [0] * HITS
        self.least, self.distribution = _hits(BATCH * self.width, rate)

    def fill(self, random: Random) -> None:
        if self.count:
            self.flip_exactly(random)
        else:
            self.flip_independently(random)

    def flip_exactly(self, random: Random) -> None:
        """Floyd's sampling: it needs no second tries, so the whole batch moves in step."""
        for last in range(self.length - self.count, self.length):
            random.fill_below(self.places, last + 1)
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
        while left > 0:
            random.fill_below(self.hits, BATCH * self.width)
            for hit in range(min(left, HITS)):
                set_bit(self.masks, self.hits[hit], self.full)
            left -= HITS


class Crossover(Operator):
    """Swaps at `cuts` distinct places (with none, nothing), or each bit with probability 1/2.

    `heads` holds, for each place to cut, the bits that lie before it.
    """

    def __init__(self, full: Bits, heads: list[int], cuts: int) -> None:
        super().__init__(full)
        self.cuts = cuts
        self.places = [[0] * BATCH for _ in range(MOST_CUTS)]
        self.heads = heads

    def fill(self, random: Random) -> None:
        if self.cuts == UNIFORM:
            for _ in range(self.width >> 6):
                for index in range(BATCH):
                    self.masks[index] = push_word(self.masks[index], random.word())
        for cut in range(self.cuts):
            self.add_cut(cut, random)

    def add_cut(self, cut: int, random: Random) -> None:
        """Floyd's sampling again."""
        places, last = self.places[cut], len(self.heads) - self.cuts + cut
        random.fill_below(places, last + 1)
        for earlier in range(cut):
            for index in range(BATCH):
                places[index] = max(places[index], last * (places[index] == self.places[earlier][index]))
        for index in range(BATCH):
            self.masks[index] ^= self.heads[places[index]]
