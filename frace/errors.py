"""The errors that frace raises. Each message names the cause and the fix."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from frace.targets import Job


class FraceError(Exception):
    """The work could not be done. The command line exits with status 1."""


class InputError(FraceError, ValueError):
    """The request was wrong and nothing was changed. The command line exits with status 2."""


class RunFailedError(FraceError):
    """The race stopped at a run that failed. Everything up to there is stored."""

    def __init__(self, message: str, job: "Job | None" = None):
        super().__init__(message)
        self.job = job


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the command that goes on. The command line exits with status 130."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest fix."""
    by_folded = {choice.casefold(): choice for choice in known}
    close = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    if close:
        fix = f"Did you mean {by_folded[close[0]]!r}?"
    elif by_folded:
        choices = list(by_folded.values())
        fix = f"Choose from: {', '.join(choices[:20])}{', …' if len(choices) > 20 else ''}."
    else:
        fix = "There is none to choose from."
    return InputError(f"Unknown {kind} {name!r}. {fix}")


def choose(kind: str, name: str, known: Iterable[str]) -> str:
    """The one of `known` that `name` spells, in any letter case."""
    choices = list(known)
    if name in choices:
        return name
    for choice in choices:
        if choice.casefold() == name.casefold():
            return choice
    raise unknown(kind, name, choices)


def require(module: str, extra: str) -> ModuleType:
    """Import a library that comes with an optional extra."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {error.name}. Install it from frace's folder with: pip install '.[{extra}]'"
        ) from None
