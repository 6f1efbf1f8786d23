"""3x3 convolutions by Winograd's minimal filtering (Lavin and Gray 2016).

An m x m tile of the result is A [(G g Gᵀ) ⊙ (B d Bᵀ)] Aᵀ, for the filter g and the (m + 2)² inputs
d around the tile. Summed over channels, that is one matrix product for each of (m + 2)² planes, in
place of 9 m² products. Tiles of 5 need 4.6 times fewer multiplications and 5.4 times the weights.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numpy.polynomial.polynomial import polyfromroots, polyval

from optimistree.engine.kernels.internals import emit_loop
from optimistree.engine.kernels.jit import kernel, routine
from optimistree.engine.networks.layers import Floats
from optimistree.engine.networks.products import multiply
from optimistree.engine.networks.steps import Step, finish
from optimistree.engine.networks.vectors import (
    FLOATS,
    LANES,
    LINE,
    WORD,
    emit_load,
    emit_pointer,
    emit_store,
    operation,
)

TILES = 3, 4, 5
_POINTS = 0, 1, -1, 2, -1 / 2, 1 / 2  # and infinity; these keep rounding errors small
_FETCH = 9  # fetching a plane's weights from memory takes as long as multiplying this many tiles


def tile_for(size: int, batch: int) -> int:
    """The side of the tiles that is quickest for some positions at a time."""

    def cost(tile: int) -> int:
        along = math.ceil(size / tile) * (tile + 2) - (size % tile != 0)
        return max(batch * along**2, _FETCH * (tile + 2) ** 2)

    return min(TILES, key=cost)


def matrices(tile: int) -> tuple[Any, Any, Any]:
    """A, G and B, which evaluate and interpolate polynomials at tile + 2 points (Toom and Cook)."""
    points = np.array(_POINTS[: tile + 1], float)
    others = [polyfromroots(np.delete(points, index)) for index in range(tile + 1)]
    a, g = (np.vstack([np.vander(points, n, True), np.eye(n)[-1]]) for n in (tile, 3))
    g[:-1] /= [[polyval(point, other)] for point, other in zip(points, others, strict=True)]
    return a.T, g, np.array([*(np.append(other, 0) for other in others), polyfromroots(points)])


def transformed(filters: Floats, tile: int) -> Floats:
    """[y, x, in, out] as [plane, in, out]."""
    g = matrices(tile)[1]
    planes: Floats = np.kron(g, g).astype(np.float32) @ filters.reshape(9, -1)
    return planes.reshape(-1, *filters.shape[2:])


def scratch_for(step: Step, batch: int) -> int:
    tile, size, widest = int(step["span"]), int(step["size"]), max(step["width"], step["stride"])
    plane = batch * math.ceil(size / tile) ** 2 * widest + LINE
    return int(((tile + 2) ** 2 + 1) * plane + (tile + 2) * ((size + 2 * tile) * widest + LINE))


@routine
def convolve(step: Step, batch: int, scratch: int, zeros: int) -> None:
    """Each plane's products overwrite the plane before it, which halves the cache they need."""
    across = _across(step)
    plane = batch * across**2 * max(step.width, step.stride) + LINE  # LINE varies the cache sets
    spare = scratch + ((step.span + 2) ** 2 + 1) * plane
    for strip in range(batch * across):
        _transform_strip(step, batch, strip, scratch + plane, plane, spare, zeros)
    _multiply_planes(step, batch, scratch, plane)
    for strip in range(batch * across):
        _restore_strip(step, batch, strip, scratch, plane, spare)


