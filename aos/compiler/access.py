"""How compiled code reaches attributes, items and methods. Indices are not checked, and none is negative."""

import functools
import operator
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import lower_builtin

from aos.compiler.builtin import WORD, builtin
from aos.compiler.layout import Address, ListType, ObjectType

# Division by zero must not raise and nothing may be allocated: either would slow the loops down.
OPTIONS = {"error_model": "numpy", "_nrt": False}
INTERNAL = OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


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
    zero = WORD(0)
    attribute = node([owner, node(["aos"]), zero])
    access.set_metadata("tbaa", node([attribute, attribute, zero]))
    return access


def load(context: Any, builder: ir.IRBuilder, address: ir.Value, kind: types.Type, owner: str) -> ir.Value:
    if isinstance(kind, Address):
        return address
    stored = context.get_data_type(kind)
    data = builder.load(builder.bitcast(address, stored.as_pointer()), align=1)
    return context.data_model_manager[kind].from_data(builder, _mark(builder, data, owner))


def store(
    context: Any, builder: ir.IRBuilder, address: ir.Value, kind: types.Type, value: ir.Value, owner: str
) -> None:
    if isinstance(kind, Address):
        raise TypeError(f"Compiled code cannot replace {owner}. Assign to its items instead.")
    data = context.data_model_manager[kind].as_data(builder, value)
    _mark(builder, builder.store(data, builder.bitcast(address, data.type.as_pointer()), align=1), owner)


def shifted_address(builder: ir.IRBuilder, base: ir.Value, index: Any, stride: int = 1) -> ir.Value:
    return builder.gep(
        base, [builder.mul(WORD(index) if isinstance(index, int) else index, WORD(stride))], inbounds=True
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
    return load(
        context, builder, shifted_address(builder, base, offset), kind, f"{owner.cls.__name__}.{name}"
    )


@lower_setattr_generic(ObjectType)
def _set_attribute(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any, name: str) -> None:
    owner, given = signature.args
    kind, offset = owner.fields[name]
    value = context.cast(builder, arguments[1], given, kind)
    store(
        context,
        builder,
        shifted_address(builder, arguments[0], offset),
        kind,
        value,
        f"{owner.cls.__name__}.{name}",
    )


@builtin(operator.getitem, ListType, types.Integer)
def _get_item(items: ListType, index: types.Type) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, base: ir.Value, index: ir.Value) -> ir.Value:
        return load(
            context, builder, shifted_address(builder, base, index, items.stride), items.item, items.owner
        )

    return items.item(items, types.int64), generate


@builtin(operator.setitem, ListType, types.Integer, types.Type)
def _set_item(items: ListType, index: types.Type, value: types.Type) -> Any:
    def generate(
        context: Any, builder: ir.IRBuilder, base: ir.Value, index: ir.Value, value: ir.Value
    ) -> Any:
        store(
            context,
            builder,
            shifted_address(builder, base, index, items.stride),
            items.item,
            value,
            items.owner,
        )
        return context.get_dummy_value()

    return types.none(items, types.int64, items.item), generate


@builtin(len, ListType)
def _length(items: ListType) -> Any:
    return types.int64(items), lambda context, builder, base: WORD(items.length)
