"""Picking the most visited part of either kind of tree, for a result to keep."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import entry

LEAST_SHARE = 1 / 1000  # of the root's visits, for a node's children to be listed
MOST_EDGES = 2**17

Integers = NDArray[np.integer[Any]]


class Outline(NamedTuple):
    """A row for the root, and one for each edge. A node's edges have consecutive rows."""

    edge: NDArray[np.int32]  # [row] 0 for the root
    parent: NDArray[np.int32]  # [row] the node that it leaves
    children: NDArray[np.int32]  # [row, 2] their first row, and the one after their last


def outline_of(
    nodes: NDArray[Any], child: Integers, visits: Integers, root: int, root_visits: int
) -> Outline:
    size = min(len(child), MOST_EDGES) + 1
    rows = Outline(
        np.empty(size, np.int32), np.empty(size, np.int32), np.empty((size, 2), np.int32)
    )
    listed_at, least = np.zeros(len(nodes), np.int32), int(LEAST_SHARE * root_visits)
    count = _fill(nodes, child, visits, root, least, listed_at, rows)
    return Outline._make(column[:count].copy() for column in rows)


@entry
def _fill(
    nodes: NDArray[Any],
    child: Integers,
    visits: Integers,
    root: int,
    least: int,
    listed_at: NDArray[np.int32],
    rows: Outline,
) -> int:
    """Breadth first. Below the root, edges that were never tried are left out."""
    rows.edge[0], rows.parent[0], row, count = 0, root, 0, 1
    while row < count:
        number, start = child[rows.edge[row]] if row else root, count
        rows.children[row, 0] = rows.children[row, 1] = 0
        if number >= 0 and listed_at[number]:
            for side in range(2):
                rows.children[row, side] = rows.children[listed_at[number] - 1, side]
        elif number >= 0 and (not row or visits[rows.edge[row]] >= least):
            for edge in range(nodes[number].first, nodes[number].first + nodes[number].width):
                if (not row or visits[edge] or child[edge] > 0) and count < len(rows.edge):
                    rows.edge[count], rows.parent[count], count = edge, number, count + 1
            listed_at[number], rows.children[row, 0], rows.children[row, 1] = row + 1, start, count
        row += 1
    return count
