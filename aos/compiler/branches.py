"""Machine code for `aos.hints`."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from aos import hints
from aos.compiler.builtin import FLAG, WORD, builtin, call_llvm
from aos.compiler.layout import ListType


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


@builtin(hints.foreseen, types.Integer, ListType)
def _foreseen(place: types.Type, items: ListType) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, place: ir.Value, base: ir.Value) -> ir.Value:
        result = cgutils.alloca_once_value(builder, WORD(items.length - 1))
        done = builder.append_basic_block()
        for value in map(WORD, range(items.length - 1)):
            with builder.if_then(builder.icmp_signed("==", place, value)):
                builder.store(_disguise(builder, value), result)
                builder.branch(done)
        builder.branch(done)
        builder.position_at_end(done)
        return builder.load(result)

    return types.int64(types.int64, items), generate


def _disguise(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """The same word, through empty assembly, so that LLVM cannot see that a branch changes nothing."""
    return builder.asm(ir.FunctionType(WORD, [WORD]), "", "=r,0", [value], True)


@builtin(hints.usually, types.Integer, types.Integer)
def _usually(value: types.Type, guess: types.Type) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, value: ir.Value, guess: ir.Value) -> ir.Value:
        result = cgutils.alloca_once_value(builder, _disguise(builder, guess))
        with builder.if_then(builder.icmp_signed("!=", value, guess), likely=False):
            builder.store(_disguise(builder, value), result)
        return builder.load(result)

    return types.int64(types.int64, types.int64), generate
