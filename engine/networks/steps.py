"""A step is a layer and the activation after it, as a record that kernels can read.

Every kind of step computes a few rows at a time, and hands them to `finish` while they are still
in the nearest cache. So a residual, a bias, a norm and an activation take no pass over memory.
"""

from typing import Any

import numpy as np

from optimistree.engine.kernels.jit import kernel, routine
from optimistree.engine.networks.layers import Function
from optimistree.engine.networks.vectors import (
    LANES,
    Vector,
    exp,
    load,
    maximum,
    minimum,
    spread,
    store,
)

READ, WRITE, PRODUCT, WINOGRAD, SCATTER, NORMALISE, POOL, ATTEND = range(8)
_IDENTITY, _RELU, _MISH = int(Function.IDENTITY), int(Function.RELU), int(Function.MISH)

# A value has a row for each point of each position. An address is 0 where there is no such value.
_WHOLE_NUMBERS = [
    "kind",
    "size",  # of the board
    "points",  # rows for each position in the result: 1, or size²
    "source",  # an address
    "depth",  # channels of the source
    "stride",  # the same, with padding
    "width",  # channels of the result, with padding
    "weights",  # an address
    "span",  # the side of a Winograd tile or of a filter
    "whole",  # of a normalisation; or whether a pooling takes the maximum
    "plus",  # an address
    "plus_per_point",  # or else it has one row for each position
    "raw",  # where the result goes
    "activated",  # where its activation goes
    "scale",  # an address; the biases follow the scales
    "function",
    "times",  # an address
    *("keys", "key_stride", "values", "value_stride"),
    *("heads", "shared_heads", "head_depth", "value_depth"),
]
_REAL_NUMBERS = ["epsilon", "linear", "quadratic"]
STEP = np.dtype(
    [(name, np.int64) for name in _WHOLE_NUMBERS] + [(name, np.float64) for name in _REAL_NUMBERS]
)
Step = Any


@routine
def finish(step: Step, sums: int, gap: int, first: int, count: int) -> None:
    """Store rows of the step's result from `first` on. They are at `sums`, `gap` apart."""
    width, scale, function = step.width, step.scale, step.function
    plus, raw, activated, times = step.plus, step.raw, step.activated, step.times
    for row in range(first, first + count):
        start, given = row * width, sums + (row - first) * gap
        added = plus + (start if step.plus_per_point or not plus else row // step.points * width)
        for channel in range(0, width, LANES):
            x = load(given + channel)
            if plus:
                x += load(added + channel)
            if raw:
                store(raw + start + channel, x)
            if activated:
                x = _apply(function, x * load(scale + channel) + load(scale + width + channel))
                if times:
                    x *= load(times + start + channel)
                store(activated + start + channel, x)


@kernel
def _apply(function: int, x: Vector) -> Vector:
    if function == _RELU:
        return maximum(x, spread(0.0))
    if function != _IDENTITY:
        e = exp(minimum(x, spread(20.0)))  # beyond this, Mish and SiLU are x itself
        if function == _MISH:
            e = e * (e * 0.5 + 1)  # tanh(ln(1 + e)) = (e²/2 + e) / (e²/2 + e + 1)
        return x * e / (e + 1)
    return x
