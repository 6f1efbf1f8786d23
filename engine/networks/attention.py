"""Attention on the CPU: for each head, two matrix products with a softmax between them."""

import math

from optimistree.engine.kernels.jit import kernel, routine
from optimistree.engine.networks.products import ROWS, multiply
from optimistree.engine.networks.steps import Step, finish
from optimistree.engine.networks.vectors import (
    LANES,
    PANEL,
    clear,
    exp,
    largest_lane,
    load,
    load_one,
    maximum,
    padded,
    spread,
    store,
    store_one,
    sum_of_lanes,
)

_QUERIES = 2 * ROWS  # at a time, so that their scores stay in the nearest cache


def scratch_for(step: Step) -> int:
    columns = (
        2 * step["head_depth"] + padded(step["value_depth"]) + _QUERIES + step["width"] + PANEL
    )
    return int(padded(step["points"]) * columns)


@routine
def attend(step: Step, position: int, scratch: int) -> None:
    points, depth, gap = step.points, step.head_depth, step.width + PANEL
    columns, value_width = padded(points), padded(step.value_depth)
    first, sharing = position * points, step.heads // step.shared_heads
    mixed = scratch  # a head's padding runs into the next head's channels, and `gap` leaves room
    keys = mixed + columns * gap
    values = keys + columns * depth
    queries = values + columns * value_width
    scores = queries + columns * depth
    clear(scratch, queries - scratch)
    for head in range(step.heads):
        shared = head // sharing
        if head % sharing == 0:
            _pack_keys_and_values(step, first, shared, keys, values)
        for point in range(points):
            query = step.source + (first + point) * step.stride + head * depth
            _rotate(step, shared, point, query, queries + point * depth, 1)
        for point in range(0, points, _QUERIES):
            count, out = (
                min(_QUERIES, points - point),
                mixed + point * gap + head * step.value_depth,
            )
            multiply(queries + point * depth, depth, count, depth, keys, columns, scores, columns)
            for row in range(count):
                _softmax(scores + row * columns, points, 1 / math.sqrt(depth))
            multiply(scores, columns, count, points, values, value_width, out, gap)
    finish(step, mixed, gap, first, points)


@kernel
def _pack_keys_and_values(step: Step, first: int, head: int, keys: int, values: int) -> None:
    """As panels: the keys have a column for each point, and the values a row."""
    points, depth, value_depth = step.points, step.head_depth, step.value_depth
    for point in range(points):
        key = step.keys + (first + point) * step.key_stride + head * depth
        _rotate(
            step, head, point, key, keys + point // PANEL * PANEL * depth + point % PANEL, PANEL
        )
        value = step.values + (first + point) * step.value_stride + head * value_depth
        for channel in range(value_depth):
            place = (channel // PANEL * points + point) * PANEL + channel % PANEL
            store_one(values + place, load_one(value + channel))


@kernel
def _rotate(step: Step, head: int, point: int, source: int, target: int, gap: int) -> None:
    depth = step.head_depth
    cos = step.weights + (head * step.points + point) * depth
    sin = cos + step.shared_heads * step.points * depth
    for channel in range(depth):
        x, partner = load_one(source + channel), load_one(source + min(channel ^ 1, depth - 1))
        rotated = x * load_one(cos + channel) + partner * load_one(sin + channel)
        store_one(target + channel * gap, rotated)


@kernel
def _softmax(row: int, count: int, scale: float) -> None:
    for at in range(row + count, row + padded(count)):
        store_one(at, -1e30)
    largest, total = load(row), spread(0.0)
    for at in range(row, row + count, LANES):
        largest = maximum(largest, load(at))
    largest = spread(largest_lane(largest))
    for at in range(row, row + count, LANES):
        share = exp((load(at) - largest) * scale)
        store(at, share)
        total += share
    factor = 1 / spread(sum_of_lanes(total))
    for at in range(row, row + count, LANES):
        store(at, load(at) * factor)
