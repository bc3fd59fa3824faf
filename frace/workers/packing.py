"""Pickling a target with the present state of all that it reaches in the user's code.

A script's functions and classes travel by value. A module is imported by the worker, which then overwrites
the variables and functions that the target reaches with the caller's.
"""

import abc
import functools
import io
import marshal
import sys
from collections.abc import Iterable, Sequence
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from frace.errors import InputError
from frace.targets.base import Target
from frace.targets.python.bytecode import uses
from frace.targets.python.ownership import Namespace, is_own, is_script, mark_running_scripts, module_of
from frace.targets.python.reach import Global, attributes, enclosed, every_global, globals_read, wrapped
from frace.workers import reducers, unpacking

FUNCTION_FIELDS = (*functools.WRAPPER_ASSIGNMENTS, "__defaults__", "__kwdefaults__")
MODULE_FIELDS = ("__name__", "__file__", "__package__")
CACHED: type = type(functools.cache(len))


class Packed(NamedTuple):
    pieces: list[Any]  # for a parcel
    texts: set[str]  # in code that reads the environment, so that they may name its variables


class _Variable(NamedTuple):
    """A global of a module, or an attribute of a class."""

    owner: Namespace | type
    name: str

    @property
    def key(self) -> tuple[int, str]:
        return id(self.owner), self.name

    @property
    def value(self) -> Any:
        return (vars(self.owner) if isinstance(self.owner, type) else self.owner)[self.name]


class _Rebuilt:
    """Is unpickled as the result of a call."""

    def __init__(self, maker: Any, *arguments: Any):
        self._call = maker, arguments

    def __reduce__(self) -> Any:
        return self._call


def pack(target: Target, objects: Sequence[Any]) -> Packed:
    """A module's variable that cannot be pickled is left to its import. A script's is refused."""
    mark_running_scripts()
    left: dict[tuple[int, str], _Variable] = {}
    while True:
        packer = _Packer(left.keys())
        try:
            return packer.pack(target, objects, [variable.name for variable in left.values()])
        except Exception as error:
            stuck = [each for each in packer.variables.values() if not _can_pickle(each.value)]
            for variable in stuck:
                if isinstance(variable.owner, dict) and is_script(variable.owner):
                    raise _refusal(f"the global {variable.name}", variable.value, error) from None
            for value in () if stuck else objects:
                if not _can_pickle(value):
                    raise _refusal(f"the parameter value {value!r:.80}", value, error) from None
            if not stuck:
                raise _refusal("a value that is bound to it", target, error) from None
            left |= {variable.key: variable for variable in stuck}


def _refusal(place: str, value: Any, error: Exception) -> InputError:
    if inside := _culprit(value, set()):
        place = f"{inside}, in {place}"
    return InputError(
        f"The target cannot be sent to a worker process because of {place} ({_failure(value) or error}). "
        "Create that value inside the function, or at the top of a module that the script imports."
    )


def _culprit(value: Any, seen: set[int]) -> str | None:
    """The name of the innermost variable, attribute or key that cannot be pickled."""
    seen.add(id(value))
    named = dict(attributes(value)) | (value if isinstance(value, dict) else {})
    if isinstance(value, FunctionType):
        named |= enclosed(value)
    elif isinstance(value, functools.partial):
        named |= value.keywords | {"func": value.func}
    elif hasattr(value, "__func__"):
        named |= attributes(getattr(value, "__self__", None))
    for name, inner in named.items():
        if id(inner) not in seen and len(seen) < 10 and not _can_pickle(inner):
            return _culprit(inner, seen) or repr(name)
    return None


def _failure(value: Any) -> Exception | None:
    """Of the value itself, without the globals of its functions."""
    try:
        _Packer((), with_globals=False).dump(_sendable(value))
    except Exception as error:
        return error
    return None


def _can_pickle(value: Any) -> bool:
    return _failure(value) is None


