"""What a function's code reads, writes and calls. From bytecode, as its source may be missing or edited."""

import dis
import functools
from bisect import bisect_left
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, NamedTuple, Self

ANY = ...  # an item whose key is computed

# These come and go with the layout of the lines, or with the imports around the function.
_PADDING = {"NOP", "EXTENDED_ARG", "PRECALL", "RESUME", "NOT_TAKEN"}
_JUMPS = {*dis.hasjrel, *dis.hasjabs}


class Step(NamedTuple):
    key: Any
    attribute: bool = True  # else an item


class Route(NamedTuple):
    """A variable and the steps from it, as in `config.limits["depth"]`."""

    name: str
    is_global: bool
    steps: tuple[Step, ...] = ()

    def then(self, *steps: Step) -> Self:
        return self._replace(steps=self.steps + steps)


class Call(NamedTuple):
    function: Route
    arguments: list[Route | None]
    keywords: dict[str, Route | None]


class Import(NamedTuple):
    module: str
    level: int
    names: tuple[str, ...]


@dataclass
class Uses:
    reads: list[Route] = field(default_factory=list)
    writes: list[Route] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    assigned: dict[str, Route | None] = field(default_factory=dict)  # None unless a local is a mere alias
    names: set[str] = field(default_factory=set)  # of globals and attributes
    texts: set[str] = field(default_factory=set)


class _Constant(NamedTuple):
    value: Any


@functools.lru_cache(4096)
def uses(code: CodeType) -> Uses:
    """With those of the functions inside it."""
    found = _Reader(code).read()
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            _absorb(found, uses(inner), inner.co_freevars)
    return found


def _absorb(outer: Uses, inner: Uses, shared: tuple[str, ...]) -> None:
    def seen(route: Route | None) -> Route | None:
        return route if route and (route.is_global or route.name in shared) else None

    outer.reads += filter(seen, inner.reads)
    outer.writes += filter(seen, inner.writes)
    for function, arguments, keywords in inner.calls:
        if seen(function):
            named = {name: seen(route) for name, route in keywords.items()}
            outer.calls.append(Call(function, list(map(seen, arguments)), named))
    outer.imports += inner.imports
    outer.assigned |= {name: None for name in inner.assigned if name in shared}
    outer.names |= inner.names
    outer.texts |= inner.texts


def operations(code: CodeType) -> list[Any]:
    """What the code does, without its line numbers, file or docstring."""
    kept = [each for each in dis.get_instructions(code) if each.opname not in {*_PADDING, "PUSH_NULL"}]
    position = functools.partial(bisect_left, [each.offset for each in kept])
    listed: list[Any] = [code.co_argcount, code.co_kwonlyargcount, code.co_varnames]
    for each in kept:
        argument = position(each.argval) if each.opcode in _JUMPS else each.argval
        if each.opcode in dis.hasconst:
            argument = code.co_consts[each.arg or 0]
        elif each.opname == "FORMAT_VALUE":
            argument = each.arg
        listed += [each.opname.replace("LOAD_METHOD", "LOAD_ATTR"), argument]
    for handler in dis.Bytecode(code).exception_entries:  # type: ignore[attr-defined]
        listed += map(position, (handler.start, handler.end, handler.target))
    return listed


