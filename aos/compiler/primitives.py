"""Machine code for `aos.bits`, and for the operators of bit strings. LLVM fits it to the processor."""

import operator
from typing import Any

from llvmlite import ir
from numba import types

from aos import bits
from aos.compiler.access import load, shifted_address, store
from aos.compiler.builtin import FLAG, WORD, builtin, call_llvm
from aos.compiler.layout import BitsType, ListType


def _width(kind: ir.Type) -> int:
    return kind.count * kind.element.width if isinstance(kind, ir.VectorType) else kind.width


def _resize(builder: ir.IRBuilder, value: ir.Value, kind: ir.Type) -> ir.Value:
    """The same bits as another type, cut short or filled with zeros."""
    value = builder.bitcast(value, ir.IntType(_width(value.type)))
    convert = builder.zext if _width(kind) > value.type.width else builder.trunc
    return builder.bitcast(convert(value, ir.IntType(_width(kind))), kind)


def _whole(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return builder.bitcast(value, ir.IntType(_width(value.type)))


def _bitwise(function: Any, instruction: str) -> None:
    @builtin(function, BitsType, BitsType)
    def define(left: BitsType, right: BitsType) -> Any:
        return left(left, left), lambda _, builder, *values: getattr(builder, instruction)(*values)


def _comparison(function: Any, sign: str) -> None:
    @builtin(function, BitsType, BitsType)
    def define(left: BitsType, right: BitsType) -> Any:
        def generate(_: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
            return builder.icmp_unsigned(sign, *(_whole(builder, value) for value in values))

        return types.boolean(left, left), generate


_bitwise(operator.and_, "and_")
_bitwise(operator.iand, "and_")
_bitwise(operator.or_, "or_")
_bitwise(operator.xor, "xor")
_bitwise(operator.ixor, "xor")
_comparison(operator.eq, "==")
_comparison(operator.ne, "!=")


def _shifted(builder: ir.IRBuilder, string: ir.Value, places: ir.Value) -> ir.Value:
    whole = _whole(builder, string)
    return builder.bitcast(builder.lshr(whole, _resize(builder, places, whole.type)), string.type)


@builtin(operator.rshift, BitsType, types.Integer)
def _shift(string: BitsType, places: types.Type) -> Any:
    return string(string, types.int64), lambda _, builder, *values: _shifted(builder, *values)


@builtin(bits.bit_at, BitsType, types.Integer)
def _bit_at(string: BitsType, place: types.Type) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, string: ir.Value, place: ir.Value) -> ir.Value:
        return builder.and_(_resize(builder, _shifted(builder, string, place), WORD), WORD(1))

    return types.int64(string, types.int64), generate


@builtin(bits.with_bit, BitsType, types.Integer)
def _with_bit(string: BitsType, place: types.Type) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, string: ir.Value, place: ir.Value) -> ir.Value:
        whole = _whole(builder, string)
        bit = builder.shl(whole.type(1), _resize(builder, place, whole.type))
        return builder.bitcast(builder.or_(whole, bit), string.type)

    return string(string, types.int64), generate


@builtin(bits.set_bit, ListType, types.Integer, BitsType)
def _set_bit(strings: ListType, place: types.Type, shape: BitsType) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, base: ir.Value, place: ir.Value, _: Any) -> ir.Value:
        address = shifted_address(builder, base, builder.lshr(place, WORD(6)), 8)
        bit = builder.shl(WORD(1), builder.and_(place, WORD(63)))
        word = builder.or_(load(context, builder, address, types.int64, strings.owner), bit)
        store(context, builder, address, types.int64, word, strings.owner)
        return context.get_dummy_value()

    return types.none(strings, types.int64, shape), generate


@builtin(bits.push_word, BitsType, types.Integer)
def _push_word(string: BitsType, word: types.Type) -> Any:
    wider = ir.IntType(string.width + 64)

    def generate(_: Any, builder: ir.IRBuilder, string: ir.Value, word: ir.Value) -> ir.Value:
        shifted = builder.shl(_resize(builder, string, wider), wider(64))
        return _resize(builder, builder.or_(shifted, _resize(builder, word, wider)), string.type)

    return string(string, types.int64), generate


@builtin(bits.count_ones, types.Type)
def _count_ones(string: types.Type) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, string: ir.Value) -> ir.Value:
        return _resize(builder, call_llvm(builder, "ctpop", _whole(builder, string)), WORD)

    return types.int64(string), generate


@builtin(bits.lowest_one, types.Type)
def _lowest_one(string: types.Type) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, string: ir.Value) -> ir.Value:
        return _resize(builder, call_llvm(builder, "cttz", _whole(builder, string), FLAG(0)), WORD)

    return types.int64(string), generate


@builtin(bits.crowded_blocks, BitsType, types.Integer, BitsType)
def _crowded_blocks(string: BitsType, limit: types.Type, shape: BitsType) -> Any:
    flags = BitsType(max(64, string.blocks), 1)
    result = types.Tuple([string, flags])

    def generate(context: Any, builder: ir.IRBuilder, value: ir.Value, limit: ir.Value, _: Any) -> ir.Value:
        blocks = ir.VectorType(ir.IntType(string.block_width), string.blocks)
        first = builder.insert_element(blocks(None), _resize(builder, limit, blocks.element), WORD(0))
        limits = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), string.blocks)(None))
        crowded = builder.icmp_signed(
            ">", call_llvm(builder, "ctpop", builder.bitcast(value, blocks)), limits
        )
        filled = builder.bitcast(builder.sext(crowded, blocks), value.type)
        return context.make_tuple(
            builder, result, [filled, _resize(builder, crowded, ir.IntType(flags.width))]
        )

    return result(string, types.int64, string), generate


@builtin(bits.flag_index, BitsType)
def _flag_index(flags: BitsType) -> Any:
    return types.int64(flags), lambda _, builder, flags: _resize(builder, flags, WORD)


@builtin(bits.stride, types.Integer)
def _stride(counter: types.Type) -> Any:
    # numba's own addition promises LLVM that it never overflows.
    return types.int64(types.int64), lambda _, builder, counter: builder.add(counter, WORD(bits.STRIDE))


@builtin(bits.scramble, types.Integer)
def _scramble(counter: types.Type) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, word: ir.Value) -> ir.Value:
        for shift, factor in bits.MIXING:
            word = builder.mul(builder.xor(word, builder.lshr(word, WORD(shift))), WORD(factor))
        return word

    return types.int64(types.int64), generate
