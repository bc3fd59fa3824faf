"""The instance and seed of each block: a function of the race's seed and the block number alone."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

SEED_MASK = 2**31 - 1
FRESH_OFFSET = 2**30  # far beyond any race's blocks, so validation never meets a race's seed


class Block(NamedTuple):
    instance: Any
    seed: int
    instance_number: int


class Blocks:
    """Built on a hash, not on a library's generator, so that no upgrade can change a stored race."""

    def __init__(self, seed: int, instances: Sequence[Any], *, shuffle: bool = True, fresh: bool = False):
        self._seed, self._instances, self._shuffle = seed, instances, shuffle
        self._offset = FRESH_OFFSET if fresh else 0
        self._keys = [self._hash("key", turn) & SEED_MASK for turn in range(3)]
        self._order: list[int] = []
        self._known: dict[int, Block] = {}

    def __getitem__(self, block: int) -> Block:
        return self._known.get(block) or self._known.setdefault(block, self._make(block))

    def _make(self, block: int) -> Block:
        if not self._instances:
            return Block(None, self._block_seed(block), 0)
        while len(self._order) < block:
            self._order += self._next_pass()
        position = self._order[block - 1]
        return Block(self._instances[position], self._block_seed(block), position + 1)

    def _next_pass(self) -> list[int]:
        positions, done = range(len(self._instances)), len(self._order)
        if not self._shuffle:
            return list(positions)
        return sorted(positions, key=lambda position: self._hash("order", done + position))

    def _block_seed(self, block: int) -> int:
        # Each step permutes the 31-bit numbers, so no two blocks share a seed. Zero is walked past,
        # because some programs read it as "seed from the clock".
        value = block + self._offset
        while True:
            for key in self._keys:
                value = ((value ^ key) * 0x2C1B3C6D) & SEED_MASK
                value ^= value >> 15
            if value:
                return value

    def _hash(self, purpose: str, number: int) -> int:
        digest = hashlib.blake2b(f"{self._seed} {purpose} {number}".encode(), digest_size=8).digest()
        return int.from_bytes(digest, "big")
