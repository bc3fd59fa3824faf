"""A problem, with its operators and its EA."""

import aos


class OneMax(aos.Problem):
    """Maximises the ones in a bit string, from all zeros, with a (1+1)-EA."""

    OPERATORS = ("1-bit", "3-bit", "5-bit")
    FLIPS = (1, 3, 5)

    def __init__(self, length=1000):
        self.bits = [0] * length
        self.places = list(range(length))
        self.optimum = length

    def start(self, random):
        self.best = sum(self.bits)

    def generation(self, strategy, random):
        operator = strategy.select(random)
        gain = 0
        for i in range(self.FLIPS[operator]):  # shuffles distinct places to the front
            j = i + random.below(len(self.places) - i)
            self.places[i], self.places[j] = self.places[j], self.places[i]
            gain += 1 - 2 * self.bits[self.places[i]]
        if gain > 0:
            for i in range(self.FLIPS[operator]):
                self.bits[self.places[i]] ^= 1
            self.best += gain
        strategy.update(operator, gain, random)
