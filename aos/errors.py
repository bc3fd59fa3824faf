import difflib
from collections.abc import Iterable


class SettingError(ValueError):
    """A setting is unknown, missing or out of range. The message names the cause and the fix."""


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
