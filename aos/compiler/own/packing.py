"""Where the attributes of a user's objects lie in memory, and how they are read back."""

import ctypes
import functools
import inspect
import struct
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.extending import models, register_model
from numba.np.numpy_support import as_dtype

from aos.bits import Bits
from aos.compiler.access import NUMBERS
from aos.compiler.layout import (
    SCALARS,
    BitsType,
    Fields,
    ListType,
    ObjectType,
    Packed,
    Packer,
    joined,
    laid_out,
)
from aos.compiler.own.lists import OwnList
from aos.sources import class_attributes, code_digest, is_own

Widths = dict[str, type]  # for each attribute, the widest of bool, int and float that it is known to hold
Pairs = tuple[tuple[str, Any], ...]
NUMPY_NUMBERS = {"b": bool, "i": int, "u": int, "f": float}


class OwnObject(ObjectType):
    """`constants` are frozen into the code. The `unfit` attributes are left out, each for its reason."""

    def __init__(self, cls: type, fields: Fields, code: str, constants: Pairs, unfit: Pairs) -> None:
        self.code, self.constants, self.unfit = code, dict(constants), dict(unfit)
        super().__init__(cls, fields, code, constants, unfit)


register_model(OwnObject)(models.OpaqueModel)
_object_type, _list_type = functools.lru_cache(256)(OwnObject), functools.cache(OwnList)


def wider(*kinds: type) -> type:
    return max(kinds, key=list(NUMBERS).index)


def _number(cls: type) -> type | None:
    if issubclass(cls, np.generic):
        return NUMPY_NUMBERS.get(np.dtype(cls).kind)
    return cls if cls in NUMBERS else None


def _is_object(value: Any) -> bool:
    return hasattr(value, "__dict__") and not (
        callable(value) or inspect.ismodule(value) or type(value) is Bits
    )


def _attributes(value: Any) -> dict[str, Any]:
    """Its own, and the constants of its class. A list there is shared, so it must not change."""
    inherited = {
        name: tuple(each) if isinstance(each, list) else each
        for name, each in class_attributes(type(value)).items()
        if not hasattr(each, "__get__") and not callable(each)
    }
    return inherited | vars(value)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) or (type(value) is tuple and {*map(type, value)} == {str})


class Survey:
    """What the attributes of a user's objects hold. All objects of one class share one layout."""

    def __init__(self, root: Any) -> None:
        self.widths: Widths = {}
        self.lengths: dict[str, set[int]] = defaultdict(set)
        self.unfit: dict[str, str] = {}
        self._holders: dict[int, str] = {}
        for each in self._outermost(root):
            self._visit(each, "")

    def widen(self, widths: Widths) -> None:
        for owner, width in widths.items():
            self.widths[owner] = wider(width, self.widths.get(owner, bool))

    def _outermost(self, value: Any) -> Iterator[Any]:
        if is_own(type(value)):
            yield value
        else:
            for each in filter(_is_object, vars(value).values()):
                yield from self._outermost(each)

    def _visit(self, value: Any, owner: str) -> None:
        if width := _number(type(value)):
            self.widen({owner: width})
        elif isinstance(value, list | np.ndarray) or _is_object(value):
            if id(value) in self._holders:
                first = self._holders[id(value)]
                self.unfit[owner.rstrip("[]")] = (
                    f"shares a list or object with {first.rstrip('[]')}. Make each anew"
                )
                return
            self._holders[id(value)] = owner or type(value).__name__
        if isinstance(value, list | tuple):
            self._visit_items(value, owner)
        elif _is_object(value) and is_own(type(value)):
            for name, each in _attributes(value).items():
                self._visit(each, f"{type(value).__name__}.{name}")

    def _visit_items(self, items: list[Any] | tuple[Any, ...], owner: str) -> None:
        self.lengths[owner].add(len(items))
        widths = [_number(cls) for cls in set(map(type, items))]
        if widths and all(widths):
            self.widen({f"{owner}[]": wider(*filter(None, widths))})
        else:
            for each in items:
                self._visit(each, f"{owner}[]")


