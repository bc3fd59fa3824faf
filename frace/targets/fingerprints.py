"""The fingerprint of a Python function: by value, all that it reaches in the user's own code."""

import enum
import functools
import hashlib
import sys
from collections import defaultdict
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from frace.targets.base import Fingerprint
from frace.targets.python.bytecode import Step, operations, uses
from frace.targets.python.digests import Hasher
from frace.targets.python.ownership import Namespace, in_library, is_own, is_script
from frace.targets.python.reach import (
    UNKNOWN,
    Global,
    attributes,
    enclosed,
    every_global,
    globals_read,
    innermost,
    step_into,
    wrapped,
)
from frace.targets.python.scratch import Scratch

PROJECT_MARKS = ("pyproject.toml", "setup.py", ".git")
# What Python keeps in a class for itself, apart from the names in double underscores.
BOOKKEEPING = {"_abc_impl", "_value2member_map_"}


def fingerprint(function: Any) -> Fingerprint:
    """Each global, function and class is a part of its own, so that a change can be named."""
    return _Parts(function).collect()


def digest(value: Any) -> str:
    """One hash for any value, with the user's code that it holds."""
    return _Parts(value).digest()


class _Parts:
    def __init__(self, function: Any):
        self._function, self._inner = function, innermost(function)
        self._home: Namespace = getattr(self._inner, "__globals__", {})
        self._scratch = Scratch(function)
        self._hasher = Hasher(self._contents, self._scratch, _project(self._home))
        self._waiting: list[tuple[str, Any]] = []
        self._known: dict[Any, Any] = {}  # holds the values, so that no id is used twice

    def collect(self) -> Fingerprint:
        name = getattr(self._inner, "__qualname__", type(self._inner).__name__).rpartition("<locals>.")[2]
        plain = isinstance(self._inner, FunctionType)
        code = tuple(operations(self._inner.__code__)) if plain else self._inner
        return self._hash({f"the function {name}": code, f"the values bound to {name}": self._function})

    def digest(self) -> str:
        self._inner = None  # its code has no part of its own here
        return self._hasher.digest(self._hash({"": self._function}))

    def _hash(self, first: dict[str, Any]) -> Fingerprint:
        self._waiting += first.items()
        digests = defaultdict(set)
        while self._waiting:
            part, value = self._waiting.pop()
            digests[part].add(self._hasher.digest(value))
        return {part: self._hasher.digest(sorted(digests[part])) for part in sorted(digests)}

    def _add_global(self, variable: Global) -> None:
        namespace, name, steps = variable
        key = (id(namespace), name, steps)
        if key in self._known or name.startswith("__") or self._scratch.holds(namespace, name):
            return
        self._known[key] = namespace
        value, part = variable.value, f"the global {self._qualified(namespace, name)}"
        if isinstance(value, ModuleType):  # what is read from one of the user's has parts of its own
            self._waiting.append((part, _library_name(value.__name__)))
            return
        if callable(value) and getattr(value, "__name__", None) == name:
            kind = "class" if isinstance(value, type) else "function"
            part = f"the {kind} {self._qualified(_namespace(value) or namespace, name)}"
        self._waiting.append((part, self._narrowed(value, steps)))

    def _qualified(self, namespace: Namespace, name: str) -> str:
        # A script is __main__ when it is run, and has another name when it is loaded for its function.
        return name if namespace is self._home or is_script(namespace) else f"{namespace['__name__']}.{name}"

    def _narrowed(self, value: Any, steps: tuple[Step, ...]) -> tuple[Any, ...]:
        """Of `args.goal`, only the goal counts."""
        taken: list[Any] = []
        for step in steps:
            if self._scratch.holds(value) or self._scratch.holds(value, step.key):
                return (*taken, step.key, "scratch")
            if (inner := step_into(value, step)) is UNKNOWN:
                break
            value = inner
            taken.append(step.key)
        return (*taken, value)

    def _contents(self, value: Any) -> list[Any] | None:
        if isinstance(value, CodeType):
            return ["target"] if value is getattr(self._inner, "__code__", None) else operations(value)
        if isinstance(value, ModuleType):
            for variable in every_global(vars(value)) if is_own(value) else ():
                self._add_global(variable)
            return ["script" if is_own(value) and is_script(vars(value)) else _library_name(value.__name__)]
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, MethodType):
            return self._method(value)
        if isinstance(value, FunctionType) and is_own(value):
            return self._own_function(value, {})
        if isinstance(value, enum.Enum):
            return [type(value), value.name, value.value]
        return None if is_own(type(value)) else _library_callable(value)

    def _own_function(self, function: FunctionType, given: dict[str, Any]) -> list[Any]:
        for variable in globals_read(function):
            self._add_global(variable)
        code, variables = function.__code__, enclosed(function) | given
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if self._scratch.holds(cell):
                variables.pop(name, None)
        routes = [each for each in uses(code).reads if not each.is_global and each.name in variables]
        read = [
            (route.name, self._narrowed(variables[route.name], route.steps))
            for route in dict.fromkeys(routes)
        ]
        own = [
            (name, value)
            for name, value in vars(function).items()
            if not name.startswith("__") and not self._scratch.holds(function, name)
        ]
        return [code, function.__defaults__, function.__kwdefaults__, *_distinct(read), *own]

    def _method(self, method: MethodType) -> list[Any]:
        function, owner = method.__func__, method.__self__
        if isinstance(function, FunctionType) and is_own(function):
            code = function.__code__
            if code.co_argcount and "__class__" not in code.co_freevars:  # super() takes self unseen
                return self._own_function(function, {code.co_varnames[0]: owner})
        return [function, owner]

    def _class(self, kind: type) -> list[Any]:
        if not is_own(kind):
            return [_library_name(kind.__module__), kind.__qualname__]
        if type(kind).__module__.startswith("numba."):  # a jitclass, whose base is the user's class
            return list(kind.__bases__)
        if id(kind) not in self._known:
            members = {
                name: value
                for name, value in vars(kind).items()
                if _is_member(name, value) and not self._scratch.holds(kind, name)
            }
            self._known[id(kind)] = contents = (kind, type(kind), kind.__bases__, members)
            if "<locals>" not in kind.__qualname__:
                name = self._qualified(_namespace(kind), kind.__qualname__)
                self._waiting.append((f"the class {name}", contents))
        return [kind.__qualname__, *(self._known[id(kind)][1:] if "<locals>" in kind.__qualname__ else ())]


