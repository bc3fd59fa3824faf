"""A Python function as a target, from a module, a script or a notebook."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from frace.errors import InputError, choose
from frace.targets.base import Clock, Fingerprint, Job, Outcome, Params, Target
from frace.targets.python import ownership, stopwatch

Function = Callable[[Job], float | Outcome]
AnyTarget = Target | Function | str

CLOCKS: dict[str, Clock] = {"time": "wall", "cpu": "cpu"}


class FunctionTarget(Target):
    """Its spec has a `name`, a `source` (a module, a file or None), its `folder`, and if it is a `script`."""

    kind = "function"

    def __init__(self, function: Function, spec: dict[str, Any] | None = None, cost: str | None = None):
        from frace.targets.fingerprints import fingerprint  # which workers can do without
        from frace.targets.python.reach import innermost

        _check_signature(function)
        ownership.mark_running_scripts()
        ownership.adopt(getattr(innermost(function), "__module__", None) or "builtins")
        self.function = function
        self._spec = (spec or _locate(function)) | _cost_entry(cost)
        self._clock = CLOCKS.get(self._spec.get("cost", ""))
        self._fingerprint = fingerprint(function)

    @classmethod
    def from_reference(
        cls, reference: str, folder: Path | str = ".", cost: str | None = None, *, script: bool = False
    ) -> Self:
        """`module:function` or `file.py:function`, looked for in `folder` first.

        A file that is a `script` is executed this once: not by workers, and not to restore the target.
        """
        source, _, name = reference.rpartition(":")
        if not source or not name:
            raise InputError(
                f"Write the function as module:function or file.py:function, not {reference!r}. "
                "For a program, use frace.Command."
            )
        home, is_file = Path(folder).resolve(), source.endswith(".py")
        if is_file:
            file = home / Path(source).expanduser()
            source, home = str(file), file.parent
        spec = {"name": name, "source": source, "folder": str(home), "script": script and is_file}
        return cls._load(spec | _cost_entry(cost))

    @classmethod
    def from_spec(cls, spec: dict[str, Any]) -> Self:
        from frace.targets.python.loading import may_be_script

        name, source = spec["name"], spec["source"]
        if source is None:
            raise InputError(
                f"The function {name} cannot be imported: it is a closure, a lambda or a notebook's. Run the "
                "script again, or pass --target FILE.py:NAME (target=function in Python)."
            )
        # Release 0.1.0 stored a script's function and a race file's alike.
        if spec.get("script", source.endswith(".py") and may_be_script(source, name)):
            raise InputError(
                f"The function {name} is from a script, which frace does not execute unasked. Run the "
                f"script again, or pass --target {source}:{name} (target=function in Python)."
            )
        return cls._load(spec | {"script": False})

    @classmethod
    def _load(cls, spec: dict[str, Any]) -> Self:
        from frace.targets.python.loading import load

        return cls(load(spec["name"], spec["source"], spec["folder"], spec["script"]), spec)

    def __call__(self, job: Job) -> float | Outcome:
        if self._clock is None:
            return self.function(job)
        seconds, result = stopwatch.measure(lambda: self.function(job), self._clock, job.cutoff)
        return result._replace(cost=seconds) if isinstance(result, Outcome) else seconds

    def clock(self) -> Clock | None:
        return self._clock

    def fingerprint(self) -> Fingerprint:
        """As of the moment when the target was made."""
        return self._fingerprint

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
        return FunctionTarget.from_reference(target, cost=cost, script=True)
    if not isinstance(target, Target):
        return FunctionTarget(target, cost=cost)
    if cost is not None and target.clock() != CLOCKS[_cost_entry(cost)["cost"]]:
        raise InputError(f"cost={cost!r} is for functions. A command takes it as frace.Command(..., cost=).")
    return target


def _cost_entry(cost: str | None) -> dict[str, str]:
    return {} if cost is None else {"cost": choose("cost of a function", str(cost), CLOCKS)}


def _locate(function: Any) -> dict[str, Any]:
    """Where the function can be found again, if anywhere."""
    name = getattr(getattr(function, "func", function), "__qualname__", type(function).__qualname__)
    module = sys.modules.get(getattr(function, "__module__", ""))
    file = Path(getattr(module, "__file__", None) or "")
    if module is None or not file.is_file() or getattr(module, name, None) is not function:
        return {"name": name, "source": None}
    file = file.resolve()
    if ownership.is_script(vars(module)):
        return {"name": name, "source": str(file), "folder": str(file.parent), "script": True}
    depth = module.__name__.count(".") + (file.stem == "__init__")
    return {"name": name, "source": module.__name__, "folder": str(file.parents[depth]), "script": False}


def _check_signature(function: Any) -> None:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise InputError(
            f"A target is a function of one argument, as in def cost(job), and {function!r:.80} is not. "
            "For a program, use frace.Command."
        ) from None
