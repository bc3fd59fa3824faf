"""Lists and ranges of values, as typed on the command line."""

import math
from typing import Any

import frace
from frace.errors import InputError


def parse_values(text: str) -> Any:
    """`a,b,c` is a list. `LOW:HIGH` and `LOW:HIGH:log` are ranges, of integers if both bounds are."""
    parts: list[Any] = [_value(part) for part in text.split(":")]
    if parts[2:] in ([], ["log"]) and len(parts) > 1 and not any(isinstance(part, str) for part in parts[:2]):
        kind = frace.Integer if all(isinstance(part, int) for part in parts[:2]) else frace.Real
        return kind(parts[0], parts[1], log=len(parts) == 3)
    return [_value(part) for part in text.split(",") if part.strip()]


def parse_space(assignments: list[str]) -> dict[str, Any]:
    space = {}
    for assignment in assignments:
        name, equals, values = assignment.partition("=")
        if not equals or name in space:
            raise InputError(
                f"Write each parameter once, as NAME=a,b,c or NAME=LOW:HIGH, not {assignment!r}."
            )
        space[name] = parse_values(values)
    return space


def _value(text: str) -> int | float | str:
    text = text.strip()
    for kind in (int, float):
        try:
            value = kind(text)
        except ValueError:
            continue
        # 007 and 1_0 are names more often than numbers, and must reach a program as typed.
        if (
            (str(value) == text)
            if kind is int
            else (math.isfinite(value) and not text.replace("_", "").isdigit())
        ):
            return value
    return text
