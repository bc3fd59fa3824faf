"""Where the attributes of an object lie in memory."""

import hashlib
import struct
import sys
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import models, register_model

from aos.bits import Bits

CACHE_LINE = 64


class BitsType(types.Type):
    def __init__(self, block_width: int, blocks: int) -> None:
        self.block_width, self.blocks, self.width = block_width, blocks, block_width * blocks
        super().__init__(f"bits({blocks}x{block_width})")


class Address(types.Type):
    """A value that stays where it lies, and is passed around as a pointer."""


class ObjectType(Address):
    def __init__(self, cls: type, fields: dict[str, tuple[types.Type, int]]) -> None:
        self.cls, self.fields = cls, fields
        super().__init__(f"{cls.__name__}_{digest(cls.__module__, fields)}")


class ListType(Address):
    def __init__(self, item: types.Type, stride: int, length: int, owner: str) -> None:
        self.item, self.stride, self.length, self.owner = item, stride, length, owner
        super().__init__(f"{owner}_{digest(item, length)}")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


register_model(ObjectType)(models.OpaqueModel)
register_model(ListType)(models.OpaqueModel)


@register_model(BitsType)
class BitsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, bits: BitsType) -> None:
        block = ir.IntType(bits.block_width)
        super().__init__(manager, bits, ir.VectorType(block, bits.blocks) if bits.blocks > 1 else block)


class Packed(NamedTuple):
    """A value's numba type and bytes. It can stand in for the value, which saves packing that again."""

    kind: types.Type
    data: bytes


def pack(value: Any, owner: str = "") -> Packed:
    """`owner` names the attribute that holds the value."""
    match value:
        case Packed():
            return value
        case Bits():
            kind = BitsType(value.block_width, value.blocks)
            return Packed(kind, value.to_bytes(kind.width // 8, sys.byteorder))
        case bool():
            return Packed(types.boolean, struct.pack("?", value))
        case int():
            return Packed(types.int64, struct.pack("q", value))
        case float():
            return Packed(types.float64, struct.pack("d", value))
        case np.ndarray():
            return Packed(
                ListType(from_dtype(value.dtype), value.itemsize, len(value), owner), value.tobytes()
            )
        case list():
            return _pack_list(value, owner)
    return _pack_object(value)


def _pack_list(items: list[Any], owner: str) -> Packed:
    packed = [pack(item, owner) for item in items]
    kind, first = packed[0]
    if any(item.kind != kind for item in packed):
        raise TypeError(f"The items of {owner} differ in type or size.")
    return Packed(ListType(kind, len(first), len(items), owner), b"".join(item.data for item in packed))


def _pack_object(value: Any) -> Packed:
    fields, chunks, offset = {}, [], 0
    for name, attribute in vars(value).items():
        kind, data = pack(attribute, f"{type(value).__name__}.{name}")
        gap = -offset % min(CACHE_LINE, 1 << (len(data) // 2).bit_length())
        fields[name] = kind, offset + gap
        chunks += [bytes(gap), data]
        offset += gap + len(data)
    return Packed(ObjectType(type(value), fields), b"".join([*chunks, bytes(-offset % CACHE_LINE)]))
