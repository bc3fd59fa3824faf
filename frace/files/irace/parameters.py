"""irace's parameter file."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from frace.errors import InputError, choose
from frace.files.irace.lines import lines, split_outside, unquoted
from frace.space import Categorical, Integer, Ordinal, Parameter, Real, Space
from frace.space.expressions import Expression
from frace.space.operators import MISSING, number
from frace.space.places import within

DIGITS = 4
_LINE = re.compile(r'([\w.-]+)\s*"([^"]*)"\s*([a-z]+)\s*+(,\s*log)?\s*\((.*)\)', re.IGNORECASE)


class ParameterFile(NamedTuple):
    space: Space
    switches: dict[str, str]


def read_parameters(path: Path, digits: int = DIGITS, forbidden_file: Path | None = None) -> ParameterFile:
    """`digits` and `forbidden_file` come from the scenarios of irace before version 4."""
    sections = _sections(path)
    for place, line in sections["global"]:
        setting = re.fullmatch(r"digits\s*=\s*([1-9]|1[0-5])", line, re.IGNORECASE | re.ASCII)
        if not setting:
            raise InputError(
                f"{place}: [global] takes only digits = N, from 1 to 15. Parameters go above it."
            )
        digits = int(setting[1])
    declared = {}
    for place, line in sections["parameters"]:
        head, *condition = split_outside(line, "|", '"')
        if not (match := _LINE.fullmatch(head.strip())):
            raise InputError(f'{place}: Expected NAME "SWITCH" TYPE (VALUES) | CONDITION, not {line!r:.120}.')
        if match[1] in declared:
            raise InputError(f"{place}: The parameter {match[1]!r} is declared twice. Remove one.")
        declared[match[1]] = place, match, "|".join(condition).strip() if condition else None
    if not declared:
        raise InputError(f"{path} declares no parameter.")
    parameters = {}
    for name, (place, match, when) in declared.items():
        with within(place):
            parameters[name] = _parameter(match, when, digits, declared)
    forbidden = [*sections["forbidden"], *(lines(forbidden_file) if forbidden_file else ())]
    for place, line in forbidden:
        with within(place):
            Expression(line, declared)
    with within(path):
        space = Space.as_written(parameters, [line for _, line in forbidden])
    return ParameterFile(space, {name: match[2] for name, (_, match, _) in declared.items()})


def _sections(path: Path) -> dict[str, list[tuple[str, str]]]:
    sections: dict[str, list[tuple[str, str]]] = {"parameters": [], "forbidden": [], "global": []}
    current = "parameters"
    for place, line in lines(path, '"'):
        if line[0] == "[" and line[-1] == "]":
            with within(place):
                current = choose("section", line[1:-1].strip(), sections)
        else:
            sections[current].append((place, line))
    return sections


def _parameter(match: re.Match[str], when: str | None, digits: int, names: Collection[str]) -> Parameter:
    kind, log, domain = choose("type", match[3], "coir"), bool(match[4]), match[5].strip()
    if kind in "co":
        if log:
            raise InputError("Only the types i and r take a log scale.")
        values = _values(domain)
        numbers = list(map(number, values))
        is_numeric = all(type(each) is float for each in numbers)
        if kind == "o" and is_numeric and numbers != sorted(numbers):
            raise InputError("List the numbers of an ordinal parameter in ascending order.")
        return (Ordinal if kind == "o" else Categorical)(values, when)
    texts = split_outside(domain, ",", brackets=True)
    if len(texts) != 2:
        raise InputError(
            f"Expected two bounds, with points for decimals, as in (0.5, 2), not ({domain:.80})."
        )
    low, high = (_bound(text, kind, names) for text in texts)
    if low == high and not isinstance(low, str):  # as projects for early versions of irace fix a value
        return Categorical([low if low % 1 else int(low)], when)
    if kind == "i":
        return Integer(low, high, log, when)  # type: ignore[arg-type]
    return Real(low, high, log, digits, when)


def _values(domain: str) -> list[str]:
    values = []
    for text in split_outside(domain, ",", '"'):
        if not text.strip():
            raise InputError('A value is missing between the brackets. Write an empty one as "".')
        inner = unquoted(text, '"')
        values.append(text.lstrip() if inner is None else inner)
    return values


def _bound(text: str, kind: str, names: Collection[str]) -> float | str:
    expression = Expression(unquoted(text) or text.strip(), names)
    if expression.names:
        return f"trunc({expression.text})" if kind == "i" else expression.text
    if (value := number(expression({}))) is MISSING:
        raise InputError(f"The bound {text.strip()} is not a number.")
    return float(f"{value:.15g}")  # R would not tell 0.1 * 3 from 0.3 either
