"""Making room: drop nodes, and slide the rest to the front of the arrays.

The edge into a dropped node keeps its statistics, so the search loses detail and no evidence.
"""

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import entry, kernel
from optimistree.engine.uct.tree import LEAF, ROOT, WHOLE, Node, Tree, move_edges

UNREACHED = -1


def recycle(tree: Tree) -> None:
    """Drop the least-visited nodes that no job is in, until the tree is half full."""
    nodes = tree.nodes[: tree.used[0]["nodes"]]
    visits = tree.visits[nodes["entry"]]
    order = np.argsort(-visits)
    fitting = np.searchsorted(np.cumsum(nodes["width"][order]), len(tree.child) // 2)
    kept = min(int(fitting), len(tree.nodes) // 2)
    compact(tree, int(visits[order[kept]]) + 1 if kept < len(order) else 0)


def reroot(tree: Tree, edge: int) -> None:
    """Keep only what lies below one edge. No job may be in flight."""
    tree.child[ROOT], tree.visits[ROOT] = tree.child[edge], tree.visits[edge]
    if len(tree.exact):
        # A root must list all its actions. One that does not yet is proven again once it does.
        whole = tree.child[ROOT] >= 0 and tree.nodes["extent"][tree.child[ROOT]] == WHOLE
        tree.exact[ROOT] = tree.exact[edge] if whole else np.nan
    compact(tree, 0)


def compact(tree: Tree, least_visits: int) -> None:
    """Keep the root, and below it the nodes that have a job in flight or `least_visits`."""
    _mark(tree, least_visits)
    nodes = tree.nodes[: tree.used[0]["nodes"]]
    kept = np.flatnonzero(nodes["entry"] != UNREACHED)
    _slide(tree, kept, kept[np.argsort(nodes["first"][kept], kind="stable")])


@entry
def _mark(tree: Tree, least_visits: int) -> None:
    """Parents come first in memory, so one pass finds each node already marked by its parent."""
    count = tree.used[0].nodes
    for index in range(count):
        tree.nodes[index].entry = ROOT if index == tree.child[ROOT] else UNREACHED
    for index in range(count):
        if tree.nodes[index].entry != UNREACHED:
            _mark_children(tree, tree.nodes[index], least_visits)


@kernel
def _mark_children(tree: Tree, node: Node, least_visits: int) -> None:
    for edge in range(node.first, node.first + node.width):
        child = tree.child[edge]
        if child >= 0 and (tree.visits[edge] >= least_visits or tree.nodes[child].in_flight > 0):
            tree.nodes[child].entry = edge
        else:
            tree.child[edge] = min(child, LEAF)


@entry
def _slide(tree: Tree, kept: NDArray[np.intp], by_edges: NDArray[np.intp]) -> None:
    """Both list the nodes to keep: in their own order, and in that of their edges."""
    used = tree.used[0]
    used.nodes, used.edges = len(kept), 1
    for index in by_edges:
        move_edges(tree, tree.nodes[index], used.edges)
        used.edges += tree.nodes[index].width
    for target in range(len(kept)):
        tree.nodes[target] = tree.nodes[kept[target]]
        tree.child[tree.nodes[target].entry] = target
