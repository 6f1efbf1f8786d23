"""A vector register of float32 as a value in kernels, with + − * / and a few functions.

Numba's own vectoriser cannot keep sums in registers, and has no exponential. Kernels here find
their numbers by address, which counts in floats and not in bytes: `address + 1` is the next number.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from optimistree.engine.kernels.intrinsics import intrinsic
from optimistree.engine.kernels.jit import kernel, portable
from optimistree.engine.networks.layers import Floats
from optimistree.engine.networks.target import BLOCK

LANES = BLOCK.lanes
PANEL = LANES * BLOCK.vectors  # channels are padded with zeros to a multiple of this
LINE = 16  # floats in a cache line
FLOATS, WORD = ir.VectorType(ir.FloatType(), LANES), ir.IntType(64)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)

Vector = Any


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType(f"float32x{LANES}")
extending.register_model(_VectorType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, FLOATS)
)


@portable
def padded(channels: int) -> int:
    return channels + -channels % PANEL


def aligned_zeros(*shape: int) -> Floats:
    """They start at a cache line, so that no vector lies across two. One may be read past them."""
    room = np.zeros(math.prod(shape) + LINE + LANES, np.float32)
    return room[-address_of(room) % LINE :][: math.prod(shape)].reshape(shape)


@portable
def address_of(array: Floats) -> int:
    return array.ctypes.data >> 2


def operation(result: Any, *kinds: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make an intrinsic of `emit(builder, *values)`, which returns its result in LLVM's terms."""

    def decorate(emit: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = [builder.extract_value(arguments[0], index) for index in range(len(kinds))]
            given = zip(values, signature.args[0], kinds, strict=True)
            return emit(builder, *(context.cast(builder, *each) for each in given))

        def typed(_: Any, *given: Any) -> Any:
            return result(types.StarArgTuple(given)), lower

        typed.__name__ = emit.__name__
        return intrinsic(typed)

    return decorate


def emit_pointer(builder: Any, address: Any) -> Any:
    return builder.inttoptr(builder.shl(address, WORD(2)), ir.FloatType().as_pointer())


def emit_load(builder: Any, pointer: Any) -> Any:
    return builder.load(builder.bitcast(pointer, FLOATS.as_pointer()), align=4, typ=FLOATS)


def emit_store(builder: Any, pointer: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(pointer, FLOATS.as_pointer()), align=4)


def emit_spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(FLOATS(None), number, WORD(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def emit_llvm(builder: Any, name: str, result: Any, *values: Any, flags: Any = ()) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = builder.module.declare_intrinsic(f"llvm.{name}", (), kind)
    return builder.call(function, values, fastmath=flags)


def _define_operator(name: str, instruction: str) -> None:
    """Between two vectors, or a vector and a number. A product and a sum may fuse."""

    def result(left: Any, right: Any) -> Any:
        return _VECTOR if _VECTOR in (left, right) else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = (
            value
            if kind == _VECTOR
            else emit_spread(builder, context.cast(builder, value, kind, types.float32))
            for value, kind in zip(arguments, signature.args, strict=True)
        )
        return getattr(builder, instruction)(*vectors, flags=["contract"])

    for function in getattr(operator, name), getattr(operator, f"i{name}"):
        extending.type_callable(function)(lambda _: result)
        for kinds in (_VECTOR, _VECTOR), (_VECTOR, types.Number), (types.Number, _VECTOR):
            extending.lower_builtin(function, *kinds)(lower)


for _names in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _define_operator(*_names)

spread = operation(_VECTOR, types.float32)(emit_spread)


@operation(_VECTOR, types.int64)
def load(builder: Any, address: Any) -> Any:
    return emit_load(builder, emit_pointer(builder, address))


@operation(types.void, types.int64, _VECTOR)
def store(builder: Any, address: Any, vector: Any) -> None:
    emit_store(builder, emit_pointer(builder, address), vector)


@operation(types.float32, types.int64)
def load_one(builder: Any, address: Any) -> Any:
    return builder.load(emit_pointer(builder, address))


@operation(types.void, types.int64, types.float32)
def store_one(builder: Any, address: Any, number: Any) -> None:
    builder.store(number, emit_pointer(builder, address))


@operation(_VECTOR, _VECTOR, _VECTOR)
def maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@operation(_VECTOR, _VECTOR, _VECTOR)
def minimum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


@operation(_VECTOR, _VECTOR)
def swap_pairs(builder: Any, vector: Any) -> Any:
    return builder.shuffle_vector(vector, vector, _INTEGERS([lane ^ 1 for lane in range(LANES)]))


@operation(types.float32, _VECTOR)
def largest_lane(builder: Any, vector: Any) -> Any:
    name = f"vector.reduce.fmax.v{LANES}f32"
    return emit_llvm(builder, name, FLOATS.element, vector, flags=["nnan"])


@operation(types.float32, _VECTOR)
def sum_of_lanes(builder: Any, vector: Any) -> Any:
    name = f"vector.reduce.fadd.v{LANES}f32"
    return emit_llvm(builder, name, FLOATS.element, FLOATS.element(0), vector, flags=["reassoc"])


@operation(_VECTOR, _VECTOR, _VECTOR)
def _add_to_exponent(builder: Any, vector: Any, last_bits: Any) -> Any:
    shifted = builder.shl(builder.bitcast(last_bits, _INTEGERS), _INTEGERS([23] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(vector, _INTEGERS), shifted), FLOATS)


_ROUNDER = 1.5 * 2**23  # a sum with this is whole, and has the other term in its last bits
_LN_2 = math.log(2)


@kernel
def exp(x: Vector) -> Vector:
    """e^x = 2^n e^r, for x up to 88. It stops at e^−60, as numbers near underflow are slow."""
    x = maximum(x, spread(-60.0))
    n = x * (1 / _LN_2) + _ROUNDER
    r = x - (n - _ROUNDER) * _LN_2
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return _add_to_exponent(series, n)


@kernel
def clear(address: int, count: int) -> None:
    for at in range(address, address + count, LANES):
        store(at, spread(0.0))
