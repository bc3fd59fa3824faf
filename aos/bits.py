"""Bit strings of any length.

In plain Python a bit string is an int. `aos.compiler.primitives` gives each function here its machine code.
"""

from typing import Self

WORD = 2**64 - 1
# SplitMix64 (Steele, Lea and Flood, with Stafford's mixer): a stride, then shifts and factors.
STRIDE = 0x9E3779B97F4A7C15
MIXING = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))


class Bits(int):
    """An int that tells the compiler how much room it needs: `blocks` blocks of `block_width` bits."""

    block_width: int
    blocks: int

    def __new__(cls, value: int, block_width: int, blocks: int = 1) -> Self:
        bits = super().__new__(cls, value)
        bits.block_width, bits.blocks = block_width, blocks
        return bits

    def like(self, value: int) -> int:
        """Another string of the same shape."""
        return Bits(value, self.block_width, self.blocks)


def count_ones(bits: int) -> int:
    return bits.bit_count()


def lowest_one(bits: int) -> int:
    """The place of the lowest bit that is set. There must be one."""
    return (bits & -bits).bit_length() - 1


def bit_at(bits: int, place: int) -> int:
    return bits >> place & 1


def with_bit(bits: int, place: int) -> int:
    return bits | 1 << place


def set_bit(strings: list[int], place: int, shape: Bits) -> None:
    """Set one bit of the strings, which count as one long string."""
    index, place = divmod(place, shape.blocks * shape.block_width)
    strings[index] = with_bit(strings[index], place)


def push_word(bits: int, word: int) -> int:
    """Shift 64 bits in from below. The caller masks what grows past the string's end."""
    return bits << 64 | word


def crowded_blocks(bits: int, limit: int, shape: Bits) -> tuple[int, int]:
    """The blocks with more than `limit` ones: a string with those blocks filled, and one flag a block."""
    block = (1 << shape.block_width) - 1
    crowded = [i for i in range(shape.blocks) if count_ones(bits >> i * shape.block_width & block) > limit]
    return sum(block << i * shape.block_width for i in crowded), sum(1 << i for i in crowded)


def flag_index(flags: int) -> int:
    """A short string as an ordinary integer."""
    return flags


def stride(counter: int) -> int:
    return counter + STRIDE & WORD


def scramble(word: int) -> int:
    """The random word that belongs to a counter. Compiled code sees it as signed, so mask after shifting."""
    for shift, factor in MIXING:
        word = (word ^ word >> shift) * factor & WORD
    return word
