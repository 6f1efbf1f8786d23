"""The compiled loop that runs any network's steps, and the simpler kinds of step."""

import math
from typing import Any

from numpy.typing import NDArray

from optimistree.engine.kernels.jit import entry, kernel
from optimistree.engine.networks.attention import attend
from optimistree.engine.networks.layers import FEATURES, PLANES, Floats
from optimistree.engine.networks.products import ROWS, multiply
from optimistree.engine.networks.steps import (
    ATTEND,
    NORMALISE,
    POOL,
    PRODUCT,
    READ,
    SCATTER,
    WINOGRAD,
    WRITE,
    Step,
    finish,
)
from optimistree.engine.networks.vectors import (
    LANES,
    address_of,
    clear,
    load,
    load_one,
    maximum,
    spread,
    store,
    store_one,
    sum_of_lanes,
)
from optimistree.engine.networks.winograd import convolve

PRODUCT_ROWS = 16 * ROWS  # at a time, so that they and their results stay in the cache


@entry
def run_steps(
    steps: NDArray[Any], most: int, scratch: int, zeros: int, planes: Floats, features: Floats
) -> None:
    """Evaluate all the positions, `most` at a time."""
    steps[PLANES].source, steps[FEATURES].source = address_of(planes), address_of(features)
    for done in range(0, len(planes), most):
        batch = min(most, len(planes) - done)
        for index in range(len(steps)):
            step = steps[index]
            rows, skipped = batch * step.points, done * step.points * step.depth
            if step.kind == READ:
                _copy(step, rows, step.source + skipped, step.raw)
            elif step.kind == WRITE:
                _copy(step, rows, step.source, step.raw + skipped)
            elif step.kind == PRODUCT:
                _product(step, rows, scratch)
            elif step.kind == WINOGRAD:
                convolve(step, batch, scratch, zeros)
            else:
                for position in range(batch):
                    _run_on_one(step, position, scratch)


@kernel
def _run_on_one(step: Step, position: int, scratch: int) -> None:
    if step.kind == SCATTER:
        _scatter(step, position, scratch)
    elif step.kind == NORMALISE:
        _normalise(step, position, scratch)
    elif step.kind == POOL:
        _pool(step, position, scratch)
    elif step.kind == ATTEND:
        attend(step, position, scratch)


@kernel
def _copy(step: Step, rows: int, source: int, target: int) -> None:
    """Between the caller's rows and padded ones."""
    depth, stride, width = step.depth, step.stride, step.width
    for row in range(rows):
        for channel in range(width):
            number = load_one(source + row * stride + channel) if channel < depth else 0
            store_one(target + row * width + channel, number)


@kernel
def _product(step: Step, rows: int, scratch: int) -> None:
    stride, width = step.stride, step.width
    for first in range(0, rows, PRODUCT_ROWS):
        count, left = min(PRODUCT_ROWS, rows - first), step.source + first * stride
        multiply(left, stride, count, step.depth, step.weights, width, scratch, width)
        finish(step, scratch, width, first, count)


@kernel
def _scatter(step: Step, position: int, scratch: int) -> None:
    """A convolution that skips zeros, as nine inputs in ten are. The rest each add their filter."""
    size, span, width, points = step.size, step.span, step.width, step.points
    clear(scratch, points * width)
    for point in range(points):
        source = step.source + (position * points + point) * step.stride
        top, left = point // size - span // 2, point % size - span // 2
        start, end = max(0, -left) * width, min(span, size - left) * width
        for channel in range(step.depth):
            x = load_one(source + channel)
            if x != 0:
                for i in range(max(0, -top), min(span, size - top)):
                    weights = step.weights + (channel * span + i) * span * width
                    sums = scratch + ((top + i) * size + left) * width
                    for at in range(start, end, LANES):
                        store(sums + at, load(sums + at) + x * load(weights + at))
    finish(step, scratch, width, position * points, points)


@kernel
def _normalise(step: Step, position: int, scratch: int) -> None:
    rows, width = step.points if step.whole else 1, step.width
    for first in range(position * step.points, (position + 1) * step.points, rows):
        source, squares = step.source + first * width, spread(0.0)
        for at in range(source, source + rows * width, LANES):
            squares += load(at) * load(at)
        factor = 1 / math.sqrt(sum_of_lanes(squares) / (rows * step.depth) + step.epsilon)
        for at in range(0, rows * width, LANES):
            store(scratch + at, load(source + at) * factor)
        finish(step, scratch, width, first, rows)


@kernel
def _pool(step: Step, position: int, scratch: int) -> None:
    points, depth, stride = step.size**2, step.depth, step.stride
    source, means = step.source + position * points * stride, scratch + step.width
    for channel in range(0, depth, LANES):
        total, largest = spread(0.0), load(source + channel)
        for at in range(source + channel, source + points * stride, stride):
            total, largest = total + load(at), maximum(largest, load(at))
        store(means + channel, total / points)
        store(means + stride + channel, largest if step.whole else total / points * step.quadratic)
    clear(scratch, step.width)
    for channel in range(depth):
        store_one(scratch + channel, load_one(means + channel))
        store_one(scratch + depth + channel, load_one(means + channel) * step.linear)
        store_one(scratch + 2 * depth + channel, load_one(means + stride + channel))
    finish(step, scratch, step.width, position, 1)
