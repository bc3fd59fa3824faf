"""Selection rules: each picks an operator with `select`, and learns from its reward with `update`."""

import decimal
import functools
import math

import numpy as np

from aos.bits import count_ones, foreseen, lowest_one, pick, rarely, usually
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

    def leaders(self, values: list[float]) -> int:
        """A bit for each place that holds the largest value."""
        top = values[0]
        for j in range(1, len(values)):
            top = values[j] if values[j] > top else top
        leaders = 0
        for j in range(len(values)):
            leaders |= int(values[j] == top) << j
        return leaders

    def any_of(self, leaders: int, operators: int, random: Random) -> int:
        """The place of one of the bits, chosen uniformly."""
        if rarely(leaders & (leaders - 1) != 0):
            skipped = random.below(count_ones(leaders))
            for j in range(operators - 1):
                leaders = pick(j < skipped, leaders & (leaders - 1), leaders)
        return lowest_one(leaders)


class QualityRule(Rule):
    """A rule that draws by each operator's quality, an exponential average of its rewards."""

    def __init__(self, operators: int, p_min: float, alpha: float) -> None:
        self.p_min = p_min
        self.alpha = alpha
        self.keep = 1 - alpha
        self.spare = 1 - operators * p_min
        self.quality = [1.0] * operators
        # The running totals of the probabilities, without the last, which is 1.
        self.bounds = [(j + 1) / operators for j in range(operators - 1)]

    def look_up(self, draw: float) -> int:
        chosen = 0
        for j in range(len(self.bounds)):
            chosen += draw >= self.bounds[j]
        return chosen

    def learn_quality(self, operator: int, reward: float) -> None:
        quality = self.keep * self.quality[operator] + self.alpha * reward
        self.quality[operator] = 0.0 if quality < TINY else quality


class ProbabilityMatching(QualityRule):
    """The bounds are renewed only when they give a wrong answer, so a choice seldom waits for an update."""

    def __init__(self, operators: int, p_min: float, alpha: float) -> None:
        super().__init__(operators, p_min, alpha)
        self.floors = [j * p_min for j in range(operators + 1)]
        self.sums = [0.0] * (operators + 1)

    def select(self, random: Random) -> int:
        operators = len(self.quality)
        total = 0.0
        for j in range(operators):
            total += self.quality[j]
            self.sums[j + 1] = total
        if rarely(total == 0):
            return random.below(operators)
        draw = random.uniform()
        chosen = self.look_up(draw)
        if rarely(self.reaches(draw, chosen + 1, total) or not self.reaches(draw, chosen, total)):
            for j in range(operators - 1):
                self.bounds[j] = self.floors[j + 1] + self.spare / total * self.sums[j + 1]
            return self.look_up(draw)
        return chosen

    def reaches(self, draw: float, operator: int, total: float) -> bool:
        """Whether the draw is past the probabilities of all earlier operators."""
        return (draw - self.floors[operator]) * total >= self.spare * self.sums[operator]

    def update(self, operator: int, reward: float, random: Random) -> None:
        self.learn_quality(operator, reward)


class AdaptivePursuit(QualityRule):
    def __init__(self, operators: int, p_min: float, alpha: float, beta: float) -> None:
        super().__init__(operators, p_min, alpha)
        self.inertia = 1 - beta
        self.best = 0
        # The update of the probabilities is linear, so it holds for their running totals too.
        self.pulls = [
            [beta * ((j + 1) * p_min + (j >= best) * self.spare) for j in range(operators - 1)]
            for best in range(operators)
        ]

    def select(self, random: Random) -> int:
        return self.look_up(random.uniform())

    def update(self, operator: int, reward: float, random: Random) -> None:
        self.learn_quality(operator, reward)
        self.best = usually(self.leaders(self.quality), self.best)
        pull = self.pulls[self.any_of(self.best, len(self.quality), random)]
        for j in range(len(self.bounds)):
            bound = self.inertia * self.bounds[j] + pull[j]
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
        return foreseen(self.any_of(self.leaders(self.scores), len(self.scores), random), len(self.scores))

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
