"""Machine code for `aos.bits`, and for the operators of bit strings. LLVM fits it to the processor."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from aos import bits
from aos.compiler.builtin import builtin
from aos.compiler.layout import BitsType, ListType, _mark, _offset

FLAG, WORD, DOUBLE_WORD = ir.IntType(1), ir.IntType(64), ir.IntType(128)


def _width(kind: ir.Type) -> int:
    return kind.count * kind.element.width if isinstance(kind, ir.VectorType) else kind.width


def _resize(builder: ir.IRBuilder, value: ir.Value, kind: ir.Type) -> ir.Value:
    """The same bits as another type, cut short or filled with zeros."""
    value = builder.bitcast(value, ir.IntType(_width(value.type)))
    convert = builder.zext if _width(kind) > value.type.width else builder.trunc
    return builder.bitcast(convert(value, ir.IntType(_width(kind))), kind)


def _whole(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return builder.bitcast(value, ir.IntType(_width(value.type)))


def _call(builder: ir.IRBuilder, name: str, *arguments: ir.Value) -> ir.Value:
    kind = arguments[0].type
    suffix = f"v{kind.count}{kind.element}" if isinstance(kind, ir.VectorType) else str(kind)
    signature = ir.FunctionType(kind, [argument.type for argument in arguments])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), arguments
    )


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


@builtin(bits.set_bit, ListType, types.Integer, types.Integer)
def _set_bit(strings: ListType, index: types.Type, place: types.Type) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, base: ir.Value, index: ir.Value, place: ir.Value) -> ir.Value:
        string = _offset(builder, base, index, strings.stride)
        address = builder.bitcast(
            _offset(builder, string, builder.lshr(place, WORD(6)), 8), WORD.as_pointer()
        )
        bit = builder.shl(WORD(1), builder.and_(place, WORD(63)))
        word = _mark(builder, builder.load(address), strings.owner)
        _mark(builder, builder.store(builder.or_(word, bit), address), strings.owner)
        return builder.icmp_unsigned("==", builder.and_(word, bit), WORD(0))

    return types.boolean(strings, types.int64, types.int64), generate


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
        return _resize(builder, _call(builder, "ctpop", _whole(builder, string)), WORD)

    return types.int64(string), generate


@builtin(bits.lowest_one, types.Type)
def _lowest_one(string: types.Type) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, string: ir.Value) -> ir.Value:
        return _resize(builder, _call(builder, "cttz", _whole(builder, string), FLAG(1)), WORD)

    return types.int64(string), generate


@builtin(bits.crowded_blocks, BitsType, types.Integer, BitsType)
def _crowded_blocks(string: BitsType, limit: types.Type, shape: BitsType) -> Any:
    flags = BitsType(max(64, string.blocks), 1)
    result = types.Tuple([string, flags])

    def generate(context: Any, builder: ir.IRBuilder, value: ir.Value, limit: ir.Value, _: Any) -> ir.Value:
        blocks = ir.VectorType(ir.IntType(string.block_width), string.blocks)
        first = builder.insert_element(blocks(None), _resize(builder, limit, blocks.element), WORD(0))
        limits = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), string.blocks)(None))
        crowded = builder.icmp_signed(">", _call(builder, "ctpop", builder.bitcast(value, blocks)), limits)
        filled = builder.bitcast(builder.sext(crowded, blocks), value.type)
        return context.make_tuple(
            builder, result, [filled, _resize(builder, crowded, ir.IntType(flags.width))]
        )

    return result(string, types.int64, string), generate


@builtin(bits.flag_index, BitsType)
def _flag_index(flags: BitsType) -> Any:
    return types.int64(flags), lambda _, builder, flags: _resize(builder, flags, WORD)


def _product(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> list[ir.Value]:
    product = builder.mul(builder.zext(left, DOUBLE_WORD), builder.zext(right, DOUBLE_WORD))
    return [builder.trunc(builder.lshr(product, DOUBLE_WORD(64)), WORD), builder.trunc(product, WORD)]


@builtin(bits.multiply_wide, types.Integer, types.Integer)
def _multiply_wide(left: types.Type, right: types.Type) -> Any:
    pair = types.UniTuple(types.int64, 2)

    def generate(context: Any, builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
        return context.make_tuple(builder, pair, _product(builder, left, right))

    return pair(types.int64, types.int64), generate


@builtin(bits.scramble, types.Integer)
def _scramble(counter: types.Type) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, counter: ir.Value) -> ir.Value:
        state = builder.mul(counter, WORD(bits.STRIDE))
        return builder.xor(*_product(builder, state, builder.xor(state, WORD(bits.SALT))))

    return types.int64(types.int64), generate


@builtin(bits.rarely, types.Boolean)
def _rarely(condition: types.Type) -> Any:
    return types.boolean(types.boolean), lambda _, builder, value: _call(builder, "expect", value, FLAG(0))


@builtin(bits.pick, types.Boolean, types.Integer, types.Integer)
def _pick(condition: types.Type, chosen: types.Type, otherwise: types.Type) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), generate
