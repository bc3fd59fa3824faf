import difflib
import linecache
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from aos.sources import is_library


class SettingError(ValueError):
    """A setting is unknown, missing or out of range. The message names the cause and the fix."""


class CodeError(SettingError):
    """A user's own rule, credit scheme or problem fails, or cannot be compiled."""


def require(condition: bool, message: str) -> None:
    if not condition:
        raise SettingError(message)


def suggestion(name: object, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(name).lower(), list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def choose(what: str, name: object, known: Iterable[str]) -> str:
    """The known name that `name` spells, in any letter case."""
    names = list(known)
    choices = f"Choose from: {', '.join(names)}."
    require(name is not None, f"The {what} is missing. {choices}")
    if str(name).lower() not in names:
        raise SettingError(f"Unknown {what} {name!r}.{suggestion(name, names)} {choices}")
    return str(name).lower()


def at_line(file: str, line: int, reason: str) -> CodeError:
    linecache.checkcache(file)
    return CodeError(f"{file}, line {line}: {reason}\n    {linecache.getline(file, line).strip()}".rstrip())


@contextmanager
def blaming_the_user() -> Iterator[None]:
    """Turn an exception into a CodeError at the last line of the user's code that it passed through."""
    try:
        yield
    except SettingError:
        raise
    except SyntaxError as error:
        raise at_line(error.filename or "", error.lineno or 0, f"SyntaxError: {error.msg}") from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        reason = f"{type(error).__name__}: {error}"
        if own := [frame for frame in frames if not is_library(frame.filename)]:
            raise at_line(own[-1].filename, own[-1].lineno or 0, reason) from error
        raise CodeError(f"{reason}, in {frames[-1].name}.") from error