@kernel
def _across(step: Step) -> int:
    return int((step.size - 1) // step.span + 1)


@kernel
def _multiply_planes(step: Step, batch: int, planes: int, plane: int) -> None:
    """The last row of planes serves only a tile's last row, which may lie beyond the board.

    Such tiles skip those planes, and columns are alike. That saves 7% on 19x19.
    """
    side, depth, width, stride = step.span + 2, step.depth, step.width, step.stride
    edge, tiles = batch * (_across(step) - 1), batch * _across(step) ** 2
    overhangs = step.size % step.span != 0
    for index in range(side * side):
        first, end = 0, tiles
        if overhangs and index % side == side - 1:
            first, end = edge, tiles - batch
        if overhangs and index // side == side - 1:
            end = tiles - batch - edge
        if first < end:
            out, weights = planes + index * plane, step.weights + index * depth * width
            left = out + plane + first * stride
            multiply(left, stride, end - first, depth, weights, width, out + first * width, width)


@kernel
def _place(step: Step, batch: int, strip: int, column: int) -> int:
    """A tile's row in each plane. In order: the right edge, the rest, the bottom, the corner."""
    last = _across(step) - 1
    position, row = strip // (last + 1), strip % (last + 1)
    if row < last:
        inner = position * last + row
        return inner if column == last else (batch + inner) * last + column
    bottom = batch * last * (last + 1)
    return bottom + (batch * last + position if column == last else position * last + column)


@kernel
def _transform_strip(
    step: Step, batch: int, strip: int, planes: int, plane: int, spare: int, zeros: int
) -> None:
    """B d Bᵀ for a row of tiles: first down all the columns, then along each tile."""
    size, tile, stride, across = step.size, step.span, step.stride, _across(step)
    line, top = size * stride, strip % across * tile - 1
    board = step.source + strip // across * size * line
    _forward(tile, board, line, top, size, zeros, spare, line + LINE, line)
    for column in range(across):
        first, left = planes + _place(step, batch, strip, column) * stride, column * tile - 1
        for i in range(tile + 2):
            source, target = spare + i * (line + LINE), first + i * (tile + 2) * plane
            _forward(tile, source, stride, left, size, zeros, target, plane, stride)


@kernel
def _restore_strip(step: Step, batch: int, strip: int, planes: int, plane: int, spare: int) -> None:
    """A m Aᵀ for a row of tiles, less what lies beyond the board."""
    size, tile, width, across = step.size, step.span, step.width, _across(step)
    side, top = tile + 2, strip % across * tile
    gap = side * width + LINE
    sums = spare + tile * gap
    for column in range(across):
        source, left = planes + _place(step, batch, strip, column) * width, column * tile
        for j in range(side):
            target = spare + j * width
            _backward(tile, source + j * plane, side * plane, 0, side, 0, target, gap, width)
        for i in range(min(tile, size - top)):
            _backward(tile, spare + i * gap, width, 0, side, 0, sums, width, width)
            first = (strip // across * size + top + i) * size + left
            finish(step, sums, width, first, min(tile, size - left))


def _transform(which: int) -> Callable[..., Any]:
    """The product of a tile's matrix with some rows, written out so that its zeros cost nothing."""

    @operation(types.void, *[types.int64] * 9)
    def transform(builder: Any, tile: Any, *arguments: Any) -> None:
        for each in TILES:
            with builder.if_then(builder.icmp_signed("==", tile, WORD(each))):
                _emit_transform(builder, matrices(each)[which], *arguments)

    return transform


def _emit_transform(builder: Any, matrix: Any, *arguments: Any) -> None:
    """It reads rows from `first` on. Those outside the `count` that exist are read at `zeros`."""
    source, stride, first, count, zeros, target, gap, length = arguments

    def row(start: Any, index: Any, step: Any) -> Any:
        return builder.add(start, builder.mul(index, step))

    indices = [builder.add(first, WORD(j)) for j in range(matrix.shape[1])]
    sources = [
        builder.select(builder.icmp_unsigned("<", j, count), row(source, j, stride), zeros)
        for j in indices
    ]
    targets = [row(target, WORD(i), gap) for i in range(len(matrix))]
    add, times = (functools.partial(f, flags=["contract"]) for f in (builder.fadd, builder.fmul))
    with emit_loop(builder, builder.udiv(length, WORD(LANES))) as loop:
        at = [builder.mul(loop.index, WORD(LANES))]
        inputs = [emit_load(builder, builder.gep(emit_pointer(builder, s), at)) for s in sources]
        for factors, address in zip(matrix.tolist(), targets, strict=True):
            pairs = zip(inputs, factors, strict=True)
            total = functools.reduce(add, [times(x, FLOATS([f] * LANES)) for x, f in pairs if f])
            emit_store(builder, builder.gep(emit_pointer(builder, address), at), total)


_backward, _forward = _transform(0), _transform(2)
