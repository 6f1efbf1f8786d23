"""Adding nodes and edges.

A worker lists all of a leaf's actions, the likeliest first, but most nodes never live to try more
than a few. So a node keeps those that it will soon need. When it outgrows them, one job stops there
and brings the list again. Memory then follows the visits, however many actions a game has.
"""

import math

import numpy as np

from optimistree.engine.kernels.jit import as_int, kernel, routine
from optimistree.engine.uct.chance import reweigh
from optimistree.engine.uct.jobs import (
    CHANCE_NODE,
    DECISION_NODE,
    TERMINAL_NODE,
    UNKNOWN_NODE,
    Results,
)
from optimistree.engine.uct.settings import RAVE_START, Constants
from optimistree.engine.uct.solver import prove
from optimistree.engine.uct.tree import (
    LEAF,
    PARTIAL,
    ROOT,
    WHOLE,
    Edge,
    Node,
    Tree,
    has_room,
    move_edges,
)

HEADROOM = 8  # a node keeps the edges for this many times its visits
ABSENT = -1


@kernel
def widened(settings: Constants, visits: int) -> float:
    """Progressive widening (Coulom 2007): how many of its actions a node may try."""
    return settings.first_width + settings.widening * math.sqrt(visits)


@kernel
def open_width(settings: Constants, node: Node, visits: int) -> np.uint64:
    return np.uint64(min(node.width, widened(settings, visits)))


@kernel
def needed_width(settings: Constants, visits: int) -> int:
    """Without RAVE only their priors tell untried actions apart, so they are tried in order."""
    allowed = as_int(widened(settings, visits))
    return allowed if settings.rave else min(allowed, visits + 1)


@kernel
def is_outgrown(settings: Constants, node: Node, edge_in: Edge, visits: int) -> bool:
    """The root has all its actions, so that they can be reported."""
    if node.extent != PARTIAL:
        return False
    return bool(edge_in == ROOT or needed_width(settings, visits) > node.width)


@kernel
def expand(tree: Tree, settings: Constants, leaf: Edge, results: Results, row: int) -> None:
    """Hang what a worker described on the edge at which its job ended."""
    if results.leaves[row].kind == UNKNOWN_NODE:
        return
    if settings.solve and results.leaves[row].kind == TERMINAL_NODE:
        tree.exact[leaf] = results.leaves[row].payoff
        return
    visits, width, searched = tree.visits[leaf], results.leaves[row].width, results.edges.shape[1]
    if leaf != ROOT and results.leaves[row].kind == DECISION_NODE:
        width = min(width, max(needed_width(settings, HEADROOM * (visits + 2)), searched))
    if not has_room(tree, width):
        return
    is_new = tree.child[leaf] < 0
    if is_new:
        add_node(tree, settings, leaf, results, row, width)
    node = tree.nodes[tree.child[leaf]]
    if is_outgrown(settings, node, leaf, visits) or node.width < min(searched, width):
        grow(tree, settings, node, results, row, width)
    if searched:
        add_searched(tree, settings, node, results, row)
    if settings.solve and (searched or not is_new):
        prove(tree, leaf)


@kernel
def add_node(
    tree: Tree, settings: Constants, edge_in: Edge, results: Results, row: int, width: int
) -> None:
    used = tree.used[0]
    node = tree.nodes[used.nodes]
    node.first, node.width, node.entry, node.in_flight = used.edges, width, edge_in, 0
    node.kind, node.mover = results.leaves[row].kind, results.leaves[row].mover
    node.value, node.young_below = -np.inf if node.kind == DECISION_NODE else 0.0, False
    node.extent = PARTIAL if width < results.leaves[row].width else WHOLE
    for i in range(width):
        new_edge(tree, settings, np.uint64(node.first) + np.uint64(i), results, row, i)
    tree.child[edge_in] = used.nodes
    used.nodes += 1
    used.edges += width


@routine
def grow(
    tree: Tree, settings: Constants, node: Node, results: Results, row: int, width: int
) -> None:
    """Move a node's edges to the end of the arrays, and add the first actions that it lacks."""
    node.extent = PARTIAL if width < results.leaves[row].width else WHOLE
    if width <= node.width:
        return
    used = tree.used[0]
    move_edges(tree, node, used.edges)
    note_slots(tree, node)
    for i in range(results.leaves[row].width):
        if node.width < width and edge_of(tree, node, results.options[row, i].action) == ABSENT:
            new_edge(tree, settings, np.uint64(node.first + node.width), results, row, i)
            node.width += 1
    used.edges += node.width


@kernel
def new_edge(
    tree: Tree, settings: Constants, edge: np.uint64, results: Results, row: int, i: int
) -> None:
    tree.action[edge], tree.prior[edge] = (
        results.options[row, i].action,
        results.options[row, i].prior,
    )
    tree.child[edge], tree.visits[edge], tree.total[edge] = LEAF, 0, 0
    if settings.rave:
        tree.rave_visits[edge], tree.rave_total[edge] = RAVE_START, RAVE_START / 2
    if results.leaves[row].kind == CHANCE_NODE:
        tree.pending[edge] = 0
    if len(tree.exact):
        tree.exact[edge] = np.nan


@kernel
def note_slots(tree: Tree, node: Node) -> None:
    """Prepare `edge_of`. A worker may list the same actions in another order each time."""
    for slot in range(node.width):
        tree.slot_of[tree.action[node.first + slot]] = slot


@kernel
def edge_of(tree: Tree, node: Node, action: int) -> int:
    slot = tree.slot_of[action]
    edge = as_int(node.first + slot)
    return edge if slot < node.width and tree.action[edge] == action else ABSENT


@routine
def add_searched(tree: Tree, settings: Constants, node: Node, results: Results, row: int) -> None:
    """Add what a search below the node found."""
    note_slots(tree, node)
    for i in range(min(results.leaves[row].width, results.edges.shape[1])):
        edge, found = edge_of(tree, node, results.options[row, i].action), results.edges[row, i]
        if edge == ABSENT:
            continue
        tree.visits[edge] += int(found.visits)
        tree.total[edge] += found.total
        if settings.rave:
            tree.rave_visits[edge] += found.rave_visits
            tree.rave_total[edge] += found.rave_total
        if settings.solve and not np.isnan(found.exact):
            tree.exact[edge] = found.exact
    if node.kind != DECISION_NODE:
        reweigh(tree, node)  # the job's own total brings the change upwards
