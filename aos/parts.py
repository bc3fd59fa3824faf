"""The parts of a run: a problem, a selection rule and a credit scheme, each built in or a user's own."""

import functools
import importlib
import inspect
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from aos.credit import SCHEMES, Credit, Windowed
from aos.errors import CodeError, SettingError, blaming_the_user, choose, require, suggestion
from aos.evolution import Problem
from aos.path import LongPath
from aos.road import RoyalRoad
from aos.rules import MOST_OPERATORS, AdaptivePursuit, Bandit, DynamicBandit, ProbabilityMatching, Rule
from aos.sources import is_own

PROBLEM_CLASSES: dict[str, type[Problem]] = {"long-k-path": LongPath, "royal-road": RoyalRoad}
RULE_CLASSES: dict[str, type[Rule]] = {
    "pm": ProbabilityMatching,
    "ap": AdaptivePursuit,
    "mab": Bandit,
    "dmab": DynamicBandit,
}
BASELINES = ("naive", "fixed", "optimal")
BUILT_IN: dict[str, dict[str, Any]] = {
    "problem": PROBLEM_CLASSES,
    "selection": RULE_CLASSES | dict.fromkeys(BASELINES),
    "credit": dict.fromkeys(SCHEMES, Windowed),
}
# role: (base class, the methods that a subclass must have)
BASES: dict[str, tuple[type, tuple[str, ...]]] = {
    "problem": (Problem, ("start", "generation")),
    "selection": (Rule, ("select", "update")),
    "credit": (Credit, ("reward",)),
}
RESERVED = (*BASES, "operator", "cap", "seed", "folder")
REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Part:
    role: str  # problem, selection or credit
    name: str
    cls: Any  # None for a baseline
    own: bool = False

    @property
    def setting(self) -> Any:
        """What stands for the part in checked settings."""
        return self.cls if self.own else self.name

    @property
    def from_the_paper(self) -> bool:
        """Whether its parameters are the paper's, as they are under an inherited constructor too."""
        return self.cls is None or not is_own(self.cls.__init__)

    @functools.cached_property
    def parameters(self) -> dict[str, Any]:
        """What the constructor takes, besides the number of operators; each with its default, or REQUIRED."""
        if self.cls is None:
            return {"operator": REQUIRED} if self.name == "fixed" else {}
        if self.cls is Windowed:
            return {"window": REQUIRED}
        taken = list(inspect.signature(self.cls).parameters.values())[self.role != "problem" :]
        named = [each for each in taken if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
        return {each.name: each.default for each in named}

    def build(self, settings: dict[str, Any], *operators: int) -> Any:
        arguments = {name: settings[name] for name in self.parameters}
        if not self.own:
            return self.cls(*operators, *[self.name] * (self.cls is Windowed), **arguments)
        with blaming_the_user():
            return self.cls(*operators, **arguments)


def is_reference(given: Any) -> bool:
    return isinstance(given, str) and ":" in given


def part(role: str, given: Any, folder: str | Path = ".") -> Part:
    """The part that a name, a class, FILE.py:Class or module:Class stands for, seen from `folder`."""
    if is_reference(given):
        return _own(role, _load(given, Path(folder)))
    if inspect.isclass(given):
        names = [name for name, cls in BUILT_IN[role].items() if cls is given]
        return _built_in(role, names[0]) if len(names) == 1 else _own(role, given)  # type: ignore[arg-type]
    require(not str(given).endswith(".py"), f"Name a class in the file, as in {given}:MyClass.")
    return _built_in(role, choose(role, given, BUILT_IN[role]))


@functools.cache
def _built_in(role: str, name: str) -> Part:
    return Part(role, name, BUILT_IN[role][name])


@functools.lru_cache(maxsize=64)
def _own(role: str, cls: Any) -> Part:
    base, methods = BASES[role]
    name = cls.__name__
    require(issubclass(cls, base), f"For a {role}, make {name} a subclass of aos.{base.__name__}.")
    for method in methods:
        wanted = list(inspect.signature(getattr(base, method)).parameters)
        written = getattr(cls, method) is not getattr(base, method)
        require(
            written and _takes(getattr(cls, method), len(wanted)),
            f"{name} needs the method {method}({', '.join(wanted)}).",
        )
    if role == "problem":
        _check_operators(cls)
    else:
        require(
            _takes(cls, 1, partly=True),
            f"{name} needs a constructor that takes the number of operators: __init__(self, operators, …).",
        )
    found = Part(role, name, cls, own=True)
    for parameter in found.parameters:
        require(parameter.lower() not in RESERVED, f"{name} has a parameter named {parameter}. Rename it.")
    return found


def _takes(function: Any, count: int, partly: bool = False) -> bool:
    signature = inspect.signature(function)
    try:
        (signature.bind_partial if partly else signature.bind)(*range(count))
    except TypeError:
        return False
    return True


def _check_operators(problem: type) -> None:
    names = getattr(problem, "OPERATORS", None)
    require(
        isinstance(names, tuple | list)
        and all(isinstance(name, str) for name in names)
        and 1 <= len(set(names)) == len(names) <= MOST_OPERATORS,
        f"{problem.__name__} needs 1 to {MOST_OPERATORS} different names for its operators, "
        'as in OPERATORS = ("1-bit", "3-bit").',
    )


def _load(reference: str, folder: Path) -> type:
    source, _, name = reference.rpartition(":")
    if source.endswith(".py"):
        file = (folder / Path(source).expanduser()).resolve()
        try:
            module = _executed(file, file.read_bytes())
        except OSError as error:
            raise SettingError(f"Cannot read {file}: {error.strerror}.") from None
    else:
        _make_importable(folder.resolve())
        with blaming_the_user():
            module = importlib.import_module(source)
    classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
    require(name in classes, f"{source} has no class {name!r}.{suggestion(name, classes)}")
    return getattr(module, name)


def _make_importable(folder: Path) -> None:
    """Last on the path, so that a user's aos.py or random.py hides nothing."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


@functools.lru_cache(maxsize=16)
def _executed(file: Path, code: bytes) -> ModuleType:
    """The file as a module. It is not left in `sys.modules`, so its classes are pickled with their code."""
    module = ModuleType(f"aos_file_{file.stem}".replace(".", "_"))
    module.__file__ = str(file)
    if module.__name__ in sys.modules:
        raise CodeError(
            f"{file} names itself while it is loaded. There, pass the class and not FILE.py:Class."
        )
    sys.modules[module.__name__] = module
    _make_importable(file.parent)
    try:
        with blaming_the_user():
            exec(compile(code, file, "exec", dont_inherit=True), vars(module))
    finally:
        del sys.modules[module.__name__]
    return module
