"""Machine code for `aos.hints`."""

from typing import Any

from llvmlite import ir
from numba import types

from aos import hints
from aos.compiler.builtin import FLAG, WORD, builtin, call_llvm


@builtin(hints.rarely, types.Boolean)
def _rarely(condition: types.Type) -> Any:
    return types.boolean(types.boolean), lambda _, builder, value: call_llvm(
        builder, "expect", value, FLAG(0)
    )


@builtin(hints.pick, types.Boolean, types.Integer, types.Integer)
def _pick(condition: types.Type, chosen: types.Type, otherwise: types.Type) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), generate


@builtin(hints.foreseen, types.Integer)
def _foreseen(value: types.Type) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        # LLVM may not run assembly, even empty, on a path that did not ask for it.
        return builder.asm(ir.FunctionType(WORD, [WORD]), "", "=r,0", [value], True)

    return types.int64(types.int64), generate
