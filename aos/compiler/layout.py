"""Where the attributes of an object lie in memory, and how compiled code reaches them."""

import functools
import hashlib
import operator
import struct
import sys
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, njit, types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, models, register_model

from aos.bits import Bits
from aos.compiler.builtin import builtin

CACHE_LINE = 64
# Division by zero must not raise and nothing may be allocated: either would slow the loops down.
OPTIONS = {"error_model": "numpy", "_nrt": False}
INTERNAL = OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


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


def pack(value: Any, owner: str = "") -> tuple[types.Type, bytes]:
    """The numba type of a value, and its bytes. `owner` names the attribute that holds it."""
    if isinstance(value, Bits):
        kind = BitsType(value.block_width, value.blocks)
        return kind, value.to_bytes(kind.width // 8, sys.byteorder)
    if isinstance(value, bool):
        return types.boolean, struct.pack("?7x", value)
    if isinstance(value, int):
        return types.int64, struct.pack("q", value)
    if isinstance(value, float):
        return types.float64, struct.pack("d", value)
    if isinstance(value, np.ndarray):
        return ListType(from_dtype(value.dtype), value.itemsize, len(value), owner), value.tobytes()
    if isinstance(value, list):
        return _pack_list(value, owner)
    return _pack_object(value)


def _pack_list(items: list[Any], owner: str) -> tuple[types.Type, bytes]:
    distinct = {key: pack(item, owner) for key, item in {id(item): item for item in items}.items()}
    kind, first = distinct[id(items[0])]
    if any(other is not kind for other, _ in distinct.values()):
        raise TypeError(f"The items of {owner} differ in type or size.")
    return ListType(kind, len(first), len(items), owner), b"".join(distinct[id(item)][1] for item in items)


def _pack_object(value: Any) -> tuple[types.Type, bytes]:
    cls = type(value)
    fields, chunks, offset = {}, [], 0
    for name, attribute in vars(value).items():
        kind, data = pack(attribute, f"{cls.__name__}.{name}")
        gap = -offset % min(CACHE_LINE, 1 << len(data).bit_length() - 1)
        fields[name] = kind, offset + gap
        chunks += [bytes(gap), data]
        offset += gap + len(data)
    return ObjectType(cls, fields), b"".join([*chunks, bytes(-offset % CACHE_LINE)])


@functools.cache
def _method(function: Any) -> type:
    """How numba types and calls a method."""
    callee = njit(function, forceinline=not hasattr(function, "out_of_line"), **INTERNAL)

    class Method(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            arguments = (self.this, *map(types.unliteral, arguments))
            return types.Dispatcher(callee).get_call_type(self.context, arguments, keywords).as_method()

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return context.get_function(types.Dispatcher(callee), signature)(builder, arguments)

    return Method


def _mark(builder: ir.IRBuilder, access: ir.Instruction, owner: str) -> ir.Instruction:
    """Tell LLVM that different attributes never overlap, so that it can keep them in registers."""
    node = builder.module.add_metadata
    zero = ir.IntType(64)(0)
    attribute = node([owner, node(["aos"]), zero])
    access.set_metadata("tbaa", node([attribute, attribute, zero]))
    return access


def _load(context: Any, builder: ir.IRBuilder, address: ir.Value, kind: types.Type, owner: str) -> ir.Value:
    if isinstance(kind, Address):
        return address
    stored = context.get_data_type(kind)
    data = builder.load(builder.bitcast(address, stored.as_pointer()), align=1)
    return context.data_model_manager[kind].from_data(builder, _mark(builder, data, owner))


def _store(
    context: Any, builder: ir.IRBuilder, address: ir.Value, kind: types.Type, value: ir.Value, owner: str
) -> None:
    if isinstance(kind, Address):
        raise TypeError(f"Compiled code cannot replace {owner}. Assign to its items instead.")
    data = context.data_model_manager[kind].as_data(builder, value)
    _mark(builder, builder.store(data, builder.bitcast(address, data.type.as_pointer()), align=1), owner)


def _offset(builder: ir.IRBuilder, base: ir.Value, index: Any, stride: int = 1) -> ir.Value:
    word = ir.IntType(64)
    return builder.gep(
        base, [builder.mul(word(index) if isinstance(index, int) else index, word(stride))], inbounds=True
    )


@infer_getattr
class _Attributes(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, owner: ObjectType, name: str) -> types.Type | None:
        if name in owner.fields:
            return owner.fields[name][0]
        return (
            types.BoundFunction(_method(getattr(owner.cls, name)), owner)
            if hasattr(owner.cls, name)
            else None
        )


@lower_getattr_generic(ObjectType)
def _get_attribute(
    context: Any, builder: ir.IRBuilder, owner: ObjectType, base: ir.Value, name: str
) -> ir.Value:
    kind, offset = owner.fields[name]
    return _load(context, builder, _offset(builder, base, offset), kind, f"{owner.cls.__name__}.{name}")


@lower_setattr_generic(ObjectType)
def _set_attribute(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any, name: str) -> None:
    owner, given = signature.args
    kind, offset = owner.fields[name]
    value = context.cast(builder, arguments[1], given, kind)
    _store(
        context, builder, _offset(builder, arguments[0], offset), kind, value, f"{owner.cls.__name__}.{name}"
    )


@builtin(operator.getitem, ListType, types.Integer)
def _get_item(items: ListType, index: types.Type) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, base: ir.Value, index: ir.Value) -> ir.Value:
        return _load(context, builder, _offset(builder, base, index, items.stride), items.item, items.owner)

    return items.item(items, types.int64), generate


@builtin(operator.setitem, ListType, types.Integer, types.Type)
def _set_item(items: ListType, index: types.Type, value: types.Type) -> Any:
    def generate(
        context: Any, builder: ir.IRBuilder, base: ir.Value, index: ir.Value, value: ir.Value
    ) -> Any:
        _store(context, builder, _offset(builder, base, index, items.stride), items.item, value, items.owner)
        return context.get_dummy_value()

    return types.none(items, types.int64, items.item), generate


@builtin(len, ListType)
def _length(items: ListType) -> Any:
    return types.int64(items), lambda context, builder, base: ir.IntType(64)(items.length)
