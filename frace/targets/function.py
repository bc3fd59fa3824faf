"""A Python function as a target, from a module, a script or a notebook."""

import functools
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from frace.errors import InputError, choose
from frace.targets import fingerprints, stopwatch
from frace.targets.base import Clock, Fingerprint, Job, Outcome, Params, Target

Function = Callable[[Job], float | Outcome]
AnyTarget = Target | Function | str

CLOCKS: dict[str, Clock] = {"time": "wall", "cpu": "cpu"}

_loading_script = ContextVar("loading_script", default=False)


class _RaceInScript(BaseException):
    """A script that was loaded for its function has come to its own call of frace."""


class FunctionTarget(Target):
    kind = "function"

    def __init__(self, function: Function, spec: dict[str, Any] | None = None, cost: str | None = None):
        _check_signature(function)
        self._function = function
        self._by_reference = spec is not None
        self._spec = spec or _locate(function) | _cost_entry(cost)
        self._fingerprint = fingerprints.fingerprint(function)

    @classmethod
    def from_reference(cls, reference: str, folder: Path | str = ".", cost: str | None = None) -> Self:
        """`module:function` or `file.py:function`, looked for in `folder` first."""
        source, _, name = reference.rpartition(":")
        if not source or not name:
            raise InputError(
                f"Write the function as module:function or file.py:function, not {reference!r}. "
                "For a program, use frace.Command."
            )
        home = Path(folder).resolve()
        if source.endswith(".py"):
            source, home = str(home / source), (home / source).parent
        return cls.from_spec({"name": name, "source": source, "folder": str(home)} | _cost_entry(cost))

    @classmethod
    def from_spec(cls, spec: dict[str, Any]) -> Self:
        name, source = spec["name"], spec["source"]
        by_hand = "Make the same call again, or pass it: frace.resume(NAME, target=function)."
        if source is None:
            raise InputError(f"The function {name} cannot be imported (a notebook, a lambda). {by_hand}")
        if spec["folder"] not in sys.path:
            sys.path.insert(0, spec["folder"])
        try:
            module = _load_script(Path(source)) if source.endswith(".py") else importlib.import_module(source)
            function: Any = functools.reduce(getattr, name.split("."), module)
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot load {name} from {source}: {type(error).__name__}: {error}") from None
        if "constants" in spec and spec["constants"] != fingerprints.constants(function):
            raise InputError(f"Without its command line, {source} gives {name} other values. {by_hand}")
        return cls(function, spec)

    def __call__(self, job: Job) -> float | Outcome:
        if (clock := self.clock()) is None:
            return self._function(job)
        seconds, result = stopwatch.measure(lambda: self._function(job), clock, job.cutoff)
        return result._replace(cost=seconds) if isinstance(result, Outcome) else seconds

    def clock(self) -> Clock | None:
        return CLOCKS.get(self._spec.get("cost", ""))

    def __reduce_ex__(self, protocol: Any) -> Any:
        # Where a worker imports the function, it must take the fingerprint of what it finds.
        if self._by_reference:
            return self.from_spec, (self._spec,)
        if self._spec["source"] and not self._spec["source"].endswith(".py"):
            return type(self), (self._function, None, self._spec.get("cost"))
        return super().__reduce_ex__(protocol)

    def fingerprint(self) -> Fingerprint:
        return {"code": self._fingerprint}

    def title(self) -> str:
        return self._spec["name"].rpartition(".")[2].strip("<>")

    def spec(self) -> dict[str, Any]:
        return self._spec

    @classmethod
    def identity(cls, spec: dict[str, Any]) -> dict[str, Any]:
        return _cost_entry(spec.get("cost"))  # the fingerprint decides the rest, so the function may be moved

    @classmethod
    def relocated(cls, spec: dict[str, Any], moved: Callable[[str], str]) -> dict[str, Any]:
        paths = [key for key in ("source", "folder") if Path(spec.get(key) or "").is_absolute()]
        return spec | {key: moved(spec[key]) for key in paths}

    def arguments(self, params: Params) -> str:
        return repr(params)


def as_target(target: AnyTarget, cost: str | None = None) -> Target:
    """A text names a function. With `cost`, a function's own seconds are its cost."""
    if isinstance(target, str):
        return FunctionTarget.from_reference(target, cost=cost)
    if not isinstance(target, Target):
        return FunctionTarget(target, cost=cost)
    if cost is not None and target.clock() != CLOCKS[_cost_entry(cost)["cost"]]:
        raise InputError(f"cost={cost!r} is for functions. A command takes it as frace.Command(..., cost=).")
    return target


def _cost_entry(cost: str | None) -> dict[str, str]:
    return {} if cost is None else {"cost": choose("cost of a function", str(cost), CLOCKS)}


def stop_if_loading_script() -> None:
    """Keep a script without a `__main__` guard from starting its race while we load its function."""
    if _loading_script.get():
        raise _RaceInScript


def _load_script(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"frace_script_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    token, arguments, sys.argv = _loading_script.set(True), sys.argv, [str(path)]
    try:
        spec.loader.exec_module(module)
    except _RaceInScript:
        pass
    finally:
        _loading_script.reset(token)
        sys.argv = arguments
    return module


def _locate(function: Any) -> dict[str, Any]:
    """Where the function can be found again, if anywhere."""
    name = getattr(getattr(function, "func", function), "__qualname__", type(function).__qualname__)
    module = sys.modules.get(getattr(function, "__module__", ""))
    file = Path(getattr(module, "__file__", None) or "")
    if module is None or not file.is_file() or getattr(module, name, None) is not function:
        return {"name": name, "source": None}
    file = file.resolve()
    if module.__name__ != "__main__":
        depth = module.__name__.count(".") + (file.stem == "__init__")
        return {"name": name, "source": module.__name__, "folder": str(file.parents[depth])}
    if file.suffix != ".py":
        return {"name": name, "source": None}
    found = {"name": name, "source": str(file), "folder": str(file.parent)}
    # The arguments are not stored, as they may hold secrets; their effect on the function is.
    if len(sys.argv) > 1 and inspect.isfunction(function):
        found["constants"] = fingerprints.constants(function)
    return found


def _check_signature(function: Any) -> None:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise InputError(
            f"A target is a function of one argument, as in def cost(job), and {function!r:.80} is not. "
            "For a program, use frace.Command."
        ) from None
