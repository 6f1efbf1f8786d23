"""A new tree, with all the room that its budget can use. Memory is taken only as it is touched."""

import itertools
import operator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.heap import ENTRY
from optimistree.engine.optimize.depth_heaps import ENTRIES_A_CELL
from optimistree.engine.optimize.spaces import Box, Cells, Smoothness, diagonals
from optimistree.engine.optimize.tree import CELL, LAYER, NONE, QUERY, ROOT, STATE, Tree

CELLS_AN_EVALUATION, SPARE_CELLS = 2**10, 2**20  # for a user's partition, whose widths are unknown

Trimmed: TypeAlias = list[tuple[NDArray[Any], int]]  # each array's used rows, and its full length


def allocate(
    space: Box | Cells,
    cuts: NDArray[np.int64],
    smoothness: Smoothness | None,
    budget: int,
    memory: int,
) -> Tree:
    each = CELL.itemsize + QUERY.itemsize + ENTRIES_A_CELL * ENTRY.itemsize
    most = min(memory // (each + (8 * space.axes or LAYER.itemsize)), 2**31 - 1)
    if most < 1:
        raise ValueError(f"{memory} bytes of memory are too few to optimise in")
    if isinstance(space, Box):
        # An evaluation leads to two splits at most, apart from a run of splits of middle slices.
        size = min(most, int(cuts.max(initial=1)) * (2 * budget + cuts.size + 1))
        if len(cuts) == 1:  # a grid, whose first cut may be as wide as its budget
            size = min(size, 1 + sum(itertools.accumulate(cuts[0].tolist(), operator.mul)))
        queries = min(budget, most)
        sides, layers = space.sides(cuts), np.zeros(cuts.size + 1, LAYER)
        layers["width"][:-1] = np.where(cuts > 1, cuts, 0).ravel()
        if smoothness:
            layers["delta"] = smoothness.delta(diagonals(space.spans, sides))
    else:
        size = min(most, CELLS_AN_EVALUATION * budget + SPARE_CELLS)
        queries = size  # those for a point that has been evaluated cost none of the budget
        sides, layers = np.zeros((0, 0)), np.zeros(size, LAYER)
    tree = Tree(
        cells=np.zeros(size, CELL),
        centres=np.zeros((size, space.axes)),
        sides=sides,
        bounds=space.bounds,
        layers=layers,
        entries=np.zeros(ENTRIES_A_CELL * size, ENTRY),
        queries=np.zeros(queries, QUERY),
        state=np.zeros(1, STATE),
    )
    state, root = tree.state[0], tree.cells[ROOT]
    state["best"], state["worst"], state["best_cell"], state["cells"] = -np.inf, np.inf, NONE, 1
    root["parent"], root["width"], root["delta"] = NONE, layers[0]["width"], layers[0]["delta"]
    tree.centres[ROOT] = (space.bounds / 2).sum(axis=1)
    return tree


def trim(tree: Tree) -> Trimmed:
    """What a copy needs. The untouched room may be gigabytes."""
    state = tree.state[0]
    used = {name: state[name] for name in ("cells", "entries", "queries")}
    used["centres"] = state["cells"]
    if not len(tree.bounds):  # a box's layers are filled in from the start
        used["layers"] = state["depth"] + 1
    return [(array[: used.get(name)], len(array)) for name, array in tree._asdict().items()]


def restore(trimmed: Trimmed) -> Tree:
    tree = Tree(*(np.zeros((length, *rows.shape[1:]), rows.dtype) for rows, length in trimmed))
    for array, (rows, _) in zip(tree, trimmed, strict=True):
        array[: len(rows)] = rows
    return tree
