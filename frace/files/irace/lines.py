"""What irace's files share: comments, quotes and commas."""

import re
from collections.abc import Iterator
from pathlib import Path

from frace.errors import InputError
from frace.formats.text import read_text

MOST_MEGABYTES = 2
MOST_CHARACTERS = 20_000  # in a line


def lines(path: Path, quotes: str = "\"'") -> Iterator[tuple[str, str]]:
    """Each line that says something, without its comment, after the words that tell where it is."""
    for number, line in enumerate(read_text(path, MOST_MEGABYTES).split("\n"), 1):
        place = f"{path}, line {number}"
        if len(line) > MOST_CHARACTERS:
            raise InputError(f"{place}: A line may have {MOST_CHARACTERS:,} characters.")
        if text := split_outside(line, "#", quotes)[0].strip():
            yield place, text


def split_outside(text: str, separator: str, quotes: str = "\"'", *, brackets: bool = False) -> list[str]:
    """Split at each `separator` that is neither in `quotes` nor, if asked, in brackets."""
    parts, start, depth = [], 0, 0
    for match in re.finditer(rf"([{quotes}]).*?\1|[(){separator}]", text):
        if match[0] == separator and depth == 0:
            parts.append(text[start : match.start()])
            start = match.end()
        elif brackets:
            depth += {"(": 1, ")": -1}.get(match[0], 0)
    return [*parts, text[start:]]


def unquoted(text: str, quotes: str = "\"'") -> str | None:
    """What is between the quotes, if `text` is in quotes."""
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in quotes else None
