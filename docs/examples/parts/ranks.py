"""A credit scheme that ignores the scale of the fitness."""

import aos


class Rank(aos.Credit):
    """The share of the last `memory` improvements, by any operator, that this gain equals or beats."""

    def __init__(self, operators, memory=20):
        self.gains = [0.0] * memory
        self.seen = 0

    def reward(self, operator, gain):
        if gain == 0:
            return 0.0
        self.gains[self.seen % len(self.gains)] = gain
        self.seen += 1
        beaten = 0
        for other in self.gains:
            beaten += 0 < other <= gain
        return beaten / min(self.seen, len(self.gains))
