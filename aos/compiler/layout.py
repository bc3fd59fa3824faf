"""Where the attributes of an object lie in memory."""

import functools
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
    def __init__(self, cls: type, fields: tuple[tuple[str, types.Type, int], ...]) -> None:
        self.cls, self.fields = cls, {name: (kind, offset) for name, kind, offset in fields}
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


SCALARS = {bool: (types.boolean, "?"), int: (types.int64, "q"), float: (types.float64, "d")}

# Every run packs its strategy, and making a numba type takes longer than all the rest of that.
_list_type, _object_type = functools.cache(ListType), functools.cache(ObjectType)


def pack(value: Any, owner: str = "") -> Packed:
    """`owner` names the attribute that holds the value."""
    if scalar := SCALARS.get(type(value)):
        return Packed(scalar[0], struct.pack(scalar[1], value))
    match value:
        case Packed():
            return value
        case Bits():
            kind = BitsType(value.block_width, value.blocks)
            return Packed(kind, value.to_bytes(kind.width // 8, sys.byteorder))
        case np.ndarray():
            return Packed(
                _list_type(from_dtype(value.dtype), value.itemsize, len(value), owner), value.tobytes()
            )
        case list():
            return _pack_list(value, owner)
    return _pack_object(value)


def _pack_list(items: list[Any], owner: str) -> Packed:
    kinds, data = zip(*[pack(item, owner) for item in items], strict=True)
    if kinds.count(kinds[0]) < len(kinds):
        raise TypeError(f"The items of {owner} differ in type or size.")
    return Packed(_list_type(kinds[0], len(data[0]), len(items), owner), b"".join(data))


def _pack_object(value: Any) -> Packed:
    cls: type = type(value)
    fields, chunks, offset = [], [], 0
    for name, attribute in vars(value).items():
        kind, data = pack(attribute, f"{cls.__name__}.{name}")
        gap = -offset % min(CACHE_LINE, 1 << (len(data) // 2).bit_length())
        fields.append((name, kind, offset + gap))
        chunks += [bytes(gap), data]
        offset += gap + len(data)
    return Packed(_object_type(cls, tuple(fields)), b"".join([*chunks, bytes(-offset % CACHE_LINE)]))
