"""The leaves that wait their turn, in heaps: one for each depth, or just one.

A shelf gives its highest score first, and in a tie its oldest cell. A cell whose value is awaited
is on no shelf, so the next choice falls on the next best.
"""

from optimistree.engine.kernels import heap
from optimistree.engine.kernels.jit import as_int, kernel, routine
from optimistree.engine.optimize.tree import Tree

ENTRIES_A_CELL = 4  # shelves double as they grow, and leave their old places behind


@kernel
def is_empty(tree: Tree, shelf: int) -> bool:
    return bool(tree.layers[shelf].size == 0)


@kernel
def top(tree: Tree, shelf: int) -> float:
    """The highest score on a shelf that is not empty."""
    return float(-tree.entries[tree.layers[shelf].start].key)


@kernel
def peek(tree: Tree, shelf: int) -> int:
    """The cell of that score."""
    return as_int(-tree.entries[tree.layers[shelf].start].item)


@routine
def put(tree: Tree, shelf: int, score: float, cell: int) -> None:
    layer, state = tree.layers[shelf], tree.state[0]
    if layer.size == layer.room:
        for place in range(layer.size):
            tree.entries[state.entries + place] = tree.entries[layer.start + place]
        layer.start, layer.room = state.entries, max(2 * layer.room, 2)
        state.entries += layer.room
    heap.push(tree.entries[layer.start :], layer.size, -score, -cell)
    layer.size += 1


@routine
def take(tree: Tree, shelf: int) -> int:
    layer = tree.layers[shelf]
    layer.size -= 1
    return as_int(-heap.pop(tree.entries[layer.start :], layer.size + 1))
