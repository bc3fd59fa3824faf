"""A user's lists in compiled code. They do what Python's do, except change their length."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, overload, overload_method, register_model

from aos.compiler.access import contents, load, shifted_address
from aos.compiler.builtin import WORD
from aos.compiler.layout import ListType

CHECKED = {"_nrt": True, "boundscheck": True, "error_model": "python", "forceinline": True}


class OwnList(ListType, types.IterableType):
    @property
    def dtype(self) -> types.Type:
        return self.item

    @property
    def iterator_type(self) -> "_Iterator":
        return _Iterator(self)


class _Iterator(types.SimpleIteratorType):
    def __init__(self, items: OwnList) -> None:
        self.items = items
        super().__init__(f"iter({items})", items.item)


register_model(OwnList)(models.OpaqueModel)


@register_model(_Iterator)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, kind: _Iterator) -> None:
        super().__init__(
            manager, kind, [("base", kind.items), ("place", types.EphemeralPointer(types.int64))]
        )


@lower_builtin("getiter", OwnList)
def _iterate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    iterator = context.make_helper(builder, signature.return_type)
    iterator.base, iterator.place = arguments[0], cgutils.alloca_once_value(builder, WORD(0))
    return iterator._getvalue()


@lower_builtin("iternext", _Iterator)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any, result: Any) -> None:
    iterator, items = context.make_helper(builder, signature.args[0], arguments[0]), signature.args[0].items
    (first, count), place = contents(context, builder, items, iterator.base), builder.load(iterator.place)
    more = builder.icmp_signed("<", place, count)
    result.set_valid(more)
    with builder.if_then(more):
        address = shifted_address(builder, first, place, items.stride)
        result.yield_(load(context, builder, address, items.item, items.owner))
        builder.store(builder.add(place, WORD(1), flags=["nsw"]), iterator.place)


@overload(operator.getitem, jit_options=CHECKED, strict=False)
def _get_slice(items: Any, part: Any) -> Any:
    def get(items: Any, part: slice) -> Any:
        return [items[place] for place in range(*part.indices(len(items)))]

    return get if isinstance(items, OwnList) and isinstance(part, types.SliceType) else None


@overload(operator.setitem, jit_options=CHECKED, strict=False)
def _set_slice(items: Any, part: Any, values: Any) -> Any:
    def assign(items: Any, part: slice, values: Any) -> None:
        places = range(*part.indices(len(items)))
        if len(places) != len(values):
            raise ValueError("A list cannot change its length in compiled code.")
        for number, place in enumerate(places):
            items[place] = values[number]

    return assign if isinstance(items, OwnList) and isinstance(part, types.SliceType) else None


@overload(operator.contains, jit_options=CHECKED, strict=False)
def _contains(items: Any, value: Any) -> Any:
    return (lambda items, value: items.count(value) > 0) if isinstance(items, OwnList) else None


@overload(sum, jit_options=CHECKED, strict=False)
def _sum(items: Any) -> Any:
    def add(items: Any) -> Any:
        total = 0
        for item in items:
            total += item
        return total

    return add if isinstance(items, OwnList) else None


@overload_method(OwnList, "copy", jit_options=CHECKED, strict=False)
def _copy(items: Any) -> Any:
    return lambda items: items[:]


@overload_method(OwnList, "count", jit_options=CHECKED, strict=False)
def _count(items: Any, value: Any) -> Any:
    def count(items: Any, value: Any) -> int:
        found = 0
        for item in items:
            found += item == value
        return found

    return count


@overload_method(OwnList, "index", jit_options=CHECKED, strict=False)
def _index(items: Any, value: Any) -> Any:
    def index(items: Any, value: Any) -> int:
        for place, item in enumerate(items):
            if item == value:
                return place
        raise ValueError("The value is not in the list.")

    return index
