"""The partition tree that all the optimisers grow. They always maximise.

A method asks for a cell's value by adding a query to a list. For a box, that has room for the
budget and no more. Values come back in any order, each under its query's number.

The cells of a box have their centres here. Those of a user's partition have no geometry that a
kernel could see: `spaces.py` fills in their `width` and `delta` when it hands out their points.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, generic, kernel, routine

Cell: TypeAlias = Any  # a record of CELL
Floats: TypeAlias = NDArray[np.float64]

ROOT, NONE = 0, -1

CELL = np.dtype(
    [
        ("total", np.float64),  # of its values
        ("delta", np.float64),  # δ: how much better than its point the best in it can be
        ("bound", np.float64),  # HOO's B
        ("count", np.int32),  # its values
        ("pulls", np.int32),  # these and the awaited ones; for DIRECT, the awaited probes
        ("parent", np.int32),
        ("child", np.int32),  # the first; the others follow it. 0 for a leaf
        ("width", np.int32),  # the children that it has or would have; 0 if it cannot be split
        ("depth", np.int32),
        ("axis", np.int32),  # along which it was cut from its parent
        ("failed", np.bool_),  # its point gave NaN
    ],
    align=True,
)
LAYER = np.dtype(  # one for each depth
    [
        ("delta", np.float64),  # of a box's cells,
        ("width", np.int64),  # and their width
        ("awaited", np.int64),  # StoSOO's leaves whose samples are awaited
        ("start", np.int64),  # where this depth's heap begins in `entries`
        ("size", np.int64),
        ("room", np.int64),
    ]
)
QUERY = np.dtype([("value", np.float64), ("cell", np.int32), ("told", np.bool_)], align=True)
STATE = np.dtype(
    [
        ("sign", np.float64),  # -1 to minimise
        ("best", np.float64),
        ("worst", np.float64),  # ∞ until a value has not failed
        ("best_cell", np.int64),
        ("cells", np.int64),
        ("splits", np.int64),
        ("depth", np.int64),
        ("entries", np.int64),
        ("queries", np.int64),
        ("told", np.int64),
        ("sweep_depth", np.int64),  # where a sweep that has paused goes on, or 0
        ("sweep_best", np.float64),  # what its next split must reach
        ("full", np.int64),
    ]
)


class Tree(NamedTuple):
    cells: NDArray[Any]
    centres: Floats  # [cell, axis]; with no axes for a user's partition
    sides: Floats  # [level, axis]: a cell's side after it has been cut level + 1 times there
    bounds: Floats  # [axis, low or high]
    layers: NDArray[Any]
    entries: NDArray[Any]  # all the heaps of `depth_heaps.py`
    queries: NDArray[Any]
    state: NDArray[Any]  # one record


@kernel
def mean(cell: Cell) -> float:
    return float(cell.total / cell.count)


@kernel
def request(tree: Tree, index: int) -> None:
    """Add a query for a cell's value, if the budget allows."""
    state = tree.state[0]
    if state.queries < len(tree.queries):
        tree.queries[state.queries].cell = index
        state.queries += 1


@kernel
def awaited_values(tree: Tree) -> int:
    return as_int(tree.state[0].queries - tree.state[0].told)


@kernel
def has_room(tree: Tree, cells: int) -> bool:
    """Whether this many more cells fit, and the budget has a use for them."""
    state = tree.state[0]
    state.full |= state.cells + cells > len(tree.cells)
    return bool(not state.full and state.queries < len(tree.queries))


@kernel
def adopt(tree: Tree, index: int, first: int) -> None:
    """Make the cells from `first` on the children of a leaf."""
    parent, state = tree.cells[index], tree.state[0]
    parent.child, depth = first, parent.depth + 1
    state.splits, state.depth = state.splits + 1, max(state.depth, depth)
    for child in tree.cells[first : first + parent.width]:
        child.parent, child.depth, child.bound = index, depth, np.inf
        child.width, child.delta = tree.layers[depth].width, tree.layers[depth].delta


@routine
def cut(tree: Tree, index: int, axis: int) -> int:
    """Make the equal slices of a cell along an axis, and return the first. They have no parent."""
    cell, first, axes = tree.cells[index], tree.state[0].cells, len(tree.bounds)
    tree.state[0].cells += cell.width
    for slot in range(cell.width if axes else 0):
        for each in range(axes):
            tree.centres[first + slot, each] = tree.centres[index, each]
        shift = (slot - (cell.width - 1) / 2) * tree.sides[cell.depth // axes, axis]
        moved = tree.centres[index, axis] + shift  # rounding could carry it out of the box
        tree.centres[first + slot, axis] = min(
            max(moved, tree.bounds[axis, 0]), tree.bounds[axis, 1]
        )
        tree.cells[first + slot].axis = axis
    return as_int(first)


@routine
def split(tree: Tree, index: int) -> tuple[int, int]:
    """Split a leaf, and return the range of its children: none, if there is no room.

    The axes take turns, so each cut is across a longest side, with the box scaled to a cube.
    """
    cell = tree.cells[index]
    if not has_room(tree, cell.width):
        return 0, 0
    first = cut(tree, index, cell.depth % max(len(tree.bounds), 1))
    adopt(tree, index, first)
    return first, first + cell.width


@kernel
def inherit(tree: Tree, index: int) -> bool:
    """Give a middle slice the values of its parent, whose centre it shares. False for any other."""
    cell = tree.cells[index]
    parent = tree.cells[cell.parent]
    if not (len(tree.bounds) and 2 * (index - parent.child) + 1 == parent.width):
        return False
    cell.total, cell.count, cell.failed = parent.total, parent.count, parent.failed
    return True


@kernel
def add_value(cell: Cell, value: float) -> None:
    cell.total += value
    cell.count += 1


@kernel
def record_value(tree: Tree, query: Any) -> float:
    """Return the value to learn from. NaN and -∞ count as the worst so far, to keep means sound."""
    state = tree.state[0]
    query.told, value = True, state.sign * query.value
    state.told += 1
    if not value > -np.inf:
        tree.cells[query.cell].failed = True
        return float(state.worst if state.worst < np.inf else -np.inf)
    if value > state.best:
        state.best, state.best_cell = value, query.cell
    state.worst = min(state.worst, value)
    return float(value)


@generic
def step(
    learn: Callable[..., None],
    plan: Callable[..., bool],
    tree: Tree,
    rule: Any,
    start: int,
    end: int,
    wanted: int,
) -> int:
    """Learn from a range of queries. Then plan until there are `wanted`, or `plan` can add none.

    Return how many queries there now are.
    """
    for query in tree.queries[start:end]:
        if not query.told:
            learn(tree, rule, as_int(query.cell), record_value(tree, query))
    state = tree.state[0]
    while state.queries < min(wanted, len(tree.queries)) and not state.full and plan(tree, rule):
        pass
    return as_int(state.queries)
