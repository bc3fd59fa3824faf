"""Random numbers that are the same on every machine, compiled or not."""

import hashlib

from aos.bits import scramble, stride

HALF = 2**32 - 1


class Random:
    def __init__(self, seed: int) -> None:
        # Hashing puts neighbouring seeds far apart on the generator's one cycle.
        self.counter = int.from_bytes(hashlib.sha256(hex(seed).encode()).digest()[:8]) >> 2

    def word(self) -> int:
        """64 random bits."""
        self.counter = stride(self.counter)
        return scramble(self.counter)

    def below(self, limit: int) -> int:
        """A whole number from 0 to `limit` - 1. The limit is at most 2^31."""
        return (self.word() & HALF) * (limit & HALF) >> 32

    def fill_below(self, numbers: list[int], limit: int) -> None:
        """Fill a list whose length is a multiple of 4, in loops that compile to vector instructions."""
        half, quarter = len(numbers) >> 1, len(numbers) >> 2
        limit &= HALF
        # What a draw leaves of 32 bits serves a second one, if that skews no pair's chance by over 2^-16.
        if limit <= 2**8 or (limit <= 2**16 and limit & (limit - 1) == 0):
            for i in range(quarter):
                word = self.word()
                low, high = (word & HALF) * limit, (word >> 32 & HALF) * limit
                numbers[i], numbers[i + quarter] = low >> 32 & HALF, high >> 32 & HALF
                numbers[i + half] = (low & HALF) * limit >> 32 & HALF
                numbers[i + half + quarter] = (high & HALF) * limit >> 32 & HALF
        else:
            for i in range(half):
                word = self.word()
                numbers[i] = (word & HALF) * limit >> 32 & HALF
                numbers[i + half] = (word >> 32 & HALF) * limit >> 32 & HALF

    def uniform(self) -> float:
        """Strictly between 0 and 1."""
        return (self.word() & (2**53 - 1) | 1) * 2.0**-53
