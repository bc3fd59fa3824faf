"""The problem, rules and credit schemes that a target names, with labels that say nothing of folders."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import aos
from aos.parts import Part, is_reference, part
from frace.errors import InputError
from frace.targets.python import ownership

ROLES = ("problem", "selection", "credit")
ALL = {"problem": aos.PROBLEMS, "selection": aos.RULES, "credit": aos.CREDITS}


class Source(NamedTuple):
    """Where a user's class can be found again: its file, the folder that holds its module, or nowhere."""

    label: str  # file.py:Class, module:Class, or the bare name of a script's class
    path: str | None


class Named(NamedTuple):
    label: str
    part: Part
    path: str | None = None


@contextmanager
def explained(error: type[Exception] = InputError) -> Iterator[None]:
    try:
        yield
    except aos.SettingError as cause:
        raise error(str(cause)) from None


def named(role: str, given: Any, folder: Path) -> dict[str, Named]:
    """By label, what a name, a class, `all` or a list of those stands for."""
    found: dict[str, Named] = {}
    with explained():
        for each in (_named(role, each, folder) for each in _listed(role, given)):
            if found.setdefault(each.label, each).part != each.part:
                raise InputError(f"Two different classes are called {each.label}. Rename one.")
    if not found:
        raise InputError(f"The list of {role}s is empty.")
    return found


def _listed(role: str, given: Any) -> list[Any]:
    names = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
    names = names if type(names) in (list, tuple) else [names]
    return [each for name in names for each in (ALL[role] if str(name).lower() == "all" else [name])]


def _named(role: str, given: Any, folder: Path) -> Named:
    if is_reference(given):
        source, _, name = given.rpartition(":")
        if source.endswith(".py"):
            file = (folder / Path(source).expanduser()).resolve()
            given = Source(f"{file.name}:{name}", str(file))
        else:
            given = Source(given, str(folder.resolve()))
    if isinstance(given, Source):
        path, (source, _, name) = Path(given.path or ""), given.label.rpartition(":")
        found = part(role, f"{path}:{name}") if source.endswith(".py") else part(role, given.label, path)
    else:
        found = part(role, given)
        given = _located(given) if found.own else None
    return Named(given.label, found, given.path) if found.own else Named(found.name, found)


def _located(cls: type) -> Source:
    module = sys.modules.get(cls.__module__)
    ownership.mark_running_scripts()
    if getattr(module, cls.__name__, None) is not cls or ownership.is_script(vars(module)):
        return Source(cls.__name__, None)
    file = Path(inspect.getfile(cls)).resolve()
    depth = cls.__module__.count(".") + (file.stem == "__init__")
    return Source(f"{cls.__module__}:{cls.__name__}", str(file.parents[depth]))
