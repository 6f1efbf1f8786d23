"""Matrix products, which take most of a network's time.

The right-hand matrix is stored as panels of columns, so that a product reads it once, in order.
"""

import itertools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from optimistree.engine.kernels.internals import emit_loop, emit_variable
from optimistree.engine.kernels.jit import routine
from optimistree.engine.networks.layers import Floats
from optimistree.engine.networks.target import BLOCK
from optimistree.engine.networks.vectors import (
    FLOATS,
    LANES,
    LINE,
    PANEL,
    WORD,
    emit_llvm,
    emit_load,
    emit_pointer,
    emit_spread,
    emit_store,
    operation,
)

ROWS = BLOCK.rows
_AHEAD = 2048  # floats from the weights in use to those being fetched from memory


def as_panels(matrices: Floats) -> Floats:
    """[..., row, column] as [..., panel, row, column in the panel]."""
    return np.swapaxes(matrices.reshape(*matrices.shape[:-1], -1, PANEL), -2, -3)


@routine
def multiply(
    left: int, stride: int, rows: int, depth: int, panels: int, width: int, out: int, gap: int
) -> None:
    """out[rows, width] = left[rows, depth] @ panels. `stride` and `gap` separate their rows.

    The weights of most networks exceed the cache. So each block of rows asks for its share of a
    later panel, and memory is read at an even pace while the processor multiplies.
    """
    blocks = (rows + ROWS - 1) // ROWS
    fewest, longer, pace = rows // blocks, rows % blocks, (PANEL + blocks - 1) // blocks
    for column in range(0, width, PANEL):
        panel, row = panels + column * depth, 0
        for block in range(blocks):
            count, ahead = fewest + (block < longer), panel + _AHEAD + block * pace * depth
            source, target = left + row * stride, out + row * gap + column
            _multiply_block(count, source, stride, depth, panel, target, gap, ahead, pace)
            row += count


@operation(types.void, *[types.int64] * 9)
def _multiply_block(builder: Any, count: Any, *arguments: Any) -> None:
    for rows in range(1, ROWS + 1):
        with builder.if_then(builder.icmp_signed("==", count, WORD(rows))):
            _emit_block(builder, rows, *arguments)


def _emit_block(builder: Any, rows: int, *arguments: Any) -> None:
    """The loop over a panel's depth, written out for a number of rows."""
    left, stride, depth, panel, out, gap, ahead, pace = arguments

    def at(address: Any, index: Any, step: Any, offset: Any) -> Any:
        row = builder.gep(emit_pointer(builder, address), [builder.mul(index, step)])
        return builder.gep(row, [offset])

    columns = range(0, PANEL, LANES)
    places = itertools.product(range(rows), columns)
    sums = {place: emit_variable(builder, FLOATS(None)) for place in places}
    with emit_loop(builder, depth) as loop:
        k = loop.index
        for line in range(0, PANEL, LINE):
            _emit_prefetch(builder, at(ahead, k, pace, WORD(line)))
        weights = {j: emit_load(builder, at(panel, k, WORD(PANEL), WORD(j))) for j in columns}
        for i in range(rows):
            factor = emit_spread(builder, builder.load(at(left, WORD(i), stride, k)))
            for j in columns:
                terms = factor, weights[j], builder.load(sums[i, j])
                builder.store(
                    emit_llvm(builder, f"fmuladd.v{LANES}f32", FLOATS, *terms), sums[i, j]
                )
    for (i, j), total in sums.items():
        emit_store(builder, at(out, WORD(i), gap, WORD(j)), builder.load(total))


def _emit_prefetch(builder: Any, pointer: Any) -> None:
    """A hint, which is harmless at any address."""
    read, all_caches, data = map(ir.IntType(32), (0, 3, 1))
    emit_llvm(builder, "prefetch.p0", ir.VoidType(), pointer, read, all_caches, data)
