"""Making room: drop nodes, and slide the rest to the front of the arrays.

The edge into a dropped node keeps its statistics, so the search loses detail and no evidence.
"""

import numpy as np

from optimistree.engine.jit import entry, kernel
from optimistree.engine.uct.tree import LEAF, ROOT, Tree

UNREACHED = -1


def recycle(tree: Tree) -> None:
    """Drop the least-visited nodes, until the tree is half full or only pinned nodes are left."""
    nodes = tree.nodes[: tree.used[0]["nodes"]]
    visits = tree.visits[nodes["entry"]]
    order = np.argsort(-visits)
    fitting = np.searchsorted(np.cumsum(nodes["width"][order]), len(tree.child) // 2)
    kept = min(int(fitting), len(tree.nodes) // 2)
    if kept < len(order):
        compact(tree, int(visits[order[kept]]) + 1)


def reroot(tree: Tree, edge: int) -> None:
    """Keep only what lies below one edge. No job may be in flight."""
    tree.child[ROOT], tree.visits[ROOT] = tree.child[edge], tree.visits[edge]
    tree.exact[:1] = np.nan  # proved again from its edges, if they are still there
    compact(tree, 0)


@kernel
def move_edge(tree: Tree, source: int, target: int) -> None:
    tree.action[target], tree.prior[target] = tree.action[source], tree.prior[source]
    tree.visits[target], tree.total[target] = tree.visits[source], tree.total[source]
    tree.rave_visits[target] = tree.rave_visits[source]
    tree.rave_total[target] = tree.rave_total[source]
    if len(tree.exact):
        tree.exact[target] = tree.exact[source]
    tree.child[target] = tree.child[source]
    if tree.child[target] >= 0:
        tree.nodes[tree.child[target]].entry = target


@entry
def compact(tree: Tree, least_visits: int) -> None:
    """Keep the root, and below it the nodes that are pinned or have `least_visits`.

    Parents come first in memory, so one pass finds each node already marked by its parent.
    """
    used = tree.used[0]
    for index in range(used.nodes):
        tree.nodes[index].entry = ROOT if index == tree.child[ROOT] else UNREACHED
    nodes, edges = 0, 1
    for index in range(used.nodes):
        node = tree.nodes[index]
        if node.entry == UNREACHED:
            continue
        if tree.visits[node.entry] < least_visits and not node.pins and node.entry != ROOT:
            tree.child[node.entry] = LEAF
            continue
        for slot in range(node.width):
            move_edge(tree, node.first + slot, edges + slot)
        node.first, tree.child[node.entry] = edges, nodes
        edges += node.width
        tree.nodes[nodes] = node
        nodes += 1
    used.nodes, used.edges = nodes, edges
