"""Telling the user's own code from libraries, and scripts from modules that may be imported again."""

import functools
import sys
import sysconfig
import traceback
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

Namespace = dict[str, Any]  # the globals of a module

_FRACE = Path(__file__).resolve().parents[2]
_LIBRARIES = (_FRACE, _FRACE.with_name("aos"), Path(sysconfig.get_path("stdlib")).resolve())
_HEAP_TYPE = 1 << 9  # Py_TPFLAGS_HEAPTYPE, which built-in classes lack

_adopted: set[str] = set()


def adopt(module: str) -> None:
    """Count a package as the user's own, although it may be installed like a library."""
    package = module.partition(".")[0]
    if package != "frace" and package not in sys.stdlib_module_names:
        _adopted.add(package)


@functools.cache
def in_library(file: str) -> bool:
    path = Path(file).resolve()
    return bool({"site-packages", "dist-packages"} & {*path.parts}) or any(
        map(path.is_relative_to, _LIBRARIES)
    )


def is_own_file(module: str, file: str) -> bool:
    return module == "__main__" or module.partition(".")[0] in _adopted or not in_library(file)


def is_own(value: Any) -> bool:
    """Whether a module, function or class is the user's Python code."""
    if isinstance(value, ModuleType):
        namespace = vars(value)
        name = namespace.get("__name__", "")
        if file := namespace.get("__file__"):
            return name == "__main__" or (file.endswith(".py") and is_own_file(name, file))
        if "__path__" in namespace:
            return any(is_own_file(name, folder) for folder in namespace["__path__"])
        # Compiled libraries make modules by hand too, under private or dotted names.
        by_hand = not namespace.get("__spec__") and name.isidentifier() and not name.startswith("_")
        return by_hand or name == "__main__"
    if isinstance(value, FunctionType) and (module := module_of(value.__globals__)):
        return is_own(module)
    if isinstance(value, FunctionType) or (isinstance(value, type) and value.__flags__ & _HEAP_TYPE):
        module = sys.modules.get(value.__module__)
        return module is None or is_own(module)
    return False


def module_of(namespace: Namespace) -> ModuleType | None:
    module = sys.modules.get(namespace.get("__name__", ""))
    return module if getattr(module, "__dict__", None) is namespace else None


def is_script(namespace: Namespace) -> bool:
    """Whether this code must not be executed again, so that workers get it by value."""
    name = namespace.get("__name__")
    if name == "__main__" or not module_of(namespace):
        return True
    loadable = "__file__" in namespace or "__path__" in namespace
    return not loadable or name in cloudpickle.list_registry_pickle_by_value()


def mark_script(module: ModuleType, script: bool = True) -> None:
    # cloudpickle keeps the list, because it must send the classes of these modules by value.
    cloudpickle.register_pickle_by_value(module)
    if not script:
        cloudpickle.unregister_pickle_by_value(module)


def mark_running_scripts() -> None:
    """A module that calls frace while it is being imported is a script too."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = module_of(frame.f_globals)
        if module and frame.f_code.co_name == "<module>" and is_own(module):
            mark_script(module)
