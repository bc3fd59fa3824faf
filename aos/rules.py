"""Selection rules: each picks an operator with `select`, and learns from its reward with `update`."""

import decimal
import functools
import math

import numpy as np

from aos.bits import count_ones, lowest_one, pick, rarely
from aos.randomness import Random

# Smaller numbers become zero: denormal numbers are slow, and decay never takes them to zero.
TINY = 1e-300
# The drift that the Page-Hinkley test tolerates.
DELTA = 0.15
TABULATED = 2048


class Rule:
    def select(self, random: Random) -> int:
        raise NotImplementedError

    def update(self, operator: int, reward: float, random: Random) -> None:
        raise NotImplementedError

    def arg_max(self, values: list[float], random: Random) -> int:
        """The place of the largest value, with ties broken uniformly."""
        top = values[0]
        for j in range(1, len(values)):
            top = values[j] if values[j] > top else top
        tied = 0
        for j in range(len(values)):
            tied |= int(values[j] == top) << j
        if rarely(tied & (tied - 1) != 0):
            skipped = random.below(count_ones(tied))
            for j in range(len(values) - 1):
                tied = pick(j < skipped, tied & (tied - 1), tied)
        return lowest_one(tied)


class QualityRule(Rule):
    """A rule that follows each operator's quality, an exponential average of its rewards."""

    def __init__(self, operators: int, p_min: float, alpha: float) -> None:
        self.p_min = p_min
        self.alpha = alpha
        self.spare = 1 - operators * p_min
        self.quality = [1.0] * operators

    def learn_quality(self, operator: int, reward: float) -> None:
        quality = (1 - self.alpha) * self.quality[operator] + self.alpha * reward
        self.quality[operator] = 0.0 if quality < TINY else quality


class ProbabilityMatching(QualityRule):
    def select(self, random: Random) -> int:
        operators = len(self.quality)
        total = self.quality[0]
        for j in range(1, operators):
            total += self.quality[j]
        if rarely(total == 0):
            return random.below(operators)
        # The draw is compared with the cumulative probabilities, both times `total` to save a division.
        draw = random.uniform()
        chosen = 0
        so_far = -0.0
        for j in range(operators - 1):
            so_far += self.quality[j]
            chosen += (draw - (j + 1) * self.p_min) * total >= self.spare * so_far
        return chosen

    def update(self, operator: int, reward: float, random: Random) -> None:
        self.learn_quality(operator, reward)


class AdaptivePursuit(QualityRule):
    def __init__(self, operators: int, p_min: float, alpha: float, beta: float) -> None:
        super().__init__(operators, p_min, alpha)
        self.keep = 1 - beta
        # The probabilities are kept as running totals, which obey the same linear update.
        self.bounds = [(j + 1) / operators for j in range(operators - 1)]
        self.pulls = [
            [beta * ((j + 1) * p_min + (j >= best) * self.spare) for j in range(operators - 1)]
            for best in range(operators)
        ]

    def select(self, random: Random) -> int:
        draw = random.uniform()
        chosen = 0
        for j in range(len(self.bounds)):
            chosen += draw >= self.bounds[j]
        return chosen

    def update(self, operator: int, reward: float, random: Random) -> None:
        self.learn_quality(operator, reward)
        pull = self.pulls[self.arg_max(self.quality, random)]
        for j in range(len(self.bounds)):
            bound = self.keep * self.bounds[j] + pull[j]
            self.bounds[j] = 0.0 if bound < TINY else bound


@functools.cache
def _logarithms() -> np.ndarray:
    # The C library's logarithm may differ in its last bit between machines; decimal's does not.
    context = decimal.Context(prec=20)
    return np.array([0.0] + [float(context.ln(n)) for n in range(1, TABULATED)])


class Bandit(Rule):
    """UCB: the best mean reward plus a bonus for operators that were seldom tried."""

    def __init__(self, operators: int, scaling: float) -> None:
        self.scaling = scaling
        self.total = 0
        self.logarithm = 0.0
        self.counts = [0.0] * operators
        self.means = [0.0] * operators
        self.spreads = [0.0] * operators
        self.scores = [0.0] * operators
        self.logarithms = _logarithms()

    def select(self, random: Random) -> int:
        if rarely(self.total < len(self.scores)):
            for j in range(len(self.scores)):
                self.scores[j] = -self.counts[j]
        else:
            reach = self.scaling * math.sqrt(self.logarithm)
            for j in range(len(self.scores)):
                self.scores[j] = self.means[j] + reach * self.spreads[j]
        return self.arg_max(self.scores, random)

    def update(self, operator: int, reward: float, random: Random) -> None:
        self.learn_mean(operator, reward)

    def learn_mean(self, operator: int, reward: float) -> None:
        self.total += 1
        if self.total < TABULATED:
            self.logarithm = self.logarithms[self.total]
        else:
            step = 1 / (self.total - 0.5)
            self.logarithm += step + step * step * step * (1 / 12)
        self.counts[operator] += 1
        share = 1 / self.counts[operator]
        self.means[operator] += (reward - self.means[operator]) * share
        self.spreads[operator] = math.sqrt(share)


class DynamicBandit(Bandit):
    """The bandit, restarted whenever a Page-Hinkley test sees an operator's rewards change."""

    def __init__(self, operators: int, scaling: float, gamma: float) -> None:
        super().__init__(operators, scaling)
        self.gamma = gamma
        self.drifts = [0.0] * operators
        self.peaks = [0.0] * operators

    def update(self, operator: int, reward: float, random: Random) -> None:
        self.learn_mean(operator, reward)
        self.drifts[operator] += reward - self.means[operator] + DELTA
        drift = abs(self.drifts[operator])
        peak = drift if drift > self.peaks[operator] else self.peaks[operator]
        self.peaks[operator] = peak
        if rarely(peak - drift > self.gamma):
            self.total = 0
            for j in range(len(self.counts)):
                self.counts[j] = self.means[j] = self.drifts[j] = self.peaks[j] = 0.0
