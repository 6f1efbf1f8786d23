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
    swap_pairs,
)

_QUERIES = 2 * ROWS  # at a time, so that their scores stay in the nearest cache


def scratch_for(step: Step) -> int:
    depths = 2 * padded(step["head_depth"]) + padded(step["value_depth"])
    return int(padded(step["points"]) * (step["width"] + PANEL + depths + _QUERIES + ROWS))


@routine
def attend(step: Step, position: int, scratch: int) -> None:
    points, depth, gap = step.points, step.head_depth, step.width + PANEL
    columns, first, sharing = padded(points), position * points, step.heads // step.shared_heads
    mixed = scratch  # a head's padding runs into the next head's channels, and `gap` leaves room
    keys = mixed + columns * gap
    values = keys + columns * depth
    rotated = values + columns * padded(step.value_depth)
    scores = rotated + columns * padded(depth)
    clear(scratch, rotated - scratch)
    for head in range(step.heads):
        shared, out = head // sharing, mixed + head * step.value_depth
        if head % sharing == 0:
            source = step.keys + first * step.key_stride + shared * depth
            _rotate(step, shared, source, step.key_stride, rotated)
            _pack_keys(step, rotated, keys)
            source = step.values + first * step.value_stride + shared * step.value_depth
            _pack_values(step, source, values)
        _rotate(
            step, shared, step.source + first * step.stride + head * depth, step.stride, rotated
        )
        for point in range(0, points, _QUERIES):
            queries, count = rotated + point * padded(depth), min(_QUERIES, points - point)
            _mix(step, queries, count, keys, values, scores, out + point * gap, gap)
    finish(step, mixed, gap, first, points)


@kernel
def _mix(
    step: Step, queries: int, count: int, keys: int, values: int, scores: int, out: int, gap: int
) -> None:
    """softmax(queries keysᵀ / √depth) values. It divides last, when there is least to divide."""
    points, depth = step.points, step.head_depth
    columns, width = padded(points), padded(step.value_depth)
    totals = scores + _QUERIES * columns
    multiply(queries, padded(depth), count, depth, keys, columns, scores, columns)
    for row in range(count):
        store_one(totals + row, _exponentiate(scores + row * columns, points, 1 / math.sqrt(depth)))
    multiply(scores, columns, count, points, values, width, out, gap)
    for row in range(count):
        for at in range(out + row * gap, out + row * gap + width, LANES):
            store(at, load(at) / load_one(totals + row))


@kernel
def _exponentiate(row: int, count: int, scale: float) -> float:
    """Replace each score x by e^(scale (x − the largest)), and return their sum."""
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
    return float(sum_of_lanes(total))


@kernel
def _rotate(step: Step, head: int, source: int, stride: int, target: int) -> None:
    """One head's queries or keys, into padded rows whose padding is never read."""
    points, depth = step.points, step.head_depth
    for point in range(points):
        cos = step.weights + (head * points + point) * depth
        sin = cos + step.shared_heads * points * depth
        for at in range(0, depth, LANES):
            x = load(source + point * stride + at)
            rotated = x * load(cos + at) + swap_pairs(x) * load(sin + at)
            store(target + point * padded(depth) + at, rotated)


@kernel
def _pack_keys(step: Step, source: int, panels: int) -> None:
    """With a column for each point."""
    depth = step.head_depth
    for point in range(step.points):
        column = panels + point // PANEL * PANEL * depth + point % PANEL
        for channel in range(depth):
            store_one(column + channel * PANEL, load_one(source + point * padded(depth) + channel))


@kernel
def _pack_values(step: Step, source: int, panels: int) -> None:
    """With a row for each point."""
    points, depth, stride = step.points, step.value_depth, step.value_stride
    for channel in range(0, depth, LANES):
        column = panels + channel // PANEL * PANEL * points + channel % PANEL
        for point in range(points):
            given, target = source + point * stride + channel, column + point * PANEL
            if channel + LANES <= depth:
                store(target, load(given))
            else:
                for lane in range(depth - channel):
                    store_one(target + lane, load_one(given + lane))
