"""Lists and ranges of values, as typed on the command line."""

import math
import re
from collections.abc import Callable
from typing import Any

import frace
from frace.errors import InputError
from frace.formats.numbers import as_typed, possible_marks


def parse_values(text: str, read: Callable[[str], Any] | None = None) -> Any:
    """`a,b,c` is a list. `LOW:HIGH` and `LOW:HIGH:log` are ranges, of integers if both bounds are."""
    parts: list[Any] = [_value(part.strip()) for part in text.split(":")]
    if parts[2:] in ([], ["log"]) and len(parts) > 1 and not any(isinstance(part, str) for part in parts[:2]):
        kind = frace.Integer if all(isinstance(part, int) for part in parts[:2]) else frace.Real
        return kind(parts[0], parts[1], log=len(parts) == 3)
    return [(read or _value)(part.strip()) for part in text.split(",") if part.strip()]


def parse_space(assignments: list[str]) -> dict[str, Any]:
    """The parameters of a command, which gets each listed value as it was typed."""
    space = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals or name in space:
            raise InputError(
                f"Write each parameter once, as NAME=a,b,c or NAME=LOW:HIGH, not {assignment!r}."
            )
        values, numbers = parse_values(text, as_typed), parse_values(text)
        space[name] = frace.Ordinal(values) if values != numbers and _is_in_order(numbers) else values
    return space


def _is_in_order(values: list[Any]) -> bool:
    return (
        len(values) > 1
        and not any(isinstance(each, str) for each in values)
        and sorted(values) in (values, values[::-1])
    )


def _value(text: str) -> int | float | str:
    value = as_typed(text)
    is_real = isinstance(value, str) and "." in possible_marks([text]) and re.fullmatch(r"[-+.\deE]+", text)
    return float(text) if is_real and math.isfinite(float(text)) else value
