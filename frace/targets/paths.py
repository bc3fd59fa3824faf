"""The absolute paths in a program's arguments."""

import re
from collections.abc import Callable

# A whole argument, or a part of one as in --data=/a, @/a, /a:/b and "cd /a".
_ABSOLUTE = re.compile(r"""(?<![^=:,@\s'"])/(?!/)(?:(?![=:,@\s'"]/).)*""")


def with_paths(argument: str, change: Callable[[str], str]) -> str:
    """`argument` with each absolute path in it passed through `change`."""
    return _ABSOLUTE.sub(lambda match: change(match[0]), argument)


def moved_with(folder: str, argument: str, moved: Callable[[str], str]) -> str:
    """`argument` after a move. What is inside `folder` goes along, even a file that is yet to be written."""

    def new(path: str) -> str:
        is_inside = path.startswith(f"{folder}/")
        return moved(folder) + path.removeprefix(folder) if is_inside and moved(path) == path else moved(path)

    return with_paths(argument, new)


def seen_from(folder: str, argument: str) -> str:
    """`argument` with the paths inside `folder` made relative to it."""

    def relative(path: str) -> str:
        return "." if path == folder else path.removeprefix(f"{folder}/")

    return with_paths(argument, relative)
