"""Machine operations that Numba has no name for. They can be called from kernels only."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types

from optimistree.engine.kernels.internals import (
    emit_copy,
    emit_data_pointer,
    emit_loop,
    emit_variable,
)

_TRUE = ir.Constant(ir.IntType(1), True)

intrinsic: Callable[[Callable[..., Any]], Callable[..., int]] = extending.intrinsic


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """The number of set bits in an integer."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit in an integer that is not zero."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], _TRUE)

    return types.int64(types.uint64), emit


@intrinsic
def copy_bytes(_: Any, target: Any, source: Any, count: Any) -> Any:
    """Copy the first `count` bytes of one record over another."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        emit_copy(builder, *arguments, itemsize=1)

    return types.void(target, source, types.int64), emit


@intrinsic
def likely(_: Any, condition: Any) -> Any:
    """The condition. It keeps a rare branch's calls from costing the usual one its registers."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bit = arguments[0].type
        kind = ir.FunctionType(bit, [bit, bit])
        expect = builder.module.declare_intrinsic("llvm.expect", [bit], kind)
        return builder.call(expect, [arguments[0], _TRUE])

    return types.boolean(types.boolean), emit


@intrinsic
def sum_rows(_: Any, total: Any, table: Any, rows: Any, count: Any) -> Any:
    """Set a record's array of float32 to the sum of some rows of a table, in vector registers.

    Numba would keep the sum in memory, and unroll so short a loop instead of vectorising it.
    """
    width, is_float = total.shape[0], isinstance(table.dtype, types.Float)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, source, indices = (
            emit_data_pointer(context, builder, kind, value)
            for kind, value in zip(signature.args[:3], arguments, strict=False)
        )
        floats = ir.VectorType(ir.FloatType(), width)
        row_type = ir.VectorType(context.get_data_type(table.dtype), width)
        source = builder.bitcast(source, row_type.as_pointer())
        running = emit_variable(builder, ir.Constant(floats, None))
        with emit_loop(builder, arguments[3]) as loop:
            index = builder.load(builder.gep(indices, [loop.index]))
            row = builder.load(builder.gep(source, [index]), align=1)
            row = row if is_float else builder.sitofp(row, floats)
            builder.store(builder.fadd(builder.load(running), row), running)
        builder.store(builder.load(running), builder.bitcast(target, floats.as_pointer()), align=4)

    return types.void(total, table, rows, types.int64), emit
