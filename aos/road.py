"""Holland's Royal Road, and its (100,100)-EA.

Only the blocks are stored. The gaps matter to nothing but the places where crossover cuts.
"""

import functools
import math
from fractions import Fraction

import numpy as np

from aos.bits import Bits, count_ones, crowded_blocks, flag_index, push_word
from aos.errors import choose, require
from aos.evolution import MOST_BITS, Problem
from aos.hints import pick
from aos.randomness import Random
from aos.strategies import Strategy
from aos.variation import MOST_CUTS, UNIFORM, Crossover, Mutation

POPULATION = 100
MUTATION = 4  # The place of the one operator that has one parent and one child.
PARTS = ("holland", "printed")
# With up to this many blocks, the bonus of each set of complete blocks is worked out once a run.
TABULATED_BLOCKS = 16


def _block_width(k: int, b: int) -> int:
    """Blocks are padded to a width that vector instructions can count in, and to a word in all."""
    return max(8, 64 >> k, 1 << (b - 1).bit_length())


@functools.lru_cache(maxsize=16)
def _whole_numbers(*weights: float) -> tuple[int, ...]:
    """A common denominator of the weights, then each weight times it."""
    fractions = [Fraction(weight).limit_denominator(10**12) for weight in weights]
    scale = math.lcm(*(fraction.denominator for fraction in fractions))
    return scale, *(int(fraction * scale) for fraction in fractions)


def _best_bonus(complete: int, u_star: int, u: int) -> int:
    """BONUS with that many complete blocks side by side."""
    return sum(u_star + ((complete >> level) - 1) * u for level in range(complete.bit_length()))


@functools.lru_cache(maxsize=4)
def _heads(k: int, b: int, g: int) -> list[int]:
    width = _block_width(k, b)
    heads: list[int] = []
    head = 0
    for place in range(2**k * (b + g) - 1):
        region, offset = divmod(place, b + g)
        head |= (offset < b) << (region * width + offset)
        heads.append(Bits(head, width, 2**k))
    return heads


