"""Random numbers that are the same on every machine, compiled or not."""

import hashlib

from aos.bits import multiply_wide, scramble


class Random:
    def __init__(self, seed: int) -> None:
        # Hashing puts neighbouring seeds far apart on the generator's one cycle.
        self.counter = int.from_bytes(hashlib.sha256(hex(seed).encode()).digest()[:8]) >> 2

    def word(self) -> int:
        """64 random bits."""
        self.counter += 1
        return scramble(self.counter)

    def below(self, limit: int) -> int:
        return multiply_wide(self.word(), limit)[0]

    def uniform(self) -> float:
        return (self.word() & (2**53 - 1)) * 2.0**-53
