"""A binary heap in an array. The least key comes first, and in a tie the largest item."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, kernel

ENTRY = np.dtype([("key", np.float64), ("item", np.int64)])


@kernel
def precedes(key: float, item: int, other: Any) -> bool:
    return bool((key < other.key) | ((key == other.key) & (item > other.item)))


@kernel
def push(heap: NDArray[Any], size: int, key: float, item: int) -> None:
    """Add to a heap of `size` entries. The caller keeps the count."""
    hole = size
    while hole and precedes(key, item, heap[(hole - 1) >> 1]):
        heap[hole] = heap[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    heap[hole].key, heap[hole].item = key, item


@kernel
def pop(heap: NDArray[Any], size: int) -> int:
    """Take the first item from a heap of `size` entries. The caller keeps the count."""
    first, hole, last = as_int(heap[0].item), 0, size - 1
    # The last entry nearly always belongs near the bottom, so sink the hole all the way first.
    while 2 * hole + 1 < last:
        child = 2 * hole + 1
        child += precedes(heap[child + 1].key, heap[child + 1].item, heap[child]) & (
            child + 1 < last
        )
        heap[hole] = heap[child]
        hole = child
    push(heap, hole, heap[last].key, heap[last].item)
    return first
