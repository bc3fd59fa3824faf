"""Figures and candidates in running text."""

from typing import Any


def number(value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:,.1f}".removesuffix(".0") if 1000 <= abs(value) < 1e15 else f"{value:.5g}"


def settings(params: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in params.items()) or "no parameters"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
