"""The inequalities in an expression that are enough, each by itself, to settle its result."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from frace.space import operators

Node = Callable[[Sequence[Any]], Any]  # takes the values of the expression's names


class Inequality(NamedTuple):
    greater: Node
    lesser: Node
    or_equal: bool


class Decisive(NamedTuple):
    """Any one of `true` makes an expression true, and any one of `false` makes it false."""

    true: tuple[Inequality, ...] = ()
    false: tuple[Inequality, ...] = ()

    def negated(self) -> "Decisive":
        return Decisive(self.false, self.true)

    def joined(self, operator: Callable[[Any, Any], Any], other: "Decisive") -> "Decisive":
        return Decisive(
            self.true + other.true if operator is operators.either else (),
            self.false + other.false if operator is operators.both else (),
        )


def of_chain(symbols: list[str], sides: list[Node]) -> Decisive:
    """For a comparison, or a chain such as a < b <= c."""
    links = [
        Inequality(*((left, right) if symbol[0] == ">" else (right, left)), or_equal="=" in symbol)
        for symbol, left, right in zip(symbols, sides, sides[1:], strict=False)
        if symbol in operators.ORDERINGS
    ]
    opposites = [Inequality(link.lesser, link.greater, not link.or_equal) for link in links]
    return Decisive(tuple(links) if len(symbols) == 1 else (), tuple(opposites))