class RoyalRoad(Problem):
    OPERATORS = ("1-point", "2-point", "4-point", "uniform", "mutation")

    best: int

    @staticmethod
    def check(k: int, b: int, g: int, m: int, v: float, u_star: float, u: float, part: str) -> None:
        choose("part", part, PARTS)
        require(m < b, f"m = {m} must be below the block size b = {b}. Lower m or raise b.")
        require(
            k < MOST_BITS.bit_length()
            and _block_width(k, b) << k <= MOST_BITS
            and b + g << k <= 2 * MOST_BITS,
            f"2^{k} regions of {b} + {g} bits are too many. Lower k, b or g: the limits are {2 * MOST_BITS} "
            f"bits in all, and {MOST_BITS} in blocks, with b rounded up to a power of two from 8.",
        )
        require(b + g << k > MOST_CUTS, "4-point crossover needs 5 bits or more. Raise k, b or g.")
        scale, *wholes = _whole_numbers(v, u_star, u)
        whole_v, whole_u_star, whole_u = wholes
        optimum = _best_bonus(2**k, whole_u_star, whole_u)
        require(
            max(scale, optimum + (whole_v * b << k), *wholes) < 2**53
            and all(math.isclose(whole / scale, x) for whole, x in zip(wholes, (v, u_star, u), strict=True)),
            "v, u_star and u are too large or too fine for exact scores. Round them to fewer digits.",
        )
        best_part = whole_v * (max(m, b - m - 1) if part == "printed" else m)
        require(
            all(
                _best_bonus(n, whole_u_star, whole_u) + (2**k - n) * best_part < optimum for n in range(2**k)
            ),
            "With these weights, completing every block is not the one best score. "
            "Lower v, or raise u_star or u.",
        )

    def __init__(
        self, k: int = 4, b: int = 8, g: int = 7, m: int = 4,
        v: float = 0.02, u_star: float = 1.0, u: float = 0.3, part: str = PARTS[0],
    ) -> None:  # fmt: skip
        blocks, width = 2**k, _block_width(k, b)
        self.full = full = Bits(sum(2**b - 1 << i * width for i in range(blocks)), width, blocks)
        self.words = blocks * width // 64
        self.b, self.m = b, m
        self.scale, self.v, self.u_star, self.u = _whole_numbers(v, u_star, u)
        self.fitness_unit = 1 / self.scale
        self.penalty = (b - m) * self.v if part == "holland" else 0
        self.optimum = _best_bonus(blocks, self.u_star, self.u)
        self.best = 0
        # For each level, the first block of each aligned set.
        self.aligned = [
            Bits(sum(1 << i for i in range(0, blocks, 2**level)), max(64, blocks)) for level in range(k + 1)
        ]
        # Parents and children take turns in the two rows. A spare place takes an unwanted second child.
        self.turn = 0
        self.elite = 0
        self.entrants = [0] * (4 * POPULATION)
        self.strings = [[full.like(0)] * (POPULATION + 1) for _ in range(2)]
        self.scores = [[0] * (POPULATION + 1) for _ in range(2)]
        self.mutations = [Mutation(full, rate=1 / 100), Mutation(full, rate=1 / 30)]
        self.crossovers = [Crossover(full, _heads(k, b, g), cuts) for cuts in (1, 2, 4, UNIFORM, 0)]
        narrow = np.int16 if self.optimum < 2**15 else np.int64  # The table should stay in the fastest cache.
        self.bonuses = np.zeros(2**blocks if blocks <= TABULATED_BLOCKS else 0, narrow)

    def bonus(self, complete: int) -> int:
        total = 0
        for level in range(len(self.aligned)):
            sets = count_ones(complete & self.aligned[level])
            total += pick(sets > 0, self.u_star + (sets - 1) * self.u, 0)
            if level + 1 < len(self.aligned):
                complete &= complete >> (1 << level)
        return total

    def score(self, string: int) -> int:
        filled, crowded = crowded_blocks(string, self.m, self.full)
        complete = crowded_blocks(string, self.b - 1, self.full)[1]
        # The printed PART counts the ones of a block, but its zeros if it has over m ones.
        # Holland's is a constant less for each such block that is not complete.
        part = self.v * count_ones(string ^ filled & self.full) - self.penalty * count_ones(
            crowded ^ complete
        )
        if len(self.bonuses):
            return part + int(self.bonuses[flag_index(complete)])
        return part + self.bonus(complete)

    def start(self, random: Random) -> None:
        for flags in range(len(self.bonuses)):
            complete = push_word(self.aligned[0], flags) & self.aligned[0]
            self.bonuses[flags] = self.bonus(complete)
        strings, scores = self.strings[0], self.scores[0]
        for i in range(POPULATION):
            for _ in range(self.words):
                strings[i] = push_word(strings[i], random.word()) & self.full
            scores[i] = self.score(strings[i])
            if scores[i] > scores[self.elite]:
                self.elite = i
        self.best = scores[self.elite]

    def tournament(self, number: int) -> int:
        scores = self.scores[self.turn]
        first, second = self.entrants[2 * number], self.entrants[2 * number + 1]
        return pick(scores[first] >= scores[second], first, second)

    def generation(self, strategy: Strategy, random: Random) -> None:
        parents, parent_scores = self.strings[self.turn], self.scores[self.turn]
        children, scores = self.strings[1 - self.turn], self.scores[1 - self.turn]
        random.fill_below(self.entrants, POPULATION)
        for operator in range(len(self.crossovers)):
            self.crossovers[operator].stock(random)
        for kind in range(len(self.mutations)):
            self.mutations[kind].stock(random)
        made = 0
        while made < POPULATION:
            operator = strategy.select(random)
            mother, father = self.tournament(2 * made), self.tournament(2 * made + 1)
            # Mutation is a crossover that swaps nothing and whose second child is dropped.
            crossing = operator != MUTATION
            mutation = self.mutations[int(not crossing)]
            swapped = (parents[mother] ^ parents[father]) & self.crossovers[operator].draw()
            flips = mutation.take(1 + crossing)
            first = parents[mother] ^ swapped ^ mutation.ring[flips]
            second = parents[father] ^ swapped ^ mutation.ring[flips + 1]
            children[made], children[made + 1] = first, second
            first_score, second_score = self.score(first), self.score(second)
            scores[made], scores[made + 1] = first_score, second_score
            twins = crossing & (made + 1 < POPULATION)
            made += 1 + twins
            before = max(parent_scores[mother], parent_scores[pick(crossing, father, mother)])
            after = max(first_score, pick(twins, second_score, first_score))
            strategy.update(operator, pick(after > before, after - before, 0) * self.fitness_unit, random)
        self.replace_parents()

    def replace_parents(self) -> None:
        """Weak elitism: the best parent replaces the worst child if no child is as good."""
        elite = self.strings[self.turn][self.elite]
        self.turn = 1 - self.turn
        scores = self.scores[self.turn]
        # With the place in a key's low bits, one pass without branches finds the first best and worst.
        highest, lowest = scores[0] * 128, scores[0] * 128
        for i in range(POPULATION):
            highest = max(highest, scores[i] * 128 - i)
            lowest = min(lowest, scores[i] * 128 + i)
        self.elite = -highest & 127
        if scores[self.elite] < self.best:
            self.elite = lowest & 127
            self.strings[self.turn][self.elite] = elite
            scores[self.elite] = self.best
        self.best = scores[self.elite]

    def uses(self, operator: int) -> int:
        return self.crossovers[operator].drawn
