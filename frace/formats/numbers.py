"""Numbers as spreadsheets write them: with a decimal point or comma, and perhaps with thousands marked.

pandas can drop a thousands mark, but does so wherever it stands, and would read 1,5 as 15.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

_NO_NUMBER = r"na|#?n/a|nan|<na>"
_SPACES = " \u00a0\u202f'’"


def _column(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+|0|[1-9]\d*+)"  # 007 is a name
    digits = rf"(?:{whole}(?:[{decimal}]\d*+)?|[{decimal}]\d++)(?:e[-+]?\d++)?"
    return re.compile(rf"(?:(?:[-+−]?(?:{digits}|inf|infinity)|{_NO_NUMBER})?\0)*+", re.IGNORECASE | re.ASCII)


_COLUMNS = {".": _column(".", ","), ",": _column(",", ".")}
_PLAIN = {".": str.maketrans("−", "-", "," + _SPACES), ",": str.maketrans("−,", "-.", "." + _SPACES)}


def possible_marks(cells: Sequence[str]) -> set[str]:
    """The decimal marks under which every cell is a number. Both fit 25 and 1,234; none fits a word."""
    joined = "\0".join(cells) + "\0"
    return {mark for mark, column in _COLUMNS.items() if column.fullmatch(joined)}


def plain_spellings(cells: Sequence[str], mark: str) -> list[str]:
    """Cells that `mark` is possible for, as Python spells numbers."""
    plain = "\0".join(cells).translate(_PLAIN[mark]).lower().split("\0")
    return ["nan" if cell in ("", "na", "n/a", "#n/a", "<na>") else cell for cell in plain]


def as_typed(text: str) -> int | float | str:
    """The number that is written back as exactly `text`, or else `text`: 0.10 and 007 stay as they are."""
    for kind in (int, float):
        with suppress(ValueError, OverflowError):
            if repr(value := kind(text)) == text and math.isfinite(value):
                return value
    return text
