"""The Long K-Path, and its (1+50)-EA.

Bit 0 is the path of length 1, and each later group of k bits is one step of the construction.
"""

from aos.bits import Bits, bit_at, count_ones, lowest_one, push_word
from aos.errors import require
from aos.evolution import MOST_BITS, Problem
from aos.hints import out_of_line, pick, rarely
from aos.randomness import Random
from aos.strategies import Strategy
from aos.variation import Mutation

OFFSPRING = 50
EXACT_FLIPS = (1, 3, 5)


def points(k: int, length: int) -> int:
    return ((k + 1) << (length - 1) // k) - k + 1


def last_point(k: int, length: int) -> int:
    return 1 if length == 1 else ((1 << k) - 1) << (length - k)


class LongPath(Problem):
    OPERATORS = ("1-bit", "3-bit", "5-bit", "1/l", "k/l")

    best: int

    @staticmethod
    def check(k: int, length: int) -> None:
        require(k >= 1, f"k is {k}. Use 1 or more.")
        require(
            5 <= length <= MOST_BITS,
            f"length is {length}. Use 5 (one operator flips 5 bits) to {MOST_BITS}.",
        )
        require(
            (length - 1) % k == 0,
            f"k = {k} must divide length - 1 = {length - 1}. Try length={((length - 1) // k + 1) * k + 1}.",
        )
        require(
            points(k, length) <= 2**53,
            f"With k = {k} and length = {length} the path has over 2^53 points. Lower length or raise k.",
        )

    def __init__(self, k: int = 3, length: int = 49) -> None:
        width = (length // 64 + 1) * 64  # With room for `stop`.
        self.full = full = Bits(2**length - 1, width)
        self.k, self.length, self.words = k, length, width // 64
        self.parent = full.like(0)
        self.best = 0
        self.optimum = length + points(k, length) - 1
        self.scale = 1
        # An edge is a bit that differs from the next one of its group. A point has at most one, on a
        # bridge, and that edge fixes all bits up to itself. `stop` stands in for the edge if there is none.
        inner = [place for place in range(length) if place % k]
        self.inner = full.like(sum(1 << place for place in inner))
        self.stop = full.like(1 << length)
        self.fixed = [full.like(0)] * width
        self.expected = [full.like(0)] * width
        for edge in inner:
            self.fixed[edge] = full.like((2 << edge) - 1)
            self.expected[edge] = full.like(last_point(k, edge - edge % k + 1))
        self.mutations = [Mutation(full, count=count) for count in EXACT_FLIPS]
        self.mutations += [Mutation(full, rate=flips / length) for flips in (1, k)]

    def edges(self, string: int) -> int:
        return (string ^ string >> 1) & self.inner

    def strays(self, string: int) -> int:
        """Zero if the string is on the path, and otherwise more."""
        edges = self.edges(string)
        edge = lowest_one(edges | self.stop)
        return count_ones(edges) >> 1 | count_ones(string & self.fixed[edge] ^ self.expected[edge])

    @out_of_line
    def position(self, point: int) -> int:
        edge = lowest_one(self.edges(point) | self.stop)
        position, last, top = bit_at(point, 0), 1, 0
        while top + 1 < self.length:
            zeros = edge - top
            top += self.k
            last = 2 * last + self.k
            # Ones in a group reverse the path below it. A bridge falls short of that by its zeros.
            position = pick(bit_at(point, top) == 1, last - position, position)
            position -= pick((zeros > 0) & (edge < top), zeros, 0)
        return position

    def score(self, string: int, flips: int) -> int:
        """The fitness; but a copy of the parent, with no `flips`, can gain nothing and may score less."""
        # One comparison for both conditions: a branch on `flips` alone could not be predicted.
        if rarely(self.strays(string) * self.length < flips):
            return self.length + self.position(string)
        return self.length - count_ones(string)

    def start(self, random: Random) -> None:
        for _ in range(self.words):
            self.parent = push_word(self.parent, random.word()) & self.full
        self.best = self.score(self.parent, 1)

    def generation(self, strategy: Strategy, random: Random) -> None:
        parent, parent_score = self.parent, self.best
        for operator in range(len(self.mutations)):
            self.mutations[operator].stock(random)
        for _ in range(OFFSPRING):
            operator = strategy.select(random)
            mask = self.mutations[operator].draw()
            child = parent ^ mask
            score = self.score(child, count_ones(mask))
            gain = 0.0
            if rarely(score > parent_score):
                gain = float(score - parent_score)
                if score > self.best:
                    self.parent, self.best = child, score
            strategy.update(operator, gain, random)

    def uses(self, operator: int) -> int:
        return self.mutations[operator].drawn
