"""Numbers as spreadsheets write them: with a decimal point or comma, and perhaps with thousands marked."""

import re
from collections.abc import Iterable

from frace.errors import InputError

_NO_NUMBER = {"na", "n/a", "#n/a", "nan", "<na>"}
_SPACES = " \u00a0\u202f'’"


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+)"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?"
    return re.compile(rf"[-+−]?(?:{digits}|inf|infinity)", re.IGNORECASE | re.ASCII)


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_PLAIN = {
    ".": str.maketrans("−", "-", "," + _SPACES),
    ",": str.maketrans("−,", "-.", "." + _SPACES),
}


def possible_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks under which every cell is a number. Both fit 25 and 1,234; none fits a word."""
    marks = set(_SPELLINGS)
    for cell in cells:
        if cell and cell.lower() not in _NO_NUMBER:
            marks = {mark for mark in marks if _SPELLINGS[mark].fullmatch(cell)}
            if not marks:
                break
    return marks


def to_numbers(cells: list[str], marks: set[str]) -> list[float]:
    """The cells' values. With two possible `marks`, both must give the same."""
    if len(marks) > 1:
        for cell in cells:
            if "," in cell or "." in cell:
                raise InputError(
                    f"{cell} could have decimals or a thousands separator, and no other cell tells which. "
                    "Save the file with commas between columns, decimal points and no thousands separators."
                )
    plain = _PLAIN[max(marks)]
    return [
        float(cell.translate(plain)) if cell and cell.lower() not in _NO_NUMBER else float("nan")
        for cell in cells
    ]
