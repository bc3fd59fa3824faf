"""Columns of values as CSV. Whole columns are converted at once, which is faster than the csv module."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import NoneType
from typing import Any

from pydantic_core import to_json

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEEDS_QUOTES = re.compile('[",\r\n]')


def csv_text(pages: Iterable[Mapping[str, Sequence[Any]]], columns: Sequence[str]) -> Iterator[str]:
    """The header, and then each page's lines. A page holds a list of values for every column."""
    yield ",".join(map(_cell, columns)) + "\n"
    for page in pages:
        yield "\n".join([*map(",".join, zip(*(_cells(page[each]) for each in columns), strict=True)), ""])


def _cells(values: Sequence[Any]) -> Iterable[str]:
    kinds = set(map(type, values)) - {NoneType}
    if kinds in ({str}, {bool}, set()):
        return map({each: _cell(each) for each in set(values)}.__getitem__, values)
    if kinds <= {int, float}:
        return to_json(values).decode()[1:-1].replace("null", "").replace("Infinity", "inf").split(",")
    return map(_cell, values)


def _cell(value: Any) -> str:
    if type(value) is str:
        # A spreadsheet would run such text as a formula. A leading apostrophe of its own is kept apart.
        text = f"'{value}" if value.lstrip("' ").startswith(FORMULA_STARTS) else value
    else:
        text = json.dumps(value) if isinstance(value, dict | list) else "" if value is None else str(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