class _Packer(cloudpickle.Pickler):
    def __init__(self, left: Iterable[tuple[int, str]], with_globals: bool = True):
        self._stream, self._left, self._with_globals = io.BytesIO(), set(left), with_globals
        buffers: list[memoryview] = []
        super().__init__(self._stream, 5, functools.partial(reducers.keep_if_small, buffers))
        self._buffers = buffers
        self.variables: dict[tuple[int, str], _Variable] = {}
        self._waiting: list[_Variable] = []
        self._namespaces: dict[int, _Rebuilt] = {}
        self._singletons: dict[str, dict[int, str]] = {}
        self._texts: set[str] = set()
        self._reads_environment = False

    def pack(self, target: Target, objects: Sequence[Any], left: list[str]) -> Packed:
        """Pickles in a row, with one memo: the target and objects, assignments, and the names `left`."""
        self.dump((target, list(objects)))
        while self._waiting:
            variable = self._waiting.pop()
            owner = variable.owner if isinstance(variable.owner, type) else self._namespace(variable.owner)
            self.dump((owner, variable.name, _sendable(variable.value)))
        self.dump(left)
        texts = self._texts if self._reads_environment else set()
        return Packed([self._stream.getvalue(), *self._buffers], texts)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType) and is_own(value):
            return self._function(value)
        if isinstance(value, type):
            return self._class(value) if is_own(value) else super().reducer_override(value)
        if isinstance(value, ModuleType) and is_own(value):
            self._want_globals(every_global(vars(value)))
            return _sendable(value).__reduce__()
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)  # cloudpickle drops the file's name
        if isinstance(value, CellType):
            return unpacking.cell, (), _cell_contents(value), None, None, unpacking.fill_cell
        if wrapped(value) and (reduced := self._decorated(value)):
            return reduced
        return reducers.reduce(value) or self._singleton(value) or super().reducer_override(value)

    def _want(self, owner: Namespace | type, name: str) -> None:
        variable = _Variable(owner, name)
        if variable.key not in self.variables and variable.key not in self._left:
            self.variables[variable.key] = variable
            self._waiting.append(variable)
            if type(variable.value) is str:
                self._texts.add(variable.value)

    def _want_globals(self, variables: Iterable[Global]) -> None:
        for namespace, name, _ in variables:
            if name not in ("__builtins__", "__spec__", "__loader__"):
                self._want(namespace, name)

    def _home(self, value: Any) -> ModuleType | None:
        """The user's module in which pickle, and so multiprocessing, finds a value by its name."""
        module = sys.modules.get(getattr(value, "__module__", ""))
        names = getattr(value, "__qualname__", "").split(".")
        if (
            not is_own(module)
            or functools.reduce(lambda a, b: getattr(a, b, None), names, module) is not value
        ):
            return None
        self._want(vars(module), names[0])
        return module

    def _namespace(self, namespace: Namespace) -> _Rebuilt:
        if id(namespace) not in self._namespaces:
            if module := module_of(namespace):
                rebuilt = _Rebuilt(vars, _sendable(module))
            else:
                rebuilt = _Rebuilt(
                    dict, {name: namespace[name] for name in MODULE_FIELDS if name in namespace}
                )
            self._namespaces[id(namespace)] = rebuilt
        return self._namespaces[id(namespace)]

    def _function(self, function: FunctionType) -> Any:
        self._home(function)
        read = list(globals_read(function)) if self._with_globals else []
        self._want_globals(read)
        used = uses(function.__code__)
        self._texts |= used.texts
        self._reads_environment |= bool(used.names & {"environ", "getenv"})
        # A script's function may be called while the rest is unpickled, and has no import to rely on.
        early = {
            each.name: _sendable(each.value)
            for each in read
            if each.namespace is function.__globals__ and is_script(each.namespace)
            if (id(each.namespace), each.name) in self.variables
        }
        fields = {name: getattr(function, name) for name in FUNCTION_FIELDS} | vars(function)
        arguments = function.__code__, self._namespace(function.__globals__), function.__closure__
        state = fields, early, _submodules(function, read)
        return unpacking.function, arguments, state, None, None, unpacking.fill_function

    def _class(self, kind: type) -> Any:
        module = self._home(kind)
        if module is None or is_script(vars(module)):
            return super().reducer_override(kind)
        for base in filter(is_own, kind.__mro__):
            for name, value in vars(base).items():
                if _may_replace(base, name, value):
                    self._want(base, name)
        return unpacking.member, (_sendable(module), kind.__qualname__)

    def _decorated(self, value: Any) -> Any:
        """A function behind a library's decorator."""
        module, inner = self._home(value), wrapped(value)
        if isinstance(value, CACHED) and (module or is_own(inner)):
            results = reducers.cached_results(value) if self._with_globals else {}
            results = results if _can_pickle(results) else {}
            return unpacking.cached, (inner, value.cache_parameters(), results)  # type: ignore[attr-defined]
        if "registry" in attributes(value) and hasattr(value, "dispatch") and is_own(inner):
            return functools.singledispatch, (inner,), dict(value.registry), None, None, unpacking.register
        if module and not is_script(vars(module)) and not is_own(type(value)):
            # As imported, it keeps what numba has cached on disk.
            return unpacking.decorated, (_sendable(module), value.__qualname__, inner)
        return None

    def _singleton(self, value: Any) -> Any:
        """A library's one object of a kind, such as the generator behind `random.random`, stays one."""
        name = type(value).__module__
        if name not in self._singletons:
            module = sys.modules.get(name)
            members = {} if module is None or is_own(module) or name == "builtins" else vars(module)
            self._singletons[name] = {id(each): key for key, each in list(members.items())}
        key = self._singletons[name].get(id(value))
        return None if key is None or callable(value) else (getattr, (sys.modules[name], key))


def _sendable(value: Any) -> Any:
    """One of the user's modules by its name, without its contents."""
    if not isinstance(value, ModuleType) or not is_own(value):
        return value
    namespace = vars(value)
    fields = {name: namespace[name] for name in MODULE_FIELDS if name in namespace}
    if not is_script(namespace):
        return _Rebuilt(unpacking.imported, value.__name__, fields.get("__file__"))
    if "__path__" in namespace:
        fields["__path__"] = list(namespace["__path__"])
    return _Rebuilt(unpacking.script, fields, getattr(value.__spec__, "name", None))


def _cell_contents(cell: CellType) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:  # not assigned yet
        return []


def _submodules(function: FunctionType, read: list[Global]) -> list[ModuleType]:
    """Those of libraries that the function counts on having been imported, such as `scipy.stats`."""
    variables = enclosed(function)
    routes = [(each.value, each.steps) for each in read]
    routes += [(variables.get(each.name), each.steps) for each in uses(function.__code__).reads]
    found = []
    for value, steps in routes:
        for step in steps:
            if not isinstance(value, ModuleType):
                break
            value = vars(value).get(step.key)
            if isinstance(value, ModuleType) and not is_own(value):
                found.append(value)
    return found


def _may_replace(kind: type, name: str, value: Any) -> bool:
    """Whether a member of an imported class is a method or plain data, and not its metaclass's business."""
    method = getattr(value, "fget", None) if isinstance(value, property) else value
    if isinstance(value, staticmethod | classmethod):
        method = value.__func__
    if isinstance(method, FunctionType | CACHED):
        return is_own(method) or is_own(wrapped(method))
    plain = not hasattr(type(value), "__get__") and not name.startswith(("__", "_abc_"))
    return plain and type(kind) in (type, abc.ABCMeta)
