"""Two selection rules."""

import math

import aos


class Sticky(aos.Rule):
    """Keeps an operator while it is rewarded. If it is not, draws another with the chance `leave`."""

    def __init__(self, operators, leave):
        self.operators = operators
        self.leave = leave
        self.current = 0

    def select(self, random):
        return self.current

    def update(self, operator, reward, random):
        if reward == 0 and random.uniform() < self.leave:
            self.current = random.below(self.operators)


class SlidingBandit(aos.Rule):
    """UCB that remembers only the last `span` applications."""

    def __init__(self, operators, span, scaling):
        self.bonus = [math.inf] + [scaling * math.sqrt(math.log(span) / n) for n in range(1, span + 1)]
        self.place = 0
        self.applied = [-1] * span  # a ring: each step overwrites the oldest
        self.rewards = [0.0] * span
        self.counts = [0] * operators
        self.sums = [0.0] * operators
        self.scores = [math.inf] * operators

    def select(self, random):
        return self.arg_max(self.scores, random)

    def update(self, operator, reward, random):
        if self.applied[self.place] >= 0:
            self.count(self.applied[self.place], -1, -self.rewards[self.place])
        self.count(operator, 1, reward)
        self.applied[self.place], self.rewards[self.place] = operator, reward
        self.place = self.place + 1 if self.place + 1 < len(self.applied) else 0

    def count(self, operator, uses, reward):
        self.counts[operator] += uses
        self.sums[operator] += reward
        n = self.counts[operator]
        self.scores[operator] = self.sums[operator] / max(n, 1) + self.bonus[n]
