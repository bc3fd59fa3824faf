"""What the operators and functions of an expression compute.

Logic has three values, as in R and SQL: whatever depends on an inactive parameter is MISSING. Arithmetic
is done in floats, so no expression can build a huge value.
"""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

MISSING: Any = object()
NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_SIGNED_NUMBER = re.compile(rf"\s*[-+]?{NUMBER}\s*")
TRUTHS = {"true": True, "false": False}


def number(value: Any) -> Any:
    """`value` as a number, or MISSING. irace's categorical values are text even when they spell one."""
    if isinstance(value, str):
        return float(value) if _SIGNED_NUMBER.fullmatch(value) else TRUTHS.get(value.lower(), MISSING)
    return MISSING if value is None else value


def truth(value: Any) -> Any:
    value = number(value)
    return MISSING if value is MISSING else bool(value)


def negate(value: Any) -> Any:
    value = truth(value)
    return MISSING if value is MISSING else not value


def both(left: Any, right: Any) -> Any:
    left, right = truth(left), truth(right)
    if left is False or right is False:
        return False
    return MISSING if left is MISSING else right


def either(left: Any, right: Any) -> Any:
    return negate(both(negate(left), negate(right)))


def equal(left: Any, right: Any) -> Any:
    if left is MISSING or right is MISSING:
        return MISSING
    if isinstance(left, str) == isinstance(right, str):
        return left == right
    left, right = number(left), number(right)
    return left is not MISSING and left == right


def among(value: Any, items: list[Any]) -> Any:
    if value is MISSING:
        return MISSING
    return any(_matches(value, item) for item in items)


def _matches(value: Any, item: Any) -> bool:
    if isinstance(item, range):
        value = number(value)
        return value is not MISSING and item.start <= value < item.stop and value % 1 == 0
    return equal(value, item) is True


def numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` on floats. It gives MISSING for an operand that is no number, or an undefined result."""

    def apply(*operands: Any) -> Any:
        numbers = [number(operand) for operand in operands]
        if MISSING in numbers:
            return MISSING
        try:
            result = function(*map(float, numbers))
        except (ArithmeticError, ValueError):
            return MISSING
        return MISSING if result != result else result

    return apply


def compare(symbols: list[str], left: Any, others: list[Any]) -> Any:
    result = True
    for symbol, right in zip(symbols, others, strict=True):
        result, left = both(result, COMPARISONS[symbol](left, right)), right
    return result


def _divide(left: float, right: float) -> float:
    return left / right if right else left * math.inf


def _round(value: float, digits: float = 0) -> float:
    return round(value, int(max(-400, min(digits, 400))))


ORDERINGS = {
    "<": numeric(operator.lt),
    "<=": numeric(operator.le),
    ">": numeric(operator.gt),
    ">=": numeric(operator.ge),
}
COMPARISONS = {"==": equal, "!=": lambda left, right: negate(equal(left, right)), **ORDERINGS}
MEMBERSHIPS = {
    "in": among,
    "not in": lambda value, items: negate(among(value, items)),
    "%in%": lambda value, items: among(value, items) is True,  # in R, NA %in% c(...) is FALSE
}
ARITHMETIC = {
    "+": numeric(operator.add),
    "-": numeric(operator.sub),
    "*": numeric(operator.mul),
    "/": numeric(_divide),
    **dict.fromkeys(["%", "%%"], numeric(operator.mod)),
    **dict.fromkeys(["//", "%/%"], numeric(operator.floordiv)),
    **dict.fromkeys(["**", "^"], numeric(math.pow)),
}
LOGIC = {**dict.fromkeys(["and", "&", "&&"], both), **dict.fromkeys(["or", "|", "||"], either)}
BINARY = {**MEMBERSHIPS, **ARITHMETIC, **LOGIC}

# Each with the most arguments that it takes.
FUNCTIONS: dict[str, tuple[Callable[..., Any], float]] = {
    "min": (numeric(lambda *values: min(values)), math.inf),
    "max": (numeric(lambda *values: max(values)), math.inf),
    "round": (numeric(_round), 2),
    "log": (numeric(math.log), 2),
    "abs": (numeric(abs), 1),
    **{
        name: (numeric(getattr(math, name)), 1)
        for name in ("floor", "ceil", "trunc", "sqrt", "exp", "log2", "log10")
    },
    "ceiling": (numeric(math.ceil), 1),
    "as.numeric": (numeric(float), 1),
    "as.integer": (numeric(math.trunc), 1),
    **dict.fromkeys(["inactive", "is.na"], (lambda value: value is MISSING, 1)),
}
