"""irace's table of starting configurations."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from frace.errors import InputError, choose
from frace.files.irace.lines import lines, unquoted
from frace.space import Parameter, Real, Space
from frace.space.operators import MISSING, number
from frace.space.parameters import Choice
from frace.space.places import within

_FIELD = re.compile(r""""[^"]*"|'[^']*'|\S+""")


def read_configurations(
    path: Path, space: Space, leave_out: Callable[[InputError], object] | None = None
) -> list[dict[str, Any]]:
    """Each row as a candidate, forbidden ones included. `leave_out` takes the faults of illegal ones."""
    rows = [(place, [_unquoted(field) for field in _FIELD.findall(line)]) for place, line in lines(path)]
    if not rows:
        raise InputError(
            f"{path} is empty. It needs a line of parameter names and one for each configuration."
        )
    (place, header), *body = rows
    with within(place):
        names = [choose("parameter", name, space.parameters) for name in header]
        if len(set(names)) < len(names):
            raise InputError("A parameter is named twice.")
    has_labels = all(len(fields) == len(names) + 1 for _, fields in body)
    candidates = []
    for place, fields in body:
        with within(place):
            if len(fields) != len(names) + has_labels:
                raise InputError(
                    f"Found {len(fields)} values for {len(names)} parameters. Write NA if inactive."
                )
            given = zip(names, fields[has_labels:], strict=True)
            values = {name: _value(text, space.parameters[name]) for name, text in given}
        try:
            with within(place):
                candidates.append(space.completed(values))
        except InputError as error:
            if not leave_out:
                raise
            leave_out(error)
    return candidates


def _unquoted(field: str) -> str:
    inner = unquoted(field)
    return field if inner is None else inner


def _value(text: str, parameter: Parameter) -> Any:
    if isinstance(parameter, Choice) and text in parameter.cells:
        return text
    if text.upper() in ("NA", "<NA>"):
        return MISSING
    value = number(text)
    if isinstance(parameter, Choice):  # 0.50 for 0.5, or a value whose letter case or spaces differ
        alike = [
            each
            for each in parameter.values
            if str(each).strip().casefold() == text.casefold()
            or (value is not MISSING and number(str(each)) == value)
        ]
        return alike[0] if len(alike) == 1 else text
    if value is MISSING:
        return text
    return round(value, parameter.digits) if isinstance(parameter, Real) else value