class OwnPacker(Packer):
    """A list with an item for each operator lies in its object, so that loops over it are unrolled.

    Any other lies apart, so that all its lengths share their compiled code.
    """

    def __init__(self, survey: Survey, operators: int) -> None:
        self._survey, self._operators = survey, operators
        self._apart: list[np.ndarray] = []

    def pack_object(self, value: Any) -> Packed:
        cls: type = type(value)
        if not is_own(cls):
            return super().pack_object(value)
        packed, constants, unfit = {}, {}, {}
        for name, each in _attributes(value).items():
            owner = f"{cls.__name__}.{name}"
            if owner in self._survey.unfit:
                unfit[name] = self._survey.unfit[owner]
            elif _is_text(each):
                constants[name] = each
            else:
                try:
                    packed[name] = self._attribute(each, owner)
                except TypeError as error:
                    unfit[name] = str(error)
                except (OverflowError, struct.error):
                    unfit[name] = "holds a whole number of over 63 bits. Keep a bit string as a list of bits"
        fields, data = laid_out(packed)
        kind = _object_type(cls, fields, code_digest(cls), tuple(constants.items()), tuple(unfit.items()))
        return Packed(kind, data)

    def _attribute(self, value: Any, owner: str) -> Packed:
        if _number(type(value)):
            return self.pack(self._survey.widths[owner](value))
        if isinstance(value, list | tuple):
            return self._list(value, owner)
        if isinstance(value, np.ndarray) and value.dtype.kind in NUMPY_NUMBERS:
            kind = types.Array(from_dtype(value.dtype), value.ndim, "C")
            return Packed(kind, self._header(value.tobytes(), *value.shape))
        if isinstance(value, Bits) or _is_object(value):
            return self.pack(value)
        if value is None:
            raise TypeError("starts as None. Start it as a number, such as -1")
        raise TypeError(
            f"holds a {type(value).__name__}. Use numbers, lists, arrays and objects of your classes"
        )

    def _list(self, items: list[Any] | tuple[Any, ...], owner: str) -> Packed:
        if not items:
            raise TypeError("starts empty, and a list cannot grow. Make it at its full length in __init__")
        if all(map(_number, set(map(type, items)))):
            item, code = SCALARS[self._survey.widths[f"{owner}[]"]]
            data = np.array(items, code).tobytes()
        else:
            item, data = joined([self._attribute(each, f"{owner}[]") for each in items])
        inside = self._survey.lengths[owner] == {self._operators}
        kind = _list_type(item, len(data) // len(items), len(items) if inside else None, f"{owner}[]")
        return Packed(kind, data if inside else self._header(data, len(items)))

    def _header(self, data: bytes, *shape: int) -> bytes:
        self._apart.append(np.frombuffer(data, np.uint8).copy())
        return np.array([self._apart[-1].ctypes.data, *shape], np.int64).tobytes()


def unpacked(like: Any, kind: types.Type, address: int) -> Any:
    """The value at the address, in place of `like`, which was packed as that type. Objects are changed."""
    if isinstance(kind, ObjectType):
        for name, (field, offset) in kind.fields.items():
            setattr(like, name, unpacked(getattr(like, name), field, address + offset))
        return like
    if isinstance(kind, BitsType):
        value = int.from_bytes(ctypes.string_at(address, kind.width // 8), sys.byteorder)
        return Bits(value, kind.block_width, kind.blocks)
    if isinstance(kind, types.Array) or (isinstance(kind, ListType) and kind.length is None):
        address = ctypes.c_int64.from_address(address).value
    if isinstance(like, np.ndarray):
        return np.frombuffer(ctypes.string_at(address, like.nbytes), like.dtype).reshape(like.shape).copy()
    if isinstance(kind, ListType):
        items = [unpacked(each, kind.item, address + place * kind.stride) for place, each in enumerate(like)]
        return tuple(items) if isinstance(like, tuple) else items
    dtype = as_dtype(kind)
    return np.frombuffer(ctypes.string_at(address, dtype.itemsize), dtype).item()
