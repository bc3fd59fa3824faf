"""Pickling the libraries' objects that pickle refuses, copies needlessly or gets wrong."""

import ctypes
import fcntl
import functools
import gc
import io
import mmap
import os
import pickle
from typing import Any

import numpy as np

SHARED_BYTES = 2**16  # smaller arrays are copied


def reduce(value: Any) -> Any:
    """As for pickle's `reducer_override`, or None."""
    if isinstance(value, ctypes.CDLL):
        raise pickle.PicklingError("a loaded library is an address in this process")
    if type(value) is np.memmap and isinstance(value.base, mmap.mmap) and value.mode != "c":
        order = "F" if np.isfortran(value) else "C"
        mode = "r" if value.mode == "r" else "r+"
        return np.memmap, (value.filename, value.dtype, mode, value.offset, value.shape, order)
    if type(value) in (np.ndarray, np.memmap) and value.nbytes >= SHARED_BYTES and not value.dtype.hasobject:
        # numpy would copy these into the pickle.
        return np.array(value, copy=None if value.flags.forc else True).__reduce_ex__(5)
    if type(value) is functools.cached_property:
        return functools.cached_property, (value.func,), {"attrname": value.attrname}
    if isinstance(value, io.TextIOWrapper) and isinstance(getattr(value, "name", None), str):
        return _log_file(value)
    return None


def _log_file(file: io.TextIOWrapper) -> Any:
    """Workers append to a file that the caller is writing. So must the caller, or it would overwrite them."""
    if file.closed or file.readable() or not os.path.isfile(file.name):  # noqa: PTH113
        return None
    if not os.path.samestat(os.stat(file.name), os.fstat(file.fileno())):  # noqa: PTH116
        return None
    file.flush()
    fcntl.fcntl(file, fcntl.F_SETFL, fcntl.fcntl(file, fcntl.F_GETFL) | os.O_APPEND)
    return open, (file.name, "a", 1, file.encoding, file.errors)


def keep_if_small(large: list[memoryview], buffer: pickle.PickleBuffer) -> bool:
    if buffer.raw().nbytes < SHARED_BYTES:
        return True
    large.append(buffer.raw())
    return False


def cached_results(function: Any) -> dict[tuple[Any, ...], Any]:
    """What functools.cache remembers for calls without keywords. It offers no way to list its keys."""
    size = function.cache_info().currsize
    if not size or function.cache_parameters()["typed"]:
        return {}
    tables = [
        each for each in gc.get_referents(function) if type(each) is dict and each is not vars(function)
    ]
    keys = [key if isinstance(key, tuple) else (key,) for key in tables[-1]] if tables else []
    calls = [tuple(key) for key in keys if object not in map(type, key)]
    return {call: function(*call) for call in calls} if len(keys) == size else {}
