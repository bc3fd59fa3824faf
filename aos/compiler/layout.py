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


Fields = tuple[tuple[str, types.Type, int], ...]  # name, type, offset


class ObjectType(Address):
    def __init__(self, cls: type, fields: Fields, *more: object) -> None:
        self.cls, self.fields = cls, {name: (kind, offset) for name, kind, offset in fields}
        super().__init__(f"{cls.__name__}_{digest(cls.__module__, fields, *more)}")

    def label(self, attribute: str) -> str:
        return f"{self.cls.__name__}.{attribute}"

    def __getstate__(self) -> dict[str, Any]:
        """The disk cache finds a type by its name, and must not hold a user's class."""
        return {"name": self.name}


class ListType(Address):
    """A list that lies in its object. With no `length`, only the items' address and count lie there."""

    def __init__(self, item: types.Type, stride: int, length: int | None, owner: str) -> None:
        self.item, self.stride, self.length, self.owner = item, stride, length, owner
        super().__init__(f"{owner}_{digest(type(self).__name__, item, length)}")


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


class Packer:
    """Lays out the objects of this package. `owner` names the attribute that holds a value."""

    def pack(self, value: Any, owner: str = "") -> Packed:
        if scalar := SCALARS.get(type(value)):
            return Packed(scalar[0], struct.pack(scalar[1], value))
        match value:
            case Packed():
                return value
            case Bits():
                kind = BitsType(value.block_width, value.blocks)
                return Packed(kind, value.to_bytes(kind.width // 8, sys.byteorder))
            case np.ndarray():
                kind = _list_type(from_dtype(value.dtype), value.itemsize, len(value), owner)
                return Packed(kind, value.tobytes())
            case list():
                item, data = joined([self.pack(each, owner) for each in value])
                return Packed(_list_type(item, len(data) // len(value), len(value), owner), data)
        return self.pack_object(value)

    def pack_object(self, value: Any) -> Packed:
        cls: type = type(value)
        fields, data = laid_out(
            {name: self.pack(each, f"{cls.__name__}.{name}") for name, each in vars(value).items()}
        )
        return Packed(_object_type(cls, fields), data)


pack = Packer().pack


def joined(items: list[Packed]) -> Packed:
    """The one type of the items, and all their bytes."""
    kinds, data = zip(*items, strict=True)
    if kinds.count(kinds[0]) < len(kinds):
        raise TypeError("has items that differ in type")
    return Packed(kinds[0], b"".join(data))


def laid_out(attributes: dict[str, Packed]) -> tuple[Fields, bytes]:
    fields, chunks, offset = [], [], 0
    for name, (kind, data) in attributes.items():
        gap = -offset % min(CACHE_LINE, 1 << (len(data) // 2).bit_length())
        fields.append((name, kind, offset + gap))
        chunks += [bytes(gap), data]
        offset += gap + len(data)
    return tuple(fields), b"".join([*chunks, bytes(-offset % CACHE_LINE)])
