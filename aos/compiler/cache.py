"""One compiled function for each layout, kept on disk."""

import functools
import types as python_types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import NativeValue, unbox

from aos.compiler.access import OPTIONS
from aos.compiler.layout import CACHE_LINE, ObjectType, Packer, digest

# numba notices edits only to the file of the outermost function, and every file here gets inlined.
SOURCE = digest([path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))])


class Instance:
    """A copy of an object that compiled code can work on."""

    def __init__(self, value: object, packer: Packer) -> None:
        self.packer = packer  # It holds the memory of items that lie outside their objects.
        self._numba_type_, data = packer.pack(value)
        self.memory = np.empty(len(data) + CACHE_LINE, np.uint8)
        start = -self.memory.ctypes.data % CACHE_LINE
        self.memory[start : start + len(data)] = np.frombuffer(data, np.uint8)
        self.address = self.memory.ctypes.data + start

    def bind(self, method: Callable[..., Any]) -> Callable[..., Any]:
        return functools.partial(dispatcher(method, self._numba_type_), self)


@unbox(ObjectType)
def _unbox(kind: ObjectType, instance: Any, context: Any) -> NativeValue:
    address = context.pyapi.object_getattr_string(instance, "address")
    pointer = context.pyapi.long_as_voidptr(address)
    context.pyapi.decref(address)
    return NativeValue(pointer)


@functools.cache
def dispatcher(method: Any, kind: ObjectType) -> Any:
    # numba names cache files after the function, and writes them without a lock. With a name for each
    # layout and source, two processes can only ever write the same code to the same file.
    copy = python_types.FunctionType(method.__code__, method.__globals__)
    copy.__qualname__ = f"{method.__name__}_{digest(kind, SOURCE)}"
    try:
        return numba.njit(copy, cache=True, nogil=True, **OPTIONS)
    except RuntimeError:  # There is no folder to write the cache to.
        return numba.njit(copy, nogil=True, **OPTIONS)


def is_off() -> bool:
    """Whether NUMBA_DISABLE_JIT asks for plain Python."""
    return bool(numba.config.DISABLE_JIT)


def compiled(value: object, method: Callable[..., Any]) -> Callable[..., Any]:
    """The method, compiled and bound to a copy of `value` that lasts from call to call."""
    return functools.partial(method, value) if is_off() else Instance(value, Packer()).bind(method)
