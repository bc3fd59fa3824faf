"""A hash of a Python callable: its source, its helpers in the same module, and the values bound to it."""

import functools
import hashlib
import inspect
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

import joblib


def fingerprint(function: Any) -> str:
    return _short_hash("\n".join(_parts(function, {})))


def constants(function: FunctionType) -> str:
    """A hash of the plain global values that a function reads."""
    values = {name: function.__globals__.get(name) for name in _names(function.__code__)}
    plain = {name: value for name, value in values.items() if isinstance(value, str | int | float)}
    return _short_hash(repr(plain))


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[str]:
    if not callable(value) or inspect.isclass(value):
        yield _state(value)
        return
    value = inspect.unwrap(value)
    if id(value) in seen:
        return
    seen[id(value)] = value
    if isinstance(value, functools.partial):
        bound = [value.func, *value.args, *value.keywords, *value.keywords.values()]
    elif inspect.ismethod(value):
        bound = [value.__func__, *getattr(value.__self__, "__dict__", {}).values()]
    elif inspect.isfunction(value):
        yield _source(value)
        bound = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values(), *_enclosed(value)]
        bound += _helpers(value)
    elif inspect.ismethod(value.__call__):
        bound = [value.__call__]
    else:
        yield _state(value)
        return
    for each in bound:
        yield from _parts(each, seen)


def _source(function: FunctionType) -> str:
    # A lambda's source is the whole line around it, which may hold a budget or another lambda.
    if function.__name__ != "<lambda>":
        with suppress(OSError):
            return inspect.getsource(function)
    return _bytecode(function.__code__)


def _bytecode(code: CodeType) -> str:
    values = [_bytecode(each) if inspect.iscode(each) else _state(each) for each in code.co_consts]
    return f"{code.co_code.hex()} {code.co_names} {values}"


def _enclosed(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            yield cell.cell_contents


def _helpers(function: FunctionType) -> list[FunctionType]:
    used = [function.__globals__.get(name) for name in _names(function.__code__)]
    return [each for each in used if inspect.isfunction(each) and each.__globals__ is function.__globals__]


def _names(code: CodeType) -> list[str]:
    inner = [name for each in code.co_consts if inspect.iscode(each) for name in _names(each)]
    return sorted({*code.co_names, *inner})


def _state(value: Any) -> str:
    if isinstance(value, frozenset):
        value = set(value)  # joblib sorts only sets, and the order of the others differs between processes
    try:
        return joblib.hash(value)
    except Exception:  # a module, a local class: what cannot be pickled is known by its name
        return getattr(value, "__name__", type(value).__name__)


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
