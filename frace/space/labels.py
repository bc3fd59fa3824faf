"""Readable names for values that JSON cannot hold, the same in every process."""

import ast
import dataclasses
import enum
import functools
import math
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from frace.errors import InputError

LONGEST = 120  # characters; a literal is never cut, since it is read back
DEEPEST = 8

Scalar = str | int | float | bool | None

_ADDRESS = re.compile(r"( object)? at 0x[0-9a-fA-F]+")
_BRACKETS: dict[type, str] = {tuple: "()", list: "[]", set: "{}", dict: "{}"}


class Labelled(NamedTuple):
    values: tuple[Scalar, ...]  # each value itself, or its label
    literals: tuple[str, ...]  # the labels that spell their values in Python
    objects: dict[str, Any]  # the other labels, with what they stand for


def native(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def is_scalar(value: Any) -> bool:
    """Whether JSON gives `value` back as it is."""
    if type(value) in (int, float):
        return abs(value) <= 1e308
    return value is None or type(value) in (str, bool)


def _identity(value: Any) -> tuple[type, Any]:
    return type(value), value if is_scalar(value) else label(value) if _is_literal(value) else id(value)


def distinct(given: Iterable[Any]) -> list[Any]:
    return list({_identity(item): item for item in map(native, given)}.values())


def labelled(given: Sequence[Any]) -> Labelled:
    """Distinct scalars for `given`. Of values that compare equal, as 1 and 1.0, the later get labels."""
    items = list(map(native, given))
    if all(map(is_scalar, items)) and len(set(items)) == len(items):
        return Labelled(tuple(items), (), {})
    taken = {item for item in items if type(item) is str}
    values: dict[Scalar, None] = {}
    literals, objects, seen = [], {}, set()
    for item in items:
        if (identity := _identity(item)) in seen:
            raise InputError(f"The value {label(item)} is listed twice.")
        seen.add(identity)
        if is_scalar(item) and item not in values:
            values[item] = None
            continue
        name = _unused(label(item), taken)
        taken.add(name)
        values[name] = None
        if _is_literal(item):
            literals.append(name)
        else:
            objects[name] = item
    return Labelled(tuple(values), tuple(literals), objects)


def _unused(name: str, taken: set[str]) -> str:
    # To Python the number is a comment, so a literal can still be read back.
    numbered = (f"{name} #{number}" for number in range(2, len(taken) + 2))
    return next(each for each in numbered if each not in taken) if name in taken else name


def label(value: Any) -> str:
    text = _spelled(value, DEEPEST)
    if len(text) <= LONGEST or _is_literal(value):
        return text
    return f"{text[: LONGEST - 10]}… {zlib.crc32(text.encode(errors='replace')):08x}"


def _is_literal(value: Any, depth: int = DEEPEST) -> bool:
    value = native(value)
    if type(value) not in _BRACKETS:
        return is_scalar(value) or type(value) in (float, bytes)
    parts = [*value, *value.values()] if type(value) is dict else value
    return depth > 0 and all(_is_literal(part, depth - 1) for part in parts)


def _spelled(value: Any, depth: int) -> str:
    value = native(value)
    if type(value) is int and not is_scalar(value):
        raise InputError("So large a number cannot be stored as a parameter's value.")
    if is_scalar(value) or type(value) is bytes:
        return repr(value)
    if depth == 0:
        return "…"
    if type(value) in _BRACKETS or type(value) is frozenset:
        return _collection(value, depth)
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, functools.partial):
        return _call(_spelled(value.func, depth - 1), value.args, value.keywords, depth)
    if callable(value) and isinstance(getattr(value, "__name__", None), str):
        return value.__name__
    if dataclasses.is_dataclass(value):
        shown = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
        return _call(type(value).__name__, (), shown, depth)
    if type(value).__repr__ is object.__repr__:
        public = {name: each for name, each in getattr(value, "__dict__", {}).items() if name[:1] != "_"}
        return _call(type(value).__name__, (), public, depth)
    return " ".join(_ADDRESS.sub("", repr(value)).split())


def _collection(value: Any, depth: int) -> str:
    parts = [_spelled(part, depth - 1) for part in value]
    if type(value) is dict:
        parts = [
            f"{key}: {_spelled(each, depth - 1)}" for key, each in zip(parts, value.values(), strict=True)
        ]
    elif isinstance(value, set | frozenset):
        if not value:
            return repr(value)
        parts.sort()  # a set's order changes from one process to the next
    opening, closing = tuple(_BRACKETS.get(type(value), "{}"))
    return f"{opening}{', '.join(parts)}{',' if type(value) is tuple and len(parts) == 1 else ''}{closing}"


def _call(name: str, arguments: Sequence[Any], keywords: dict[str, Any], depth: int) -> str:
    parts = [_spelled(each, depth - 1) for each in arguments]
    parts += [f"{key}={_spelled(each, depth - 1)}" for key, each in keywords.items()]
    return f"{name}({', '.join(parts)})"


class _NonFinite(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant({"inf": math.inf, "nan": math.nan}[node.id])


def read_literal(text: str) -> Any:
    """The value that a literal's label spells. Nothing is executed."""
    try:
        return ast.literal_eval(_NonFinite().visit(ast.parse(text, mode="eval")))
    except (SyntaxError, ValueError, KeyError, TypeError):
        raise InputError(f"The stored value {text!r:.80} cannot be read.") from None
