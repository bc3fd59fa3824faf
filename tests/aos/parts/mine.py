"""Parts as a user might write them, sound and faulty. The tests find lines by their comments."""

import math
import random as unseeded
from collections import deque

import numpy as np

import aos
from aos.rules import DynamicBandit

LATE = 200  # past the generations that are first made as plain Python
RATES = [0.1, 0.3]


def halved(value):
    return value / 2


class Climb(aos.Problem):
    """Operator 1 gains a half, and the others lose."""

    OPERATORS = ("down", "up", "Down Far")

    def __init__(self, height=400, fault=""):
        self.optimum = height
        self.wrong_operator, self.wrong_gain = fault == "operator", fault == "gain"
        self.first = height + 1 if fault == "minimise" else 0

    def start(self, random):  # minimise
        self.best = self.first

    def generation(self, strategy, random):
        operator = strategy.select(random)
        gain = 0.5 if operator == 1 else -operator
        self.best += max(gain, 0)
        if self.best > LATE:
            operator += self.wrong_operator * len(self.OPERATORS)
            gain = math.nan if self.wrong_gain else gain
        strategy.update(operator, gain, random)  # report


class Echo(aos.Credit):
    def __init__(self, operators, broken=False):
        self.left = LATE if broken else -1

    def reward(self, operator, gain):  # reward
        self.left -= 1
        return gain if self.left else math.inf


class Faulty(aos.Rule):
    """One kernel for all the faults. With none, it is sound, and every count in it becomes a fraction."""

    def __init__(self, operators, flaw=0, span=7):
        self.operators, self.flaw, self.steps, self.mean, self.late = operators, flaw, 0, 0, 0
        self.values, self.ring, self.array = [0] * operators, [0] * span, np.zeros(2)

    def select(self, random):  # select
        if self.steps > LATE and self.flaw == 1:
            return self.operators
        if self.steps > LATE and self.flaw == 2:
            return -1
        if random.uniform() < RATES[1] + self.late:
            return random.below(self.operators)
        return self.arg_max(self.values, random)

    def update(self, operator, reward, random):
        self.steps += 1
        self.mean += halved(reward - self.mean)
        self.ring[self.steps % len(self.ring)] = self.mean
        self.values[operator] += reward - halved(self.ring[-1])
        if self.steps <= LATE:
            return
        self.late = 0.25
        flaw = self.flaw
        self.values[operator + 3 * (flaw == 3)] += 0  # short list
        self.ring[-1 - len(self.ring) * (flaw == 4)] += 0  # long list
        self.array[2 * (flaw == 5)] = 1  # array
        self.array[0] = 1 / (flaw != 6)  # division
        self.array[0] = math.exp(1000 * (flaw == 7))  # exp
        self.array[0] = 1 << 70 * (flaw == 8)  # shift


class Tally:
    def __init__(self):
        self.total = 0

    def add(self, value, weight=2):
        self.total += value * weight


class Rich(DynamicBandit):
    """Much of what ordinary Python has."""

    DECAY = 0.9
    calls = 0

    def __init__(self, operators, mode="greedy"):
        super().__init__(operators, scaling=1, gamma=1)
        self.mode, self.unused = mode, {}
        self.q, self.ragged = [0] * operators, [[0] * (j + 1) for j in range(operators)]
        self.array, self.table = np.zeros(operators), np.ones((operators, 2))
        self.tallies = [Tally() for _ in range(operators)]

    @staticmethod
    def noisy(value, random):
        return value + random.uniform()

    def select(self, random):
        way = random.below(4) if self.mode == "greedy" else 0
        if way == 1:
            return self.q.index(max(self.q))
        if way == 2:
            return np.argmax(self.array * self.table[:, -1])
        if way == 3:
            return self.arg_max([self.noisy(each.total, random) for each in self.tallies], random)
        return DynamicBandit.select(self, random)

    def update(self, operator, reward, random):
        DynamicBandit.update(self, operator, reward, random)
        self.calls += 1
        self.ragged[operator][-1] += 1
        self.q[operator] += random.uniform() / sum(self.ragged[operator])
        self.array *= Rich.DECAY
        self.array[operator] += random.uniform()
        self.table[operator, -1] = min(self.q[1:]) + (0 in self.q)
        for value, tally in zip(self.q, self.tallies):  # noqa: B905
            tally.add(value - tally.total, weight=self.DECAY)
        if self.calls % 50 == 0:
            self.q[:] = self.q[::-1]


class Idle(aos.Rule):
    def __init__(self, operators):
        self.values, self.recent, self.last = [0.0] * operators, deque(maxlen=3), None
        self.rows = [[0] * 3] * 3

    def select(self, random):
        return 0

    def update(self, operator, reward, random):
        pass


class Grows(Idle):
    def update(self, operator, reward, random):
        self.values.append(reward)  # Grows


class Queues(Idle):
    def update(self, operator, reward, random):
        self.recent.append(reward)  # Queues


class Nothing(Idle):
    def update(self, operator, reward, random):
        self.last = operator  # Nothing


class Newcomer(Idle):
    def update(self, operator, reward, random):
        self.new = operator  # Newcomer


class Replaces(Idle):
    def update(self, operator, reward, random):
        self.values = [0.0] * 3  # Replaces


class Shares(Idle):
    def update(self, operator, reward, random):
        self.rows[0][0] = 1  # Shares


class Unseeded(Idle):
    def select(self, random):
        return unseeded.randrange(3)  # Unseeded


class Misspelt(Idle):
    def select(self, random):
        return self.vaules[0]  # Misspelt


class Unbuilt(Idle):
    def __init__(self, operators):
        self.share = 1 / (operators - 3)  # Unbuilt


class Deaf(aos.Rule):
    def select(self, random):
        return 0
