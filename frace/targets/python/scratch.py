"""The values that a function changes as it runs, such as caches and counters. They describe no problem."""

import functools
from collections.abc import Iterator, MutableMapping, MutableSequence, MutableSet
from itertools import islice
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from frace.targets.python.bytecode import ANY, Route, Step, Uses, uses
from frace.targets.python.ownership import is_own
from frace.targets.python.reach import UNKNOWN, enclosed, globals_read, step_into, wrapped

MUTATORS = {
    *("append", "appendleft", "extend", "insert", "pop", "popleft", "remove", "clear"),
    *("add", "discard", "update", "setdefault", "popitem", "move_to_end", "subtract"),
}
CONSTRUCTORS = {"__new__", "__init__", "__post_init__", "__init_subclass__", "__setstate__"}
MOST_ITEMS = 100  # of a collection, that are looked into for functions and counters

Variables = dict[str, list[Any]]  # the values that each local name may have


class _NewInstance(NamedTuple):
    """Stands for an object that a run makes. Only what it shares with its class outlasts the run."""

    of: type


class Scratch:
    """Found by following the calls that the code shows, with the arguments that are known beforehand."""

    def __init__(self, function: Any):
        self._changed: set[tuple[int, Any]] = set()
        self._visited: dict[Any, Any] = {}  # holds the values, so that no id is used twice
        self._names: set[str] = set()
        self._methods: list[tuple[str, Any, type]] = []  # of classes that runs make objects of
        self._calls: list[tuple[Any, list[list[Any]], Variables]] = [(function, [], {})]
        while self._calls:
            while self._calls:
                self._visit(*self._calls.pop())
            self._call_named_methods()

    def holds(self, owner: Any, key: Any = ANY) -> bool:
        """Whether runs change this attribute or item of an object, or without `key`, any of its items."""
        return (id(vars(owner) if isinstance(owner, ModuleType) else owner), key) in self._changed

    def _call_named_methods(self) -> None:
        waiting, self._methods = self._methods, []
        for name, method, owner in waiting:
            if name in self._names or name.startswith("__"):
                self._calls.append((method, [[self._keep(("new", id(owner)), _NewInstance(owner))]], {}))
            else:
                self._methods.append((name, method, owner))

    def _keep(self, key: Any, value: Any) -> Any:
        return self._visited.setdefault(key, value)

    def _visit(self, value: Any, arguments: list[list[Any]], keywords: Variables) -> None:
        if isinstance(value, MethodType):
            return self._visit(value.__func__, [[value.__self__], *arguments], keywords)
        given = [*arguments, *keywords.values()]
        key = (id(value), *keywords, *(tuple(map(_identity, each)) for each in given))
        if key in self._visited:
            return None
        self._keep(key, (value, given))
        if inner := wrapped(value):
            self._calls.append((inner, arguments, keywords))
        if isinstance(value, functools.partial):
            named = {name: [each] for name, each in value.keywords.items()} | keywords
            self._calls.append((value.func, [[each] for each in value.args] + arguments, named))
        elif isinstance(value, FunctionType) and is_own(value):
            self._run(value, _variables(value, arguments, keywords))
        elif isinstance(value, type):
            self._methods += [(name, method, value) for name, method in _methods(value)]
        elif is_own(type(value)):
            for name, method in _methods(type(value)):
                if name.startswith("__") and name not in CONSTRUCTORS:
                    self._calls.append((method, [[value], *arguments], keywords))
        else:
            self._calls += [(each, [], {}) for each in _items(value) if callable(each)]
        return None

    def _run(self, function: FunctionType, variables: Variables) -> None:
        used = uses(function.__code__)
        self._names |= used.names
        values = functools.partial(_values, function, used, variables)
        for route in used.writes:
            if route.steps:
                for owner in values(route._replace(steps=route.steps[:-1])):
                    self._change(owner, route.steps[-1])
            elif route.is_global:
                self._changed.add((id(function.__globals__), route.name))
            elif route.name in function.__code__.co_freevars:
                cell = (function.__closure__ or ())[function.__code__.co_freevars.index(route.name)]
                self._changed.add((id(cell), ANY))
        for route in used.reads:
            self._calls += [(each, [], {}) for each in values(route)]
            if route.steps and route.steps[-1].key in MUTATORS:
                for owner in values(route._replace(steps=route.steps[:-1])):
                    if isinstance(owner, MutableMapping | MutableSequence | MutableSet):
                        self._changed.add((id(owner), ANY))
        for call in used.calls:
            for called in filter(callable, values(call.function)):
                named = {name: values(route) for name, route in call.keywords.items()}
                self._calls.append((called, list(map(values, call.arguments)), named))
        if used.imports:
            self._calls += [(each.value, [], {}) for each in globals_read(function) if not each.steps]

    def _change(self, owner: Any, step: Step) -> None:
        key = step.key if step.attribute or type(owner) is dict else ANY
        self._changed.add((id(vars(owner) if isinstance(owner, ModuleType) else owner), key))


def _identity(value: Any) -> Any:
    # A bound method is made anew at each look-up.
    return (id(value.__func__), id(value.__self__)) if isinstance(value, MethodType) else id(value)


def _variables(function: FunctionType, arguments: list[list[Any]], keywords: Variables) -> Variables:
    parameters = function.__code__.co_varnames[: function.__code__.co_argcount]
    defaults = dict(zip(parameters[::-1], (function.__defaults__ or ())[::-1], strict=False))
    known = enclosed(function) | defaults | (function.__kwdefaults__ or {})
    given = dict(zip(parameters, arguments, strict=False)) | keywords
    return {name: [value] for name, value in known.items()} | given


def _values(function: FunctionType, used: Uses, variables: Variables, route: Route | None) -> list[Any]:
    """What a route may lead to."""
    for _ in used.assigned:  # an alias may name another
        if route and not route.is_global and route.name in used.assigned:
            alias = None if route.name in variables else used.assigned[route.name]
            route = alias and alias.then(*route.steps)
    if route is None:
        return []
    if route.is_global:
        found = [function.__globals__.get(route.name, UNKNOWN)]
    else:
        found = variables.get(route.name, [])
    for step in route.steps:
        getters = [each for each in found if isinstance(each, MethodType)]  # of properties, which run too
        found = getters + [each for owner in found for each in _steps_into(owner, step)][:MOST_ITEMS]
    return [each for each in found if each is not UNKNOWN]


def _steps_into(owner: Any, step: Step) -> list[Any]:
    if step == Step("__class__"):
        return [owner.of if isinstance(owner, _NewInstance) else type(owner)]
    if isinstance(owner, _NewInstance):
        found = step_into(owner.of, step)
        return [MethodType(found, owner) if isinstance(found, FunctionType) else found]
    if not step.attribute and (step.key is ANY or type(owner) is not dict):
        return _items(owner)
    return [step_into(owner, step)]


def _items(value: Any) -> list[Any]:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return list(islice(items, MOST_ITEMS))


def _methods(owner: type) -> Iterator[tuple[str, Any]]:
    for base in filter(is_own, owner.__mro__):
        for name, value in vars(base).items():
            method = value.fget if isinstance(value, property) else value
            if isinstance(value, classmethod | staticmethod):
                method = step_into(owner, Step(name))
            if callable(method):
                yield name, method
