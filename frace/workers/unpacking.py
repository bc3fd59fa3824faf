"""Rebuilding in a worker what `packing` took apart."""

import builtins
import functools
import importlib
import inspect
import sys
from importlib.machinery import ModuleSpec
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from frace.errors import FraceError
from frace.targets.base import Target
from frace.targets.python.loading import execute, new_module
from frace.targets.python.ownership import Namespace, mark_script
from frace.workers import parcel

_scripts: dict[str, ModuleType] = {}


def unpack(pieces: list[memoryview]) -> tuple[Target, list[Any]]:
    """The target, and the objects that are values of its parameters."""
    load = parcel.unpickler(pieces).load
    target, objects = load()
    while isinstance(entry := load(), tuple):
        owner, name, value = entry
        if isinstance(owner, type):
            type.__setattr__(owner, name, value)
        else:
            owner[name] = value
    if entry:
        _check_imported(target, entry)
    return target, objects


def _check_imported(target: Any, names: list[str]) -> None:
    """The variables that could not be pickled must be, after an import, what they are in the caller."""
    from frace.targets.function import FunctionTarget

    if isinstance(target, FunctionTarget):
        here = FunctionTarget(target.function).fingerprint()
        for part, digest in target.fingerprint().items():
            if part.replace(".", " ").split()[-1] in names and here.get(part) != digest:
                raise FraceError(
                    f"The target cannot be sent to a worker process because of {part}, which cannot be "
                    "pickled and has changed since its module was imported. Create it inside the function."
                )


def script(fields: Namespace, run_as: str | None) -> ModuleType:
    """An empty module in place of a script, so that pickle finds the script's functions by name."""
    name = fields["__name__"]
    if name not in _scripts:
        module = _scripts[name] = new_module(name, None)
        vars(module).update(fields)
        if name == "__main__":
            sys.modules["__mp_main__"] = module  # as multiprocessing has it
            module.__spec__ = ModuleSpec(run_as, None) if run_as else None
        else:
            mark_script(module)
    return _scripts[name]


def imported(name: str, file: str | None) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not file or not f"{name}.".startswith(f"{error.name}."):
            raise
    module = new_module(name, file)  # the caller has loaded it by its path
    execute(module)
    return module


def member(module: ModuleType, qualified_name: str) -> Any:
    return functools.reduce(getattr, qualified_name.split("."), module)


def decorated(module: ModuleType, qualified_name: str, inner: Any) -> Any:
    """The file may have been edited since the caller imported it."""
    found = member(module, qualified_name)
    theirs, ours = inspect.unwrap(found), inspect.unwrap(inner)
    if isinstance(theirs, FunctionType) and isinstance(ours, FunctionType):
        theirs.__code__, theirs.__defaults__ = ours.__code__, ours.__defaults__
    return found


def cell() -> CellType:
    return CellType()


def fill_cell(empty: CellType, contents: list[Any]) -> None:
    if contents:
        empty.cell_contents = contents[0]


def function(code: CodeType, namespace: Namespace, closure: tuple[CellType, ...] | None) -> FunctionType:
    namespace.setdefault("__builtins__", vars(builtins))
    return FunctionType(code, namespace, None, None, closure)


def fill_function(bare: FunctionType, state: tuple[Namespace, Namespace, list[ModuleType]]) -> None:
    fields, variables, _ = state  # the modules are imported by now
    for name, value in fields.items():
        setattr(bare, name, value)
    bare.__globals__.update(variables)


def cached(inner: Any, parameters: dict[str, Any], results: dict[tuple[Any, ...], Any]) -> Any:
    """With what the caller's cache holds, which a new call might not give."""

    @functools.wraps(inner)
    def primed(*arguments: Any, **keywords: Any) -> Any:
        return (
            results.pop(arguments) if not keywords and arguments in results else inner(*arguments, **keywords)
        )

    wrapper = functools.lru_cache(**parameters)(primed if results else inner)
    wrapper.__wrapped__ = inner
    for arguments in list(results):
        wrapper(*arguments)
    return wrapper


def register(dispatcher: Any, registry: dict[type, Any]) -> None:
    for kind, implementation in registry.items():
        dispatcher.register(kind, implementation)
