"""The leaves that can be chosen, in a heap for each depth. DOO and Zooming use only depth 0's.

A heap gives its highest score first, and in a tie its oldest cell. A cell whose value is awaited
is in no heap, so the next choice falls on the next best.
"""

from optimistree.engine.kernels import heap
from optimistree.engine.kernels.jit import as_int, kernel, routine
from optimistree.engine.optimize.tree import Tree

ENTRIES_A_CELL = 4  # a full heap moves to a place twice as large, and the old one is not reused


@kernel
def is_empty(tree: Tree, depth: int) -> bool:
    return bool(tree.layers[depth].size == 0)


@kernel
def top(tree: Tree, depth: int) -> float:
    """The highest score in a heap that is not empty."""
    return float(-tree.entries[tree.layers[depth].start].key)


@kernel
def peek(tree: Tree, depth: int) -> int:
    """The cell of that score."""
    return as_int(-tree.entries[tree.layers[depth].start].item)


@routine
def put(tree: Tree, depth: int, score: float, cell: int) -> None:
    layer, state = tree.layers[depth], tree.state[0]
    if layer.size == layer.room:
        for place in range(layer.size):
            tree.entries[state.entries + place] = tree.entries[layer.start + place]
        layer.start, layer.room = state.entries, max(2 * layer.room, 2)
        state.entries += layer.room
    heap.push(tree.entries[layer.start :], layer.size, -score, -cell)
    layer.size += 1


@routine
def take(tree: Tree, depth: int) -> int:
    layer = tree.layers[depth]
    layer.size -= 1
    return as_int(-heap.pop(tree.entries[layer.start :], layer.size + 1))
