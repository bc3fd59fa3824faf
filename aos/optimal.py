"""The best operator for each parent on the Long K-Path, by backward induction.

A parent only ever moves to a higher score. So, going down from the optimum, the expected generations left
under each operator follow from those of the scores above, and the best operator is the one with the fewest.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from aos.path import EXACT_FLIPS, OFFSPRING, LongPath, points

OPERATORS = len(LongPath.OPERATORS)
# Points count as equal, within this many stretches of the path, when an offspring from off it lands there.
STRETCHES = 1024


class Plan(NamedTuple):
    """Both arrays are indexed by the parent's fitness."""

    operators: np.ndarray
    generations_left: np.ndarray


def _mask_chances(k: int, length: int) -> np.ndarray:
    """[operator, d]: the chance that the operator flips one given set of d bits."""
    distances = range(length + 1)
    exact = [[(d == flips) / math.comb(length, flips) for d in distances] for flips in EXACT_FLIPS]
    independent = [[n**d * (length - n) ** (length - d) / length**length for d in distances] for n in (1, k)]
    return np.array(exact + independent)


class Induction:
    """Solves the points of the path. It ignores jumps of more than `reach` bits, which are very rare."""

    def __init__(self, k: int, length: int) -> None:
        self.k = k
        self.groups = (length - 1) // k
        self.reach = max(*EXACT_FLIPS, k + 2)
        self.chances = list(_mask_chances(k, length))
        # By level, which is the number of groups in a sub-path.
        self.last = [points(k, level * k + 1) - 1 for level in range(self.groups + 1)]
        self.ones = [0] * (self.groups + 1)  # The parent's ones in the top group; at level 0, its first bit.
        self.to_end = [0] * (self.groups + 1)  # The bits between the parent and the sub-path's last point.
        # The stretches of the path still to search: level, first position, direction, bits flipped so far.
        self.stack = [[0] * 4 for _ in range((k + 1) * self.groups + 1)]
        self.depth = 0
        # By operator, over the points seen so far.
        self.missed = [0.0] * OPERATORS  # The chance that one offspring is none of them.
        self.all_missed = [0.0] * OPERATORS
        self.expected = [0.0] * OPERATORS

    def solve(self, operators: np.ndarray, left: np.ndarray) -> None:
        for parent in range(self.last[self.groups] - 1, -1, -1):
            for j in range(OPERATORS):
                self.missed[j] = self.all_missed[j] = self.expected[j] = 1.0
            self.describe(parent)
            self.search(parent, left)
            left[parent] = math.inf
            for j in range(OPERATORS):
                generations = self.expected[j] / (1 - self.all_missed[j])
                if generations < left[parent]:
                    operators[parent], left[parent] = j, generations

    def describe(self, position: int) -> None:
        for level in range(self.groups, 0, -1):
            self.ones[level] = min(self.k, max(0, position - self.last[level - 1]))
            position = min(position, self.last[level - 1], self.last[level] - position)
        self.ones[0] = below = position
        self.to_end[0] = 1 - position
        for level in range(1, self.groups + 1):
            self.to_end[level] = below + self.k - self.ones[level]
            below += self.ones[level]

    def search(self, parent: int, left: np.ndarray) -> None:
        """Visit the points in reach that lie ahead of the parent, the farthest first."""
        self.push(self.groups, 0, 1, 0, parent)
        while self.depth:
            self.depth -= 1
            entry = self.stack[self.depth]
            level, first, direction, flips = entry[0], entry[1], entry[2], entry[3]
            if level < 0:
                self.visit(left[first], flips)
            elif level == 0:
                low = min(first, first + direction)
                for position in range(low, low + 2):
                    self.push(-1, position, 0, flips + abs(abs(position - first) - self.ones[0]), parent)
            else:
                for step in range(self.k + 1):
                    self.push_part(
                        level, first, direction, flips, step if direction > 0 else self.k - step, parent
                    )

    def push_part(self, level: int, first: int, direction: int, flips: int, ones: int, parent: int) -> None:
        """The part of a stretch whose top group has that many ones: a half, or a point of the bridge."""
        flips += abs(ones - self.ones[level])
        if ones == 0:
            self.push(level - 1, first, direction, flips, parent)
        elif ones == self.k:
            self.push(level - 1, first + direction * self.last[level], -direction, flips, parent)
        else:
            position = first + direction * (self.last[level - 1] + ones)
            self.push(-1, position, 0, flips + self.to_end[level - 1], parent)

    def push(self, level: int, first: int, direction: int, flips: int, parent: int) -> None:
        """Keep a stretch, or at level -1 a point, if some of it may be ahead and in reach."""
        if flips <= self.reach and (first + self.last[level] if direction > 0 else first) > parent:
            entry = self.stack[self.depth]
            entry[0], entry[1], entry[2], entry[3] = level, first, direction, flips
            self.depth += 1

    def visit(self, generations_left: float, flips: int) -> None:
        """The point is the next parent if no offspring is farther ahead and one is here."""
        for j in range(OPERATORS):
            self.missed[j] -= self.chances[j][flips]
            all_missed = self.missed[j] ** OFFSPRING
            self.expected[j] += (self.all_missed[j] - all_missed) * generations_left
            self.all_missed[j] = all_missed


