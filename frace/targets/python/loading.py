"""Importing a function that the user has named."""

import ast
import functools
import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from frace.errors import InputError
from frace.targets.python.ownership import mark_script

# What a script without a main guard must not get to do while it is loaded for its function.
ACTIONS = {
    "race",
    "tune",
    "resume",
    "validate",
    "ablate",
    "open_race",
    "register",
    "delete",
    "check",
    "audit",
}

_loading = ContextVar("loading", default=False)
_loaded: set[str] = set()


class _FraceCalled(BaseException):
    """The file that is being loaded has come to its own use of frace."""


def load(name: str, source: str, folder: str, script: bool) -> Any:
    """`name` from a module or a file. Workers will not execute a `script` again."""
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        with _as_library(source):
            is_file = source.endswith(".py")
            module = _load_file(Path(source), name, script) if is_file else importlib.import_module(source)
        return functools.reduce(getattr, name.split("."), module)
    except _FraceCalled:
        raise InputError(
            f"Cannot load {name} from {source}, which calls frace while it is imported. "
            'Put that call under if __name__ == "__main__".'
        ) from None
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {name} from {source}: {type(error).__name__}: {error}") from None


def new_module(name: str, file: str | None) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    if file:
        module.__file__ = file
    return module


def execute(module: ModuleType) -> None:
    # From the source, since Python's cache misses an edit that keeps the size and the second.
    file = str(module.__file__)
    module.__spec__ = ModuleSpec(module.__name__, None, origin=file)
    exec(compile(Path(file).read_bytes(), file, "exec", dont_inherit=True), vars(module))


def may_be_script(file: str, name: str) -> bool:
    """Whether a file may have raced its own function, which it then has to mention. Executes nothing."""
    try:
        nodes = list(ast.walk(ast.parse(Path(file).read_bytes())))
    except (OSError, SyntaxError, ValueError):
        return True
    read = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    read |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return bool(read & {name, "race", "tune", "globals"})


def _load_file(path: Path, wanted: str, script: bool) -> ModuleType:
    # Under its own name if that is free, so that processes which the function starts can import it.
    taken = path.stem in {*sys.modules, *sys.stdlib_module_names} - _loaded or not path.stem.isidentifier()
    name = f"frace_file_{path.stem.replace('.', '_')}" if taken else path.stem
    _loaded.add(name)
    module = new_module(name, str(path))
    try:
        execute(module)
    except _FraceCalled:
        if not hasattr(module, wanted.partition(".")[0]):
            raise
        script = True
    mark_script(module, script)
    return module


@contextmanager
def _as_library(source: str) -> Iterator[None]:
    """Hide frace's own command line from the user's code, and end that code at its first action."""
    package = sys.modules["frace"]
    actions = {name: getattr(package, name) for name in ACTIONS.intersection(package.__all__)}
    vars(package).update({name: _held(action) for name, action in actions.items()})
    token, arguments, sys.argv = _loading.set(True), sys.argv, [source]
    try:
        yield
    finally:
        sys.argv = arguments
        _loading.reset(token)
        vars(package).update(actions)


def _held(action: Callable) -> Callable:
    @functools.wraps(action)
    def held(*arguments: Any, **keywords: Any) -> Any:
        if _loading.get():
            raise _FraceCalled
        return action(*arguments, **keywords)

    return held
