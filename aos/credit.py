"""Credit schemes: they turn the fitness gain of one application into the operator's reward."""

import sys

import numpy as np

from aos.hints import out_of_line, rarely

# name: (extreme, normalised)
SCHEMES = {"xabs": (True, False), "xnorm": (True, True), "avgabs": (False, False), "avgnorm": (False, True)}
# Divides a gain of zero when the window holds nothing larger.
SMALLEST = sys.float_info.min


class Window:
    """The maximum or the mean of the last `size` values, none negative, at a constant cost a value.

    Values arrive in laps of `size`. At the end of a lap each slot becomes the summary of the lap from there
    on, so the window is always a slot of the last lap joined to the current lap (van Herk's method).
    Nothing is ever subtracted, so no rounding error builds up.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.place = 0
        self.lap = 0.0
        self.filled = 0
        self.share = 1.0
        # Room in powers of two from 512, so that most sizes share their compiled code.
        self.slots = np.zeros(max(512, 1 << size.bit_length()))

    def push(self, value: float, extreme: bool) -> float:
        place = self.place
        self.slots[place] = value
        self.lap = self.join(self.lap, value, extreme)
        summary = self.join(self.lap, self.slots[place + 1], extreme)
        self.place = place + 1
        if rarely(place + 1 == self.size):
            self.end_lap(extreme)
        if extreme:
            return summary
        if rarely(self.filled < self.size):
            self.filled += 1
            self.share = 1 / self.filled
        return summary * self.share

    def join(self, left: float, right: float, extreme: bool) -> float:
        if extreme:
            return left if left > right else right
        return left + right

    @out_of_line
    def end_lap(self, extreme: bool) -> None:
        if self.lap > 0:
            rest = 0.0
            while self.place:
                self.place -= 1
                rest = self.join(rest, self.slots[self.place], extreme)
                self.slots[self.place] = rest
        self.place = 0
        self.lap = 0.0


class Credit:
    """A credit scheme. Its constructor takes the number of operators, and then its parameters."""

    def reward(self, operator: int, gain: float) -> float:
        """The reward for an application of the operator that gained this much: zero or more."""
        raise NotImplementedError


class Windowed(Credit):
    """The paper's four schemes."""

    def __init__(self, operators: int, scheme: str, window: int) -> None:
        self.extreme, self.normalised = SCHEMES[scheme]
        self.gains = Window(window)
        self.values = [Window(window) for _ in range(operators)]

    def reward(self, operator: int, gain: float) -> float:
        if self.normalised:
            largest = self.gains.push(gain, True)
            gain /= largest if largest > SMALLEST else SMALLEST
        if self.extreme:
            return self.values[operator].push(gain, True)
        return self.values[operator].push(gain, False)
