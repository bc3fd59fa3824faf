"""Selection rules: each picks an operator with `select`, and learns from its reward with `update`."""

import decimal
import functools
import math

import numpy as np

from aos.bits import count_ones, lowest_one
from aos.hints import foreseen, out_of_line, pick, rarely
from aos.randomness import Random

# Smaller numbers become zero: denormal numbers are slow, and decay never takes them to zero.
TINY = 1e-300
# The drift that the Page-Hinkley test tolerates.
DELTA = 0.15
TABULATED, BATCH = 2048, 256
# Compiled rules keep a set of operators in the bits of one word.
MOST_OPERATORS = 62


class Rule:
    """A selection rule. Its constructor takes the number of operators, and then its parameters."""

    def select(self, random: Random) -> int:
        """The position, from 0, of the operator to apply next."""
        raise NotImplementedError

    def update(self, operator: int, reward: float, random: Random) -> None:
        raise NotImplementedError

    def arg_max(self, values: list[float], random: Random) -> int:
        """The place of the largest value. Ties are broken uniformly."""
        top = values[0]
        for j in range(1, len(values)):
            top = values[j] if values[j] > top else top
        if len(values) > MOST_OPERATORS:
            return self.any_at(values, top, random)
        leaders = 0
        for j in range(len(values)):
            if values[j] >= top:
                leaders = foreseen(leaders | 1 << j)
        return self.any_of(leaders, len(values), random)

    def any_at(self, values: list[float], top: float, random: Random) -> int:
        """One of the places that hold `top`, among more values than a word has bits."""
        leaders = 0
        for j in range(len(values)):
            leaders += values[j] >= top
        skipped = random.below(leaders) if leaders > 1 else 0
        for j in range(len(values)):
            skipped -= values[j] >= top
            if skipped < 0:
                return j
        return -1

    def any_of(self, places: int, operators: int, random: Random) -> int:
        """The place of one of the bits, chosen uniformly."""
        if rarely(places & (places - 1) != 0):
            skipped = random.below(count_ones(places))
            for j in range(operators - 1):
                places = pick(j < skipped, places & (places - 1), places)
        return lowest_one(places)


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
        # The update of the probabilities is linear, so it holds for their running totals too.
        # A total that should reach zero rests just above, far below any draw, which saves a test a step.
        self.pulls = [
            [beta * ((j + 1) * p_min + (j >= best) * self.spare) + TINY for j in range(operators - 1)]
            for best in range(operators)
        ]

    def select(self, random: Random) -> int:
        return self.look_up(random.uniform())

    def update(self, operator: int, reward: float, random: Random) -> None:
        self.learn_quality(operator, reward)
        pull = self.pulls[self.arg_max(self.quality, random)]
        for j in range(len(self.bounds)):
            self.bounds[j] = self.inertia * self.bounds[j] + pull[j]


@functools.cache
def _logarithms() -> np.ndarray:
    context = decimal.Context(prec=20)
    return np.array([0.0] + [float(context.ln(n)) for n in range(1, TABULATED + 1)])


class Reach:
    """C sqrt(ln n) for n = 0, 1, 2, ..., worked out a batch ahead.

    The C library's logarithm is slow, and its last bit may differ between machines.
    """

    def __init__(self, scaling: float) -> None:
        self.scaling = scaling
        self.place = 0
        self.start = float(TABULATED)
        self.steps = np.arange(BATCH, dtype=float)  # Few processors convert integers in vectors.
        self.logarithm = self.first_logarithm = float(_logarithms()[TABULATED])
        # The first values stay, for restarts. The batch behind them moves on.
        self.values = np.append(scaling * np.sqrt(_logarithms()[:TABULATED]), np.zeros(BATCH))

    def restart(self) -> None:
        self.place = 0

    def step(self) -> None:
        self.place += 1
        if rarely(self.place & (BATCH - 1) == 0) and self.place >= TABULATED:
            self.refill()

    @out_of_line
    def refill(self) -> None:
        if self.place == TABULATED:
            self.start, self.logarithm = TABULATED, self.first_logarithm
        for i in range(BATCH):
            self.values[TABULATED + i] = self.scaling * math.sqrt(self.logarithm_after(self.steps[i]))
        self.logarithm = self.logarithm_after(float(BATCH))
        self.start += BATCH
        self.place = TABULATED

    def logarithm_after(self, steps: float) -> float:
        """By the series of 2 artanh(t), which these terms exhaust since t is below 1/16."""
        t = steps / (2 * self.start + steps)
        s = t * t
        return self.logarithm + t * (2 + s * (2 / 3 + s * (2 / 5 + s * (2 / 7 + s * (2 / 9 + s * (2 / 11))))))


class Bandit(Rule):
    """UCB: the best mean reward plus a bonus for operators that were seldom tried."""

    def __init__(self, operators: int, scaling: float) -> None:
        self.untried = 2**operators - 1  # A bit for each.
        self.counts = [0.0] * operators
        self.means = [0.0] * operators
        self.spreads = [0.0] * operators  # 1 / sqrt(count)
        self.scores = [0.0] * operators
        # For the count to come, so that no choice waits for a division or a root.
        self.next_shares = [1.0] * operators
        self.next_spreads = [1.0] * operators
        self.reach = Reach(scaling)

    def select(self, random: Random) -> int:
        operators = len(self.scores)
        if rarely(self.untried != 0):
            return self.any_of(self.untried, operators, random)
        reach = self.reach.values[self.reach.place]
        for j in range(operators):
            self.scores[j] = self.means[j] + reach * self.spreads[j]
        return self.arg_max(self.scores, random)

    def update(self, operator: int, reward: float, random: Random) -> None:
        self.learn_mean(operator, reward)

    def learn_mean(self, operator: int, reward: float) -> None:
        self.reach.step()
        if rarely(self.untried != 0):
            self.untried &= ~(1 << operator)
        self.means[operator] += (reward - self.means[operator]) * self.next_shares[operator]
        self.spreads[operator] = self.next_spreads[operator]
        self.counts[operator] += 1
        self.next_shares[operator] = 1 / (self.counts[operator] + 1)
        self.next_spreads[operator] = math.sqrt(self.counts[operator] + 1) * self.next_shares[operator]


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
            self.untried = (1 << len(self.counts)) - 1
            self.reach.restart()
            for j in range(len(self.counts)):
                self.counts[j] = self.means[j] = self.drifts[j] = self.peaks[j] = 0.0
                self.next_shares[j] = self.next_spreads[j] = 1.0
