"""Hashing data by value: alike in every process, and wherever the project lies."""

import copyreg
import ctypes
import datetime
import functools
import io
import logging
import marshal
import math
import os
import pickle
import random
import re
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Collection, Iterator, MappingView
from itertools import chain
from pathlib import Path, PurePath
from types import FunctionType, MappingProxyType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import psutil
from xxhash import xxh3_128

from frace.targets.python.ownership import is_own
from frace.targets.python.reach import attributes, wrapped
from frace.targets.python.scratch import Scratch

NUMBERS = {int, float, complex, bool, bytes, type(None), type(...)}
ATOMS = NUMBERS | {str}
# Known by their class alone, since their state differs between two runs of one program.
PASSING = (
    *(io.IOBase, Iterator, random.Random, type(os.environ), tempfile.TemporaryDirectory),
    *(logging.Filterer, logging.LoggerAdapter),
)
PASSING_MODULES = ("numpy.random", "queue", "threading", "multiprocessing", "concurrent", "tqdm", "loguru")
LONG = 32  # items, from which a list of numbers or of texts is hashed at once
GLANCE = 50  # values, by which the members of a set are put in order
BLOCK_BYTES = 2**24


class Hasher:
    """`code` gives the contents of functions, classes and modules, and None for other values."""

    def __init__(self, code: Callable[[Any], list[Any] | None], scratch: Scratch, project: Path):
        self._code, self._scratch = code, scratch
        folders = [re.escape(str(each)) for each in (project, project.resolve()) if each != each.parent]
        temporary = re.escape(tempfile.gettempdir()) + r"/tmp\w{8}"
        self._places = re.compile(f"(?:{'|'.join([*folders, temporary])})(?![^/\\s\\0])")
        self._born = psutil.Process().create_time() - 2  # which is known to a second or so
        self._arrays: dict[int, tuple[bytes, Any]] = {}
        self._probe: _Probe | None = None

    def digest(self, value: Any, limit: float = math.inf) -> str:
        """Without recursion, as data may be linked to any depth."""
        digest, stack = xxh3_128(), [value]
        seen: dict[Any, tuple[int, Any]] = {}  # holds the values, so that no id is used twice
        while stack and (limit := limit - 1) > 0:
            value = stack.pop()
            if type(value) in ATOMS:
                digest.update(marshal.dumps(self._steady(value), 2))  # later versions note interning
                continue
            key = (id(value.__func__), id(value.__self__)) if type(value) is MethodType else id(value)
            if key in seen:
                digest.update(b"@%d" % seen[key][0])
                continue
            contents = self._contents(value, limit < math.inf)
            # Whether equal tuples or flat values are one object is an accident.
            if type(value) is not tuple and (len(contents) > LONG or not {*map(type, contents)} <= ATOMS):
                seen[key] = len(seen), value
            digest.update(b"(%d" % len(contents))
            stack += reversed(contents)
        return digest.hexdigest()[:16]

    def _steady(self, atom: Any) -> Any:
        if type(atom) is str and "/" in atom:
            return self._places.sub(".", atom)
        return "now" if type(atom) is float and self._born < atom <= time.time() else atom

    def _contents(self, value: Any, glancing: bool) -> list[Any]:
        kind = type(value)
        if self._scratch.holds(value):
            return ["scratch"]
        if kind in (list, tuple):
            return [kind.__name__, *_packed(value)]
        if kind in (set, frozenset, dict, MappingProxyType) and glancing and not _flat(value):
            return [len(value)]
        if kind in (set, frozenset):
            return ["set", *_packed(self._ordered(value))]
        if kind in (dict, MappingProxyType):
            keys = self._ordered([key for key in value if not self._is_scratch(value, key)])
            return ["dict", *_packed(keys), *_packed([value[key] for key in keys])]
        if (contents := self._code(value)) is not None:
            return contents
        try:
            return self._object(value)
        except Exception:  # it cannot be pickled: a lock, a connection
            return [kind, self._state(value, attributes(value))] if is_own(kind) else [kind]

    def _object(self, value: Any) -> list[Any]:
        kind, numpy = type(value), sys.modules.get("numpy")
        if not is_own(kind) and (isinstance(value, PASSING) or kind.__module__.startswith(PASSING_MODULES)):
            return [kind]
        if isinstance(value, PurePath):
            return ["path", str(value)]
        if kind is datetime.datetime and self._steady(value.timestamp()) == "now":
            return ["now"]
        if isinstance(value, ctypes.CDLL):
            file = Path(value._name or "")
            return [kind, file.name, file.read_bytes() if file.is_file() else None]
        if isinstance(value, MappingView):
            return [kind, list(value)]  # type: ignore[call-overload]
        if isinstance(value, memoryview):
            return [value.tobytes()]
        if numpy and kind in (numpy.ndarray, numpy.memmap):
            return [str(value.dtype), str(value.shape), *self._array(value)]
        if kind.__module__.startswith("torch") and hasattr(kind, "numpy"):  # its pickle holds an address
            return [kind, value.numpy(force=True)]
        return self._pickled(value)

    def _pickled(self, value: Any) -> list[Any]:
        """What pickle would save. Raises where pickle would."""
        kind = type(value)
        reducer = copyreg.dispatch_table.get(kind)
        reduced: Any = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(reduced, str):
            return [kind, reduced]
        maker, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
        if (
            type(state) is dict
            and not is_own(kind)
            and not isinstance(value, dict | Namespace | SimpleNamespace)
        ):
            self._require_picklable(state)  # beside a lock or a socket, a library keeps addresses and pids
        states = [self._state(value, each) for each in (state if type(state) is tuple else [state])]
        return [maker, arguments, *filter(_is_set, states), list(items or ()), dict(pairs or ())]

    def _require_picklable(self, state: Any) -> None:
        """The pickler remembers what has passed. A new one would walk a linked graph for each node."""
        probe, self._probe = self._probe or _Probe(), None
        probe.dump(state)
        self._probe = probe

    def _state(self, owner: Any, state: Any) -> Any:
        if type(state) is not dict:
            return state
        kind = type(owner)
        return {
            name: value
            for name, value in state.items()
            if not self._is_scratch(owner, name)
            and name not in ("__module__", "__doc__")  # copied from a function by a decorator
            and not isinstance(getattr(kind, str(name), None), functools.cached_property)
            and not (kind.__module__.startswith("scipy.sparse") and name.startswith("_has_"))
        }

    def _is_scratch(self, owner: Any, key: Any) -> bool:
        return type(key) in (str, int) and self._scratch.holds(owner, key)

    def _array(self, array: Any) -> list[Any]:
        if array.dtype.names:  # the padding between fields holds anything
            return [array[name] for name in array.dtype.names]
        if array.dtype.hasobject:
            return _packed(array.ravel().tolist())
        if id(array) not in self._arrays:
            turned = array.flags.f_contiguous and not array.flags.c_contiguous
            rows = array.T if turned else array.reshape(array.shape or 1)
            digest, step = xxh3_128(bytes(turned)), BLOCK_BYTES // max(rows[:1].nbytes, 1) + 1
            for first in range(0, len(rows), step):
                digest.update(rows[first : first + step].ravel().view("u1"))
            self._arrays[id(array)] = digest.digest(), array
        return [self._arrays[id(array)][0]]

    def _ordered(self, items: Collection[Any]) -> list[Any]:
        """The order of a set, and of a dictionary made from one, depends on the process."""
        return sorted(items, key=repr if _flat(items) else functools.partial(self.digest, limit=GLANCE))


class _Probe(pickle.Pickler):
    """Pickles the libraries' part of a value, to nowhere."""

    def __init__(self) -> None:
        super().__init__(SimpleNamespace(write=len), 5, buffer_callback=lambda _: False)

    def reducer_override(self, value: Any) -> Any:
        by_value = (
            isinstance(value, FunctionType | ModuleType | type) or is_own(type(value)) or wrapped(value)
        )
        return (int, ()) if by_value and value is not int else NotImplemented


def _is_set(state: Any) -> bool:
    return state is not None and not (type(state) is dict and not state)


def _flat(items: Collection[Any]) -> bool:
    kinds = {*map(type, items)}
    return ({*map(type, chain.from_iterable(items))} if kinds == {tuple} else kinds) <= ATOMS


def _packed(items: Any) -> list[Any]:
    if len(items) > LONG:
        kinds = {*map(type, items)}
        if kinds == {str}:
            return ["texts", len(items), "\0".join(items)]
        if kinds <= {list, tuple}:
            kinds = {*map(type, chain.from_iterable(items))}
        if kinds <= NUMBERS:
            return ["numbers", xxh3_128(marshal.dumps(items, 2)).digest()]
    return list(items)