def _distinct(read: list[tuple[str, tuple[Any, ...]]]) -> list[Any]:
    """Once each, in an order that edits to the code leave alone."""
    by_route = {repr((name, found[:-1])): (name, *found) for name, found in read}
    return [by_route[route] for route in sorted(by_route)]


def _is_member(name: str, value: Any) -> bool:
    if name.startswith("__") and name.endswith("__"):
        return isinstance(value, FunctionType | staticmethod | classmethod) or name == "__pydantic_fields__"
    return name not in BOOKKEEPING


def _library_callable(value: Any) -> list[Any] | None:
    """A library's function by its name, and a library's decorator by the functions behind it."""
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, staticmethod | classmethod):
        return [type(value), value.__func__]
    if isinstance(value, functools.cached_property | functools.singledispatchmethod):
        return [value.func, getattr(value, "dispatcher", None)]
    if inner := wrapped(value):
        extras = [attributes(value).get(name) for name in ("registry", "targetoptions")]  # functools, numba
        return [type(value), inner, *extras]
    if isinstance(value, FunctionType):
        bound = [enclosed(value), value.__defaults__] if "<locals>" in value.__qualname__ else []
        return [_library_name(value.__module__), value.__qualname__, *bound]
    if callable(value) and isinstance(getattr(value, "__self__", None), ModuleType):
        return [_library_name(value.__self__.__name__), value.__name__]
    return None


def _library_name(module: str) -> str:
    """An extension module that the user has compiled is known by its file's contents too."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if file and file.endswith(".so") and not in_library(file) and Path(file).is_file():
        return f"{module} {hashlib.sha256(Path(file).read_bytes()).hexdigest()}"
    return module


def _namespace(value: Any) -> Namespace:
    """The globals of the user's module that defines a function or class, or none."""
    module = sys.modules.get(getattr(value, "__module__", ""))
    return vars(module) if module and is_own(module) else {}


def _project(home: Namespace) -> Path:
    """The folder that moves with the function."""
    folder = Path(home["__file__"]).absolute().parent if home.get("__file__") else Path.cwd()
    for each in (folder, *folder.parents):
        if each == Path.home():
            break
        if any((each / mark).exists() for mark in PROJECT_MARKS):
            return each
    while (folder / "__init__.py").exists() and folder != folder.parent:
        folder = folder.parent
    return folder