class _Reader:
    """Follows routes over the interpreter's stack. One that it loses sight of counts as read in full."""

    def __init__(self, code: CodeType):
        self._code = code
        self._found = Uses(names=set(code.co_names), texts={c for c in code.co_consts if isinstance(c, str)})
        self._stack: list[Any] = []
        self._keywords: tuple[str, ...] = ()

    def read(self) -> Uses:
        for instruction in dis.get_instructions(self._code):
            if instruction.is_jump_target:
                self._consume(len(self._stack))
            if instruction.opname not in _PADDING:
                self._follow(instruction)
        self._consume(len(self._stack))
        return self._found

    def _follow(self, instruction: dis.Instruction) -> None:
        name, value, number = instruction.opname, instruction.argval, instruction.arg or 0
        effect = dis.stack_effect(instruction.opcode, instruction.arg, jump=False)
        if name in ("LOAD_GLOBAL", "LOAD_NAME"):
            self._stack += [None] * (effect - 1) + [Route(value, True)]
        elif name.startswith(("LOAD_FAST", "LOAD_DEREF", "LOAD_CLASSDEREF")) and "CLEAR" not in name:
            self._stack += [Route(each, False) for each in (value if isinstance(value, tuple) else [value])]
        elif name in ("LOAD_CONST", "LOAD_SMALL_INT"):
            self._stack.append(_Constant(value))
        elif name in ("LOAD_ATTR", "LOAD_METHOD"):
            self._stack += [self._pop_route(Step(value))] + [None] * effect
        elif name == "BINARY_SUBSCR" or (name == "BINARY_OP" and instruction.argrepr == "[]"):
            self._stack.append(self._pop_route(self._pop_item()))
        elif name.startswith(("STORE_", "DELETE_")):
            self._store(name, value, effect)
        elif name == "COPY" and number <= len(self._stack):
            self._stack.append(self._stack[-number])
        elif name == "SWAP" and number <= len(self._stack):
            self._stack[-1], self._stack[-number] = self._stack[-number], self._stack[-1]
        elif name == "KW_NAMES":
            self._keywords = self._code.co_consts[number]
        elif name in ("CALL", "CALL_KW"):
            self._call(number, name == "CALL_KW")
        elif name == "IMPORT_NAME":
            level, names = (getattr(each, "value", None) for each in self._consume(2))
            self._found.imports.append(Import(value, level or 0, names or ()))
            self._stack.append(None)
        else:
            only_pushes = effect > 0 and name.startswith(("LOAD_", "BUILD_", "PUSH_NULL"))
            taken = 0 if only_pushes else max(-effect, 0) + (not name.startswith("POP_"))
            self._consume(taken)
            self._stack += [None] * (taken + effect)

    def _store(self, name: str, value: Any, effect: int) -> None:
        depth, written = len(self._stack), None
        if name.endswith("_ATTR"):
            written = self._pop_route(Step(value))
        elif name.endswith("_SUBSCR"):
            written = self._pop_route(self._pop_item())
        elif name == "STORE_SLICE":
            self._consume(2)
            written = self._pop_route(Step(ANY, False))
        elif name.endswith(("_GLOBAL", "_DEREF")):
            written = Route(value, name.endswith("_GLOBAL"))
        if written:
            self._found.writes.append(written)
        if name == "STORE_FAST_LOAD_FAST":
            self._assign(value[0], *self._consume(1))
            self._stack.append(Route(value[1], False))
            return
        stored = self._consume(max(len(self._stack) - depth - effect, 0))
        if name.startswith(("STORE_FAST", "STORE_DEREF")):
            for local in value if isinstance(value, tuple) else [value]:
                self._assign(local, stored.pop())

    def _assign(self, local: str, value: Any) -> None:
        once = local not in self._found.assigned
        self._found.assigned[local] = value if once and isinstance(value, Route) else None

    def _call(self, count: int, named_on_stack: bool) -> None:
        keywords = getattr(self._consume(1)[0], "value", ()) if named_on_stack else self._keywords
        first, second, *given = (
            each if isinstance(each, Route) else None for each in self._consume(count + 2)
        )
        if function := first or second:
            split = count - len(keywords)
            named = dict(zip(keywords, given[split:], strict=True))
            self._found.calls.append(Call(function, given[:split], named))
        self._stack.append(None)
        self._keywords = ()

    def _pop_route(self, step: Step) -> Route | None:
        top = self._stack.pop() if self._stack else None
        return top.then(step) if isinstance(top, Route) else None

    def _pop_item(self) -> Step:
        (key,) = self._consume(1)
        plain = isinstance(key, _Constant) and isinstance(key.value, str | int)
        return Step(key.value if plain else ANY, False)

    def _consume(self, count: int) -> list[Any]:
        taken = [self._stack.pop() if self._stack else None for _ in range(count)][::-1]
        self._found.reads += [each for each in taken if isinstance(each, Route)]
        return taken
