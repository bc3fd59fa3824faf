"""Bit strings of any length, and the few primitives that plain Python and numba spell differently.

In plain Python a bit string is an int. `aos.compiler.primitives` gives each function here its machine code.
"""

from typing import Self

WORD = 2**64 - 1
# The constants of Wang Yi's wyrand generator.
STRIDE = 0x2D358DCCAA6C78A5
SALT = 0x8BB84B93962EACC9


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


def set_bit(strings: list[int], index: int, place: int) -> bool:
    """Set one bit of one of the strings, and say whether it was clear."""
    was_clear = not bit_at(strings[index], place)
    strings[index] = with_bit(strings[index], place)
    return was_clear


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


def multiply_wide(left: int, right: int) -> tuple[int, int]:
    """The high and the low word of the product of two unsigned words."""
    return divmod(left * right, 2**64)


def scramble(counter: int) -> int:
    """The random word that belongs to a counter: wyrand."""
    state = counter * STRIDE & WORD
    high, low = multiply_wide(state, state ^ SALT)
    return high ^ low


def rarely(condition: bool) -> bool:
    """Asks the compiler for a branch, so that the processor can run ahead without waiting for `condition`."""
    return condition


def pick(condition: bool, chosen: int, otherwise: int) -> int:
    """Asks the compiler for no branch, since the processor could not predict `condition`."""
    return chosen if condition else otherwise
