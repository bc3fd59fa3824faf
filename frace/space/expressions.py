"""Conditions and bounds, in Python's or R's spelling, parsed into closures. Nothing is passed to eval."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NoReturn

from frace.errors import InputError, choose
from frace.space import operators
from frace.space.inequalities import Decisive, Node, of_chain
from frace.space.operators import MISSING, NUMBER

MOST_CHARACTERS = 10_000
MOST_DEPTH = 100

Step = tuple[Callable[[Any, Any], Any], Node]  # an operator and its right operand

_TOKEN = re.compile(
    rf"""{NUMBER}L?(?![\w.]) | [\w.]+ | `[^`]+` | "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*'
    | %in% | %/% | %% | \*\* | // | && | \|\| | [<>=!]= | \S""",
    re.VERBOSE,
)
_CONSTANTS = {"true": True, "false": False, "none": None, "na": MISSING, "inf": math.inf}

# R's order of precedence, which is also Python's for the operators that Python spells its own way.
_NOT, _COMPARE, _SIGN, _POWER = 3, 4, 8, 9
_LEVELS = {
    **dict.fromkeys(["or", "|", "||"], 1),
    **dict.fromkeys(["and", "&", "&&"], 2),
    **dict.fromkeys([*operators.COMPARISONS, "in", "not"], _COMPARE),
    **dict.fromkeys(["+", "-"], 5),
    **dict.fromkeys(["*", "/", "//", "%"], 6),
    **dict.fromkeys(["%in%", "%%", "%/%"], 7),
    **dict.fromkeys(["**", "^"], _POWER),
}


class Expression:
    """A parsed expression over some of the `known` parameters."""

    def __init__(self, text: str, known: Collection[str]) -> None:
        if not isinstance(text, str):
            raise InputError(f"Write an expression as text, such as \"mode == 'fast'\", not {text!r:.80}.")
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"An expression may have {MOST_CHARACTERS:,} characters, not {len(text):,}.")
        parser = _Parser(text, known)
        self.text = text
        self._evaluate = parser.whole()
        self.names = tuple(parser.names)
        self.sufficient = parser.decisive[self._evaluate].true  # inequalities that each make it true
        self.constants = tuple(parser.constants)  # the numbers in it, without their signs
        self.computes = parser.computes  # whether it does more than compare

    def __call__(self, values: dict[str, Any]) -> Any:
        return self._evaluate([values.get(name, MISSING) for name in self.names])

    def over(self, columns: dict[str, list[Any]], rows: int, convert: Callable[[Any], Any]) -> list[Any]:
        """The converted result for each row, computed once for each distinct one."""
        keys = list(zip(*(columns[name] for name in self.names), strict=True)) if self.names else [()] * rows
        results = {key: convert(self._evaluate(key)) for key in set(keys)}
        return list(map(results.__getitem__, keys))


class _Constant:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self, values: Sequence[Any]) -> Any:
        return self.value


def _call(function: Callable[..., Any], *operands: Node) -> Node:
    return lambda values: function(*[operand(values) for operand in operands])


def _list(items: list[Node]) -> Node:
    return lambda values: [item(values) for item in items]


def _fold(first: Node, steps: list[Step]) -> Node:
    """A loop, so that a long chain of operators takes no stack."""

    def evaluate(values: Sequence[Any]) -> Any:
        result = first(values)
        for function, operand in steps:
            result = function(result, operand(values))
        return result

    return evaluate if steps else first


class _Parser:
    """Precedence climbing over a stack of tokens, the next one on top."""

    def __init__(self, text: str, known: Collection[str]) -> None:
        self.text = text
        self.known = known
        self.tokens = ["", *reversed(_TOKEN.findall(text))]
        self.names: list[str] = []
        self.constants: list[float] = []
        self.computes = False
        self.decisive: defaultdict[Node, Decisive] = defaultdict(Decisive)
        self.depth = 0

    def whole(self) -> Node:
        node = self.expression()
        self.expect("")
        return node

    def fail(self, cause: str) -> NoReturn:
        raise InputError(f"Cannot read the expression {self.text[:200]!r}: {cause}")

    def unexpected(self, token: str) -> NoReturn:
        if not token:
            self.fail("it ends too early.")
        hint = {"=": " Compare with ==.", '"': " Close the quote.", "'": " Close the quote."}.get(token, "")
        self.fail(f"{token[:40]!r} is out of place.{hint}")

    def take(self, token: str) -> bool:
        found = self.tokens[-1].lower() == token
        if found:
            self.tokens.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            self.unexpected(self.tokens[-1])

    def expression(self, above: int = 0) -> Node:
        self.depth += 1
        if self.depth > MOST_DEPTH:
            self.fail(f"it nests more than {MOST_DEPTH} levels deep.")
        first = self.operand()
        steps: list[Step] = []
        decisive = self.decisive[first]
        while (level := _LEVELS.get(self.tokens[-1].lower(), 0)) > above:
            if self.tokens[-1] in operators.COMPARISONS:
                step, decisive = self.comparisons(_fold(first, steps.copy()))
                steps.append(step)
                continue
            symbol = self.tokens.pop().lower()
            if symbol == "not":
                self.expect("in")
                symbol = "not in"
            if symbol in operators.MEMBERSHIPS:
                right = self.collection()
            else:
                right = self.expression(level - 1 if level == _POWER else level)
            self.computes |= symbol in operators.ARITHMETIC
            steps.append((operators.BINARY[symbol], right))
            decisive = decisive.joined(operators.BINARY[symbol], self.decisive[right])
        self.depth -= 1
        return self.noted(_fold(first, steps), decisive)

    def noted(self, node: Node, decisive: Decisive) -> Node:
        self.decisive[node] = decisive
        return node

    def comparisons(self, left: Node) -> tuple[Step, Decisive]:
        """One comparison, or a chain such as 1 < a <= 5."""
        symbols, sides = [], [left]
        while (symbol := self.tokens[-1]) in operators.COMPARISONS:
            symbols.append(self.tokens.pop())
            sides.append(right := self.expression(_COMPARE))
            constants = [side.value for side in (left, right) if isinstance(side, _Constant)]
            if symbol in operators.ORDERINGS and MISSING in map(operators.number, constants):
                self.fail(f"{symbol} compares numbers only. List the values instead: level in ['a', 'b'].")
            left = right
        return (partial(operators.compare, symbols), _list(sides[1:])), of_chain(symbols, sides)

    def operand(self) -> Node:
        token = self.tokens[-1]
        if not token:
            self.unexpected(token)
        self.tokens.pop()
        if token.lower() in ("not", "!"):
            node = self.expression(_NOT)
            return self.noted(_call(operators.negate, node), self.decisive[node].negated())
        if token in ("-", "+"):
            return _call(operators.ARITHMETIC[token], _Constant(0), self.expression(_SIGN))
        if token == "(":
            node = self.expression()
            self.expect(")")
            return node
        if re.fullmatch(rf"{NUMBER}L?", token):
            return self.constant(float(token.removesuffix("L")))
        if len(token) > 1 and token[0] in "'\"":
            return self.constant(re.sub(r"""\\(['"\\])""", r"\1", token[1:-1]))
        if len(token) > 1 and token[0] == "`":
            return self.parameter(token[1:-1])
        if not re.fullmatch(r"[\w.]+", token):
            self.unexpected(token)
        if self.take("("):
            return self.function(token)
        if token not in self.known and token.lower() in _CONSTANTS:
            return self.constant(_CONSTANTS[token.lower()])
        return self.parameter(token)

    def constant(self, value: Any) -> Node:
        if operators.number(value) is not MISSING:
            self.constants.append(abs(float(operators.number(value))))
        return _Constant(value)

    def parameter(self, spelling: str) -> Node:
        try:
            name = spelling if spelling in self.known else choose("parameter", spelling, self.known)
        except InputError as error:
            self.fail(f"{error} Text needs quotes.")
        if name not in self.names:
            self.names.append(name)
        position = self.names.index(name)
        return lambda values: values[position]

    def function(self, name: str) -> Node:
        try:
            function, most = operators.FUNCTIONS[choose("function", name, operators.FUNCTIONS)]
        except InputError as error:
            self.fail(str(error))
        self.computes = True
        arguments = self.items(")", self.expression)
        if not 1 <= len(arguments) <= most:
            self.fail(f"{name} cannot take {len(arguments)} arguments.")
        return _call(function, *arguments)

    def items(self, closing: str, item: Callable[[], Node]) -> list[Node]:
        found = []
        while not self.take(closing):
            found.append(item())
            if self.tokens[-1] != closing:
                self.expect(",")
        return found

    def collection(self) -> Node:
        """What follows `in`: [1, 2], (1, 2), c(1, 2), 1:5 or one value."""
        if self.tokens[-2:] == ["(", "c"]:
            self.tokens.pop()
        closing = {"[": "]", "(": ")", "{": "}"}.get(self.tokens[-1])
        if closing:
            self.tokens.pop()
        items = self.items(closing, self.member) if closing else [self.member(_SIGN)]
        return _list(items)

    def member(self, above: int = 0) -> Node:
        first = self.expression(above)
        if not self.take(":"):
            return first
        ends = [first, self.expression(_SIGN)]
        if not all(
            isinstance(end, _Constant) and type(end.value) is float and end.value % 1 == 0 for end in ends
        ):
            self.fail("a range takes two whole numbers from 0 up, as in 1:5.")
        low, high = sorted(int(end(())) for end in ends)
        return _Constant(range(low, high + 1))
