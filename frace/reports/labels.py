"""Users' names and values as text that fits, and that still differs wherever they do."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from frace.mining.design import told_apart
from frace.words import number

CONTEXT = 0.4  # the share of a label that comes before the first difference


def text(value: object, longest: int = 300) -> str:
    """A user's value on one line, with what cannot be shown spelt out."""
    whole = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in whole[: longest + 1])
    return shown[:longest] + "…" * (len(shown) > longest)


def shortened(values: Sequence[object], room: int) -> list[str]:
    """Each in about `room` characters: its two ends or, where those are alike, the part that differs."""
    wholes = [text(value, 10_000) for value in values]
    alike = defaultdict(list)
    for whole in dict.fromkeys(wholes):
        alike[whole if len(whole) <= room else f"{whole[: (room - 1) // 2]}…{whole[-(room // 2) :]}"].append(
            whole
        )
    labels, seen = {}, Counter[str]()
    for ends, group in alike.items():
        start = max(_first_difference(min(group), max(group)) - int(CONTEXT * room), 0)
        for whole in group:
            label = ends if len(group) == 1 else "…" * bool(start) + text(whole[start:], room - 2)
            seen[label] += 1
            labels[whole] = label if seen[label] == 1 else f"{label}({seen[label]})"
    return [labels[whole] for whole in wholes]


def _first_difference(first: str, second: str) -> int:
    return next((place for place, letter in enumerate(first) if letter != second[place]), len(first))


def values_apart(values: Sequence[Any], room: int) -> list[str]:
    """A parameter's values."""
    floats = [value for value in values if type(value) is float]
    rounded = dict(zip(floats, told_apart(floats, 4), strict=True))
    return shortened([rounded[value] if type(value) is float else str(value) for value in values], room)


def costs_apart(costs: Sequence[float | None]) -> list[str]:
    """As on the terminal, or with more digits if that makes different costs look alike."""
    known = list({float(f"{cost:.12g}") for cost in costs if cost is not None})
    shown = list(map(number, known))
    labels = dict(zip(known, shown if len(set(shown)) == len(known) else told_apart(known, 6), strict=True))
    return ["–" if cost is None else labels[float(f"{cost:.12g}")] for cost in costs]