def _zeros_along(k: int, length: int) -> np.ndarray:
    ones = np.array([0, 1], np.int16)
    for _ in range((length - 1) // k):
        ones = np.concatenate([ones, ones[-1] + np.arange(1, k, dtype=np.int16), ones[::-1] + k])
    return length - ones


def _zero_moves(mask_chances: np.ndarray, zeros: int, length: int) -> np.ndarray:
    """[operator, z]: the chance that a parent with that many zeros has an offspring with z."""
    moves = np.zeros((OPERATORS, length + 1))
    ones = length - zeros
    ways_to_clear = np.array([float(math.comb(ones, cleared)) for cleared in range(ones + 1)])
    for raised in range(zeros + 1):
        masks = float(math.comb(zeros, raised)) * ways_to_clear
        moves[:, zeros - raised : length - raised + 1] += masks * mask_chances[:, raised : raised + ones + 1]
    return moves


def _solve_off_path(k: int, length: int, plan: Plan) -> None:
    """A parent off the path is taken to be any string with its number of zeros, all equally likely."""
    on_path = plan.generations_left[length:]
    stretch = np.arange(len(on_path)) * STRETCHES // len(on_path)
    cells = stretch * (length + 1) + _zeros_along(k, length)
    strings = np.array([float(math.comb(length, zeros)) for zeros in range(length + 1)])
    # [stretch, z]: the share of the strings with z zeros that lie there, then times their generations left.
    share, weighted = (
        np.bincount(cells, weights, STRETCHES * (length + 1)).reshape(STRETCHES, -1) / strings
        for weights in (None, on_path)
    )
    mask_chances = _mask_chances(k, length)
    for zeros in range(length - 1, -1, -1):
        moves = _zero_moves(mask_chances, zeros, length)
        landing = moves @ share.T
        climbing = (moves * (1 - share.sum(axis=0)))[:, zeros + 1 : length]
        chances = np.hstack([climbing, landing])[:, ::-1]
        after = (moves @ weighted.T) / np.maximum(landing, 1e-300)
        after = np.hstack([np.tile(plan.generations_left[zeros + 1 : length], (OPERATORS, 1)), after])[
            :, ::-1
        ]
        improved = 1 - (1 - chances.cumsum(axis=1)) ** OFFSPRING
        expected = 1 + (np.diff(improved, axis=1, prepend=0) * after).sum(axis=1)
        generations = expected / np.maximum(improved[:, -1], 1e-300)
        # Matrix products differ between processors in their last bits, which must not decide.
        plan.operators[zeros] = np.argmax(generations <= generations.min() * (1 + 1e-9))
        plan.generations_left[zeros] = generations.min()


@functools.lru_cache(maxsize=2)
def optimal_plan(k: int, length: int) -> Plan:
    from aos.compiler import compiled

    scores = length + points(k, length)
    plan = Plan(np.zeros(scores, np.uint8), np.zeros(scores))
    solve = compiled(Induction(k, length), Induction.solve)
    with np.errstate(divide="ignore"):  # An operator that reaches no point ahead takes for ever.
        solve(plan.operators[length:], plan.generations_left[length:])
    _solve_off_path(k, length, plan)
    return plan


def can_plan(k: int, length: int) -> bool:
    """The plan has an entry for every point, and with k = 1 thousands of points are in reach of each."""
    return k >= 2 and length <= 256 and points(k, length) <= 2**22


def plans_in_seconds(settings: dict[str, Any]) -> bool:
    """Whether the plan is worth making unasked. Without the compiler, a long path's takes many minutes."""
    from aos.compiler import is_off

    if settings["problem"] != "long-k-path" or not can_plan(settings["k"], settings["length"]):
        return False
    return points(settings["k"], settings["length"]) <= 2**12 or not is_off()
