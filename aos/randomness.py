"""Random numbers that are the same on every machine, compiled or not."""

import hashlib

from aos.bits import scramble

HALF = 2**32 - 1


class Random:
    def __init__(self, seed: int) -> None:
        # Hashing puts neighbouring seeds far apart on the generator's one cycle.
        self.counter = int.from_bytes(hashlib.sha256(hex(seed).encode()).digest()[:8]) >> 2

    def word(self) -> int:
        """64 random bits."""
        self.counter += 1
        return scramble(self.counter)

    def below(self, limit: int) -> int:
        return (self.word() & HALF) * (limit & HALF) >> 32

    def fill_below(self, numbers: list[int], count: int, limit: int) -> None:
        """Draw the first `count` numbers, or one more, in a loop that compiles to vector instructions."""
        for i in range((count + 1) >> 1):
            word = self.word()
            numbers[2 * i] = (word & HALF) * (limit & HALF) >> 32
            numbers[2 * i + 1] = (word >> 32 & HALF) * (limit & HALF) >> 32

    def uniform(self) -> float:
        return (self.word() & (2**53 - 1)) * 2.0**-53
