"""Where Python raises and machine code would go on with a wrong number, a user's compiled code raises too."""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import ir as numba_ir
from numba.core.errors import LoweringError
from numba.core.lowering import Lower
from numba.extending import overload

from aos import guards
from aos.compiler.access import OPTIONS, check_fit
from aos.compiler.builtin import WORD, fail_if

INLINE = {"jit_options": OPTIONS | {"forceinline": True}, "strict": False}
# These need no words: the generation is made again as plain Python, which has them.
FAULT = "A value is out of range."
PRODUCTS = (operator.mul, operator.imul)
POWERS = (operator.pow, operator.ipow)
SHIFTS = (operator.lshift, operator.ilshift)


@overload(guards.as_operator, **INLINE)
def _as_operator(value: Any, operators: Any, rule: Any) -> Any:
    def check(value: Any, operators: int, rule: Any) -> int:
        if not (0 <= value < operators and value == int(value)):
            raise IndexError(FAULT)
        return int(value)

    return check


@overload(guards.as_amount, **INLINE)
def _as_amount(value: Any, credit: Any) -> Any:
    def check(value: Any, credit: Any) -> float:
        if not math.isfinite(value * 1.0):
            raise ValueError(FAULT)
        return value * 1.0

    return check


@overload(guards.check_start, **INLINE)
def _check_start(best: Any, optimum: Any, problem: Any) -> Any:
    def check(best: float, optimum: float, problem: Any) -> None:
        if not best <= optimum:
            raise ValueError(FAULT)

    return check


class CheckedLowering(Lower):
    """numba checks indices and divisions itself. This adds overflow, and the functions of `math`."""

    def lower_inst(self, instruction: Any) -> None:
        try:
            self._lower_checked(instruction)
        except TypeError as error:
            raise LoweringError(str(error), loc=instruction.loc) from None

    def _lower_checked(self, instruction: Any) -> None:
        if isinstance(instruction, numba_ir.SetAttr):
            owner, name = self.typeof(instruction.target.name), instruction.attr
            given = self.typeof(instruction.value.name)
            if name not in owner.fields:
                raise TypeError(f"{owner.label(name)} cannot change. Only numbers can, and lists of them.")
            if isinstance(given, types.Array) and self._is_changed_in_place(instruction.value):
                return  # `self.array *= 2` ends by storing the array that is there already.
            check_fit(given, owner.fields[name][0], owner.label(name))
        super().lower_inst(instruction)

    def _is_changed_in_place(self, variable: Any) -> bool:
        made = self.func_ir.get_definition(variable)
        in_place = getattr(made, "op", "") == "inplace_binop"
        return in_place and getattr(self.func_ir.get_definition(made.lhs), "op", "") == "getattr"

    def lower_call(self, kind: Any, call: Any) -> ir.Value:
        function = getattr(self.typeof(call.func.name), "typing_key", None)
        result = super().lower_call(kind, call)
        if getattr(function, "__module__", "") == "math" and kind == types.float64:
            self._check_finite(result, call.args)
        return result

    def lower_binop(self, kind: Any, operation: Any, function: Any) -> ir.Value:
        result = super().lower_binop(kind, operation, function)
        operands = [operation.lhs, operation.rhs]
        if kind == types.float64 and function in POWERS:
            self._check_finite(result, operands)
        elif kind == types.int64 and function in PRODUCTS + POWERS + SHIFTS:
            self._check_whole(function, result, *(self._as(types.int64, each) for each in operands))
        return result

    def _as(self, kind: types.Type, variable: Any) -> ir.Value:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), kind)

    def _is_finite(self, value: ir.Value) -> ir.Value:
        return self.builder.fcmp_ordered("==", self.builder.fsub(value, value), value.type(0))

    def _fail_if(self, condition: ir.Value, reason: str) -> None:
        fail_if(
            self.context,
            self.builder,
            condition,
            ArithmeticError,
            f"{self.loc.filename}, line {self.loc.line}: {reason}",
        )

    def _check_finite(self, result: ir.Value, arguments: list[Any]) -> None:
        wrong = self.builder.not_(self._is_finite(result))
        for each in arguments:
            wrong = self.builder.and_(wrong, self._is_finite(self._as(types.float64, each)))
        self._fail_if(wrong, "The result is not a finite number.")

    def _check_whole(self, function: Any, result: ir.Value, left: ir.Value, right: ir.Value) -> None:
        builder = self.builder
        if function in PRODUCTS:
            wrong = builder.extract_value(builder.smul_with_overflow(left, right), 1)
        elif function in SHIFTS:
            too_far = builder.icmp_unsigned(">", right, WORD(63))
            wrong = builder.select(
                too_far, too_far, builder.icmp_signed("!=", builder.ashr(result, right), left)
            )
        else:
            signature = types.boolean(types.int64, types.int64)
            wrong = self.context.compile_internal(builder, _is_no_whole_power, signature, [left, right])
        self._fail_if(wrong, "The result is no whole number of up to 63 bits. Use floats here.")


def _is_no_whole_power(base: int, exponent: int) -> bool:
    return exponent < 0 or abs(float(base)) ** exponent >= 2.0**63
