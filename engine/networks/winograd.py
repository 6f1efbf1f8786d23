"""3x3 convolutions by Winograd's minimal filtering (Lavin and Gray 2016).

An m x m tile of the result is A [(G g Gᵀ) ⊙ (B d Bᵀ)] Aᵀ, for the filter g and the (m + 2)² inputs
d around the tile. Summed over channels, that is one matrix product for each of (m + 2)² planes, in
place of 9 m² products. Tiles of 5 need 4.6 times fewer multiplications and 5.4 times the weights.
"""

import functools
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
_ROWS_PER_FETCH = 12  # with fewer tiles than this, a product waits for its weights


def tile_for(size: int) -> int:
    """The side of the tiles that is quickest on a board."""
    import os
    if "TILE" in os.environ: return int(os.environ["TILE"])
    return min(TILES, key=lambda m: (m + 2) ** 2 * max(((size - 1) // m + 1) ** 2, _ROWS_PER_FETCH))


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
    planes = np.kron(g, g) @ filters.reshape(9, -1)
    return np.asarray(planes, np.float32).reshape(-1, *filters.shape[2:])


def scratch_for(step: Step, batch: int) -> int:
    tile, size, widest = int(step["span"]), int(step["size"]), max(step["width"], step["stride"])
    plane = batch * ((size - 1) // tile + 1) ** 2 * widest + LINE
    return int(((tile + 2) ** 2 + 1) * plane + (tile + 2) * (size + 2 * tile) * widest)


@routine
def convolve(step: Step, batch: int, scratch: int, zeros: int) -> None:
    """Each plane's products overwrite the plane before it, which halves the cache they need."""
    planes, across = (step.span + 2) ** 2, (step.size - 1) // step.span + 1
    tiles, depth, width = batch * across * across, step.depth, step.width
    plane = tiles * max(width, step.stride) + LINE  # the odd line spreads planes over cache sets
    spare = scratch + (planes + 1) * plane
    for strip in range(batch * across):
        _transform_strip(step, strip, across, scratch + plane, plane, spare, zeros)
    for index in range(planes):
        out, weights = scratch + index * plane, step.weights + index * depth * width
        multiply(out + plane, step.stride, tiles, depth, weights, width, out, width)
    for strip in range(batch * across):
        _restore_strip(step, strip, across, scratch, plane, spare)


@kernel
def _transform_strip(
    step: Step, strip: int, across: int, planes: int, plane: int, spare: int, zeros: int
) -> None:
    """B d Bᵀ for a row of tiles: first down all the columns, then along each tile."""
    size, tile, stride = step.size, step.span, step.stride
    line, top = size * stride, strip % across * tile - 1
    board = step.source + strip // across * size * line
    _forward(tile, board, line, top, size, zeros, spare, line + LINE, line)
    for i in range(tile + 2):
        for column in range(across):
            target = planes + i * (tile + 2) * plane + (strip * across + column) * stride
            source = spare + i * (line + LINE)
            _forward(tile, source, stride, column * tile - 1, size, zeros, target, plane, stride)


@kernel
def _restore_strip(step: Step, strip: int, across: int, planes: int, plane: int, spare: int) -> None:
    """A m Aᵀ for a row of tiles, less what lies beyond the board."""
    size, tile, width = step.size, step.span, step.width
    side, top = tile + 2, strip % across * tile
    sums = spare + tile * side * width
    for column in range(across):
        source, left = planes + (strip * across + column) * width, column * tile
        for j in range(side):
            target = spare + j * width
            _backward(tile, source + j * plane, side * plane, 0, side, 0, target, side * width, width)
        for i in range(min(tile, size - top)):
            _backward(tile, spare + i * side * width, width, 0, side, 0, sums, width, width)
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
