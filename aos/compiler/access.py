"""How compiled code reaches attributes, items and methods.

In this package's own code, indices into its own lists are not checked, and none is negative.
"""

import functools
import operator
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import infer_getattr, lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.np.arrayobj import populate_array

from aos.compiler.builtin import WORD, builtin, fail_if
from aos.compiler.layout import Address, ListType, ObjectType

# Division by zero must not raise and nothing may be allocated: either would slow the loops down.
OPTIONS = {"error_model": "numpy", "_nrt": False, "boundscheck": False}
INTERNAL = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
INDEX = (types.Integer, types.Boolean)
NUMBERS = {bool: types.Boolean, int: types.Integer, float: types.Float}  # from narrow to wide


class NarrowError(Exception):
    """An attribute is given a value that its type cannot hold, as when a count becomes a mean."""

    def __init__(self, owner: str, needed: type) -> None:
        super().__init__(f"{owner} cannot hold a {needed.__name__}.")
        self.owner, self.needed = owner, needed


@functools.cache
def method(function: Any) -> type:
    """How numba types and calls a method of this package."""
    return bound(njit(function, forceinline=not hasattr(function, "out_of_line"), **OPTIONS, **INTERNAL))


def bound(callee: Any) -> type:
    """How numba types and calls a compiled function as a method."""

    class Method(AbstractTemplate):
        key = staticmethod(callee.py_func)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            arguments = (self.this, *map(types.unliteral, arguments))
            return types.Dispatcher(callee).get_call_type(self.context, arguments, keywords).as_method()

    @lower_builtin(callee.py_func, types.VarArg(types.Any))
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
    if isinstance(kind, types.Array):
        return _array(context, builder, address, kind)
    stored = context.get_data_type(kind)
    data = builder.load(builder.bitcast(address, stored.as_pointer()), align=1)
    return context.data_model_manager[kind].from_data(builder, _mark(builder, data, owner))


def _header(context: Any, builder: ir.IRBuilder, base: ir.Value, axes: int) -> list[ir.Value]:
    """What stands for items that lie elsewhere: their address, then their count along each axis."""
    places = [shifted_address(builder, base, 8 * word) for word in range(1 + axes)]
    address, *shape = (load(context, builder, place, types.int64, "header") for place in places)
    return [builder.inttoptr(address, base.type), *shape]


def _array(context: Any, builder: ir.IRBuilder, base: ir.Value, kind: types.Array) -> ir.Value:
    data, *shape = _header(context, builder, base, kind.ndim)
    size = WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    strides = [functools.reduce(builder.mul, shape[axis + 1 :], size) for axis in range(kind.ndim)]
    array = context.make_array(kind)(context, builder)
    populate_array(array, builder.bitcast(data, array.data.type), shape, strides, size, meminfo=None)
    return array._getvalue()


def _rank(kind: types.Type) -> int:
    kind = kind.type if isinstance(kind, types.Optional) else kind
    return next((rank for rank, family in enumerate(NUMBERS.values()) if isinstance(kind, family)), 0)


def store(
    context: Any, builder: ir.IRBuilder, address: ir.Value, kind: types.Type, value: ir.Value, owner: str
) -> None:
    data = context.data_model_manager[kind].as_data(builder, value)
    _mark(builder, builder.store(data, builder.bitcast(address, data.type.as_pointer()), align=1), owner)


def check_fit(given: types.Type, kind: types.Type, owner: str) -> None:
    """Whether `owner`, of that `kind`, can be given such a value. A cast would drop a fraction unasked."""
    if isinstance(kind, Address | types.Array):
        raise TypeError(f"What {owner} holds cannot be replaced. Assign to its items, as in a[:] = b.")
    if _rank(given) > _rank(kind):
        raise NarrowError(owner, list(NUMBERS)[_rank(given)])


def shifted_address(builder: ir.IRBuilder, base: ir.Value, index: Any, stride: int = 1) -> ir.Value:
    return builder.gep(
        base, [builder.mul(WORD(index) if isinstance(index, int) else index, WORD(stride))], inbounds=True
    )


def contents(context: Any, builder: ir.IRBuilder, items: ListType, base: ir.Value) -> list[ir.Value]:
    """The address of the first item, and the count."""
    return _header(context, builder, base, 1) if items.length is None else [base, WORD(items.length)]


def _item_address(
    context: Any, builder: ir.IRBuilder, items: ListType, base: ir.Value, index: ir.Value
) -> ir.Value:
    first, count = contents(context, builder, items, base)
    if context.enable_boundscheck or type(items) is not ListType:
        # As in Python, a negative index counts from the end. The common case takes one comparison.
        place = cgutils.alloca_once_value(builder, index)
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, count)):
            from_end = builder.add(index, count)
            outside = builder.icmp_unsigned(">=", from_end, count)
            fail_if(context, builder, outside, IndexError, f"An index is outside {items.owner}.")
            builder.store(from_end, place)
        index = builder.load(place)
    return shifted_address(builder, first, index, items.stride)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, owner: ObjectType, name: str) -> types.Type | None:
        if name in owner.fields:
            return owner.fields[name][0]
        if type(owner) is ObjectType and hasattr(owner.cls, name):
            return types.BoundFunction(method(getattr(owner.cls, name)), owner)
        return None


@lower_getattr_generic(ObjectType)
def get_attribute(
    context: Any, builder: ir.IRBuilder, owner: ObjectType, base: ir.Value, name: str
) -> ir.Value:
    kind, offset = owner.fields[name]
    return load(context, builder, shifted_address(builder, base, offset), kind, owner.label(name))


@lower_setattr_generic(ObjectType)
def _set_attribute(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any, name: str) -> None:
    owner, (base, value) = signature.args[0], arguments
    kind, offset = owner.fields[name]
    store(context, builder, shifted_address(builder, base, offset), kind, value, owner.label(name))


@builtin(operator.getitem, ListType, INDEX)
def _get_item(items: ListType, index: types.Type) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, base: ir.Value, index: ir.Value) -> ir.Value:
        address = _item_address(context, builder, items, base, index)
        return load(context, builder, address, items.item, items.owner)

    return items.item(items, types.int64), generate


@builtin(operator.setitem, ListType, INDEX, types.Type)
def _set_item(items: ListType, index: types.Type, given: types.Type) -> Any:
    def generate(
        context: Any, builder: ir.IRBuilder, base: ir.Value, index: ir.Value, value: ir.Value
    ) -> Any:
        check_fit(given, items.item, items.owner)
        value = context.cast(builder, value, given, items.item)
        address = _item_address(context, builder, items, base, index)
        store(context, builder, address, items.item, value, items.owner)
        return context.get_dummy_value()

    return types.none(items, types.int64, given), generate


@builtin(len, ListType)
def _length(items: ListType) -> Any:
    return types.int64(items), lambda context, builder, base: contents(context, builder, items, base)[1]
