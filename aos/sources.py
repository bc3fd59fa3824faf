"""What a user's methods reach: helpers, constants and modules. Compiled code has all that frozen into it."""

import functools
import hashlib
import inspect
import sysconfig
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = [str(Path(__file__).parent), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))]


@functools.cache
def is_library(file: str) -> bool:
    return file.startswith("<frozen") or any(map(Path(file).is_relative_to, _LIBRARIES))


def package(value: Any) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return str(name).partition(".")[0]


def is_own(value: Any) -> bool:
    """Whether a class or a method is a user's."""
    return package(value) != "aos"


def is_helper(value: Any, home: str) -> bool:
    """Whether this is a function of the user's, whose class is from the package `home`."""
    return isinstance(value, FunctionType) and (
        package(value) == home or not is_library(value.__code__.co_filename)
    )


def is_namespace(value: Any, home: str) -> bool:
    """Whether this is a module of the user's, or a class in which constants and methods are looked up."""
    if isinstance(value, ModuleType):
        return package(value) == home or not is_library(getattr(value, "__file__", None) or __file__)
    return type(value) is type and value.__module__ != "builtins" and not _is_value(value)


def _is_value(cls: type) -> bool:
    return issubclass(cls, BaseException | tuple | np.generic | np.ndarray)


def plain(value: Any) -> Any:
    """A function that the user has compiled already is compiled again, with our checks."""
    return getattr(value, "py_func", value) if callable(value) else value


@functools.lru_cache(maxsize=1024)
def names_in(code: CodeType) -> tuple[str, ...]:
    inner = (name for each in code.co_consts if isinstance(each, CodeType) for name in names_in(each))
    return tuple(sorted({*code.co_names, *inner}))


def members(namespace: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """Those of the names that a module or class has."""
    return {name: getattr(namespace, name) for name in names if hasattr(namespace, name)}


def globals_of(function: FunctionType) -> dict[str, Any]:
    known = function.__globals__
    return {name: known[name] for name in names_in(function.__code__) if name in known}


def class_attributes(cls: type) -> dict[str, Any]:
    """The methods and constants of a class, with those that it inherits."""
    found = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
    return {name: value for name, value in found.items() if not name.startswith("__")}


def code_digest(cls: type) -> str:
    """Changes whenever the compiled methods of the class might."""
    description = _Description(package(cls))
    parts = [(name, *description.of(value, ())) for name, value in class_attributes(cls).items()]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


class _Description:
    def __init__(self, home: str) -> None:
        self.home = home
        self.seen: dict[object, int] = {}

    def of(self, value: Any, names: tuple[str, ...]) -> Iterator[object]:
        """`names` are those that the function at hand may look up in the value."""
        value = plain(value.__func__ if isinstance(value, staticmethod) else value)
        if is_helper(value, self.home):
            yield from self._once(value, self._function(value))
        elif is_namespace(value, self.home):
            yield from self._once((value, names), self._each(members(value, names), names))
        elif isinstance(value, list | tuple):
            yield from self._each(dict(enumerate(value)), names)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        elif inspect.isclass(value) and issubclass(value, Enum):
            yield list(value)
        elif isinstance(value, int | float | complex | str | bytes | np.generic | Enum | None):
            yield value
        else:
            yield getattr(value, "__module__", ""), getattr(value, "__name__", type(value).__name__)

    def _once(self, key: object, description: Iterator[object]) -> Iterator[object]:
        if key in self.seen:
            yield self.seen[key]
        else:
            self.seen[key] = len(self.seen)
            yield from description

    def _each(self, values: dict[Any, Any], names: tuple[str, ...]) -> Iterator[object]:
        for name, value in values.items():
            yield name, *self.of(value, names)

    def _function(self, function: FunctionType) -> Iterator[object]:
        names = names_in(function.__code__)
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        yield _instructions(function.__code__)
        yield from self._each(globals_of(function) | (function.__kwdefaults__ or {}), names)
        yield from self.of([function.__defaults__, enclosed], names)


def _instructions(code: CodeType) -> object:
    constants = [_instructions(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    place = code.co_filename, code.co_firstlineno, code.co_linetable  # compiled messages name it
    return code.co_code, code.co_names, code.co_varnames, constants, place
