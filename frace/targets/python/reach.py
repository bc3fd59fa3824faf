"""The values that a function's routes lead to, found without calling any of its code."""

import functools
import importlib.util
import inspect
import sys
from argparse import Namespace as Arguments
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from frace.targets.python.bytecode import Import, Step, uses
from frace.targets.python.ownership import Namespace, is_own, is_own_file, is_script

UNKNOWN: Any = object()


class Global(NamedTuple):
    """A global variable, and the steps that some code takes from it."""

    namespace: Namespace
    name: str
    steps: tuple[Step, ...] = ()

    @property
    def value(self) -> Any:
        return self.namespace[self.name]


def globals_read(function: FunctionType) -> Iterator[Global]:
    """In its own module, and in those of the user's that it looks into or imports."""
    namespace, used = function.__globals__, uses(function.__code__)
    for route in used.reads + [each for each in used.writes if each.steps]:  # `a.b = 1` reads `a`
        if route.is_global:
            yield from _through_modules(namespace, route.name, route.steps)
    for statement in used.imports:
        if module := _import_if_own(statement, namespace):
            for name in sorted(used.names):
                yield from _through_modules(vars(module), name, ())
    called = {route.name for route in used.reads if route.is_global}
    if called & {"globals", "eval", "exec"} or ("__name__" in called and "modules" in used.names):
        yield from every_global(namespace)
        yield from (Global(namespace, name) for name in sorted(used.texts & namespace.keys()))


def every_global(namespace: Namespace) -> list[Global]:
    """For code that picks one by a computed name. A script's other variables include its results."""

    def defined_here(value: Any) -> bool:
        return callable(value) and getattr(value, "__module__", None) == namespace.get("__name__")

    script = is_script(namespace)
    return [
        Global(namespace, name)
        for name, value in list(namespace.items())
        if not name.startswith("__") and not isinstance(value, ModuleType)
        if not script or defined_here(value)
    ]


def _through_modules(namespace: Namespace, name: str, steps: tuple[Step, ...]) -> Iterator[Global]:
    if name not in namespace:
        return
    yield Global(namespace, name, steps)
    module = namespace[name]
    if isinstance(module, ModuleType) and is_own(module):
        by_name = steps and steps[0].attribute and steps[0].key != "__dict__"
        if by_name and (steps[0].key in vars(module) or "__getattr__" not in vars(module)):
            yield from _through_modules(vars(module), steps[0].key, steps[1:])
        else:
            yield from every_global(vars(module))


def _import_if_own(statement: Import, namespace: Namespace) -> ModuleType | None:
    """The function's first call would import it, and must not change what the function reaches."""
    with suppress(Exception):  # the run that comes to this import will report it
        name = importlib.util.resolve_name(
            "." * statement.level + statement.module, namespace.get("__package__")
        )
        package = name.partition(".")[0]
        if package in sys.modules:
            own = is_own(sys.modules[package])
        else:
            spec: Any = importlib.util.find_spec(package)
            place = spec.origin or next(iter(spec.submodule_search_locations))
            own = (spec.has_location or not spec.origin) and is_own_file(package, place)
            own = own and place != getattr(sys.modules["__main__"], "__file__", None)
        if own:
            __import__(name, fromlist=statement.names)
            return sys.modules[name]
    return None


def step_into(owner: Any, step: Step) -> Any:
    """What a step gives, or UNKNOWN if only running code could tell. A property gives its bound getter."""
    if not step.attribute:
        return owner.get(step.key, UNKNOWN) if type(owner) is dict else UNKNOWN
    if isinstance(owner, ModuleType):
        return vars(owner).get(step.key, UNKNOWN) if is_own(owner) else UNKNOWN
    if not (is_own(owner) or is_own(type(owner)) or type(owner) in (Arguments, SimpleNamespace)):
        return UNKNOWN
    if inspect.isfunction(type(owner).__getattribute__):
        return UNKNOWN
    found = inspect.getattr_static(owner, step.key, UNKNOWN)
    is_class = isinstance(owner, type)
    declared = inspect.getattr_static(owner if is_class else type(owner), step.key, UNKNOWN)
    if isinstance(declared, functools.cached_property) and not is_class:
        return MethodType(declared.func, owner)
    if found is not declared or not hasattr(type(found), "__get__"):
        return found
    if isinstance(found, staticmethod):
        return found.__func__
    if isinstance(found, classmethod):
        return MethodType(found.__func__, owner if is_class else type(owner))
    if is_class:
        return found
    if isinstance(found, MemberDescriptorType):
        return getattr(owner, step.key, UNKNOWN)
    method = found.fget if isinstance(found, property) else found
    return MethodType(method, owner) if callable(method) else UNKNOWN


def enclosed(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            values[name] = cell.cell_contents
    return values


def wrapped(value: Any) -> Any:
    """The function behind a decorator, or None."""
    return attributes(value).get("__wrapped__") if callable(value) else None


def attributes(value: Any) -> dict[str, Any]:
    try:
        return object.__getattribute__(value, "__dict__")  # vars() would ask a proxy's __getattr__
    except AttributeError:
        return {}


def innermost(function: Any) -> Any:
    """The plain function within a partial, a method, a decorator or a callable object."""
    if isinstance(function, functools.partial):
        return innermost(function.func)
    if isinstance(function, MethodType):
        return innermost(function.__func__)
    if inner := wrapped(function):
        return innermost(inner)
    call = inspect.getattr_static(type(function), "__call__", None)
    return innermost(call) if is_own(call) else function
