"""The tree: one flat array for each statistic of an edge, and a small record for each node.

A node's edges lie side by side, so that choosing among them is one vectorised loop. A node always
comes after its parent. Edge 0 leads into the root, which so needs no special case.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import Dice, new_dice
from optimistree.engine.kernels.jit import entry, kernel, routine
from optimistree.engine.uct.jobs import CHANCE_NODE, MAX_ACTIONS, MAX_DEPTH, Shape
from optimistree.engine.uct.min_max import forget_values, new_min_max
from optimistree.engine.uct.settings import Constants

Node: TypeAlias = Any  # a record of NODE
Steps: TypeAlias = NDArray[Any]  # records of STEP, side by side with `Jobs.path`
Edge = np.uint32

ROOT = Edge(0)
LEAF = -1  # in `Tree.child`: the edge has no node yet
AWAITED = -2  # the same, but a job in flight will bring one

WHOLE, PARTIAL, GROWING = 0, 1, 2  # a node has all its actions, or not, or a job will bring more

NODE = np.dtype(
    [
        # Of a decision, the best value proven for its mover; of chance, the total passed upwards.
        ("value", np.float64),
        ("first", np.uint32),  # its first edge
        ("entry", np.int32),  # the edge that leads to it
        ("in_flight", np.int32),  # the jobs in flight through it
        ("width", np.uint16),
        ("kind", np.uint8),
        ("mover", np.uint8),
        ("extent", np.uint8),  # WHOLE, PARTIAL or GROWING
        ("young_below", np.bool_),  # whether an edge may lead to outcomes that are hardly tried
    ],
    align=True,
)
# What the root remembers of one edge in a job's path.
STEP = np.dtype(
    [
        ("slot", np.uint16),  # its place in its node, which no move in memory changes
        ("virtual_total", np.float64),  # the value that stands in for the job's until that comes
    ],
    align=True,
)
USED = np.dtype([("nodes", np.int64), ("edges", np.int64)])


class Tree(NamedTuple):
    used: NDArray[Any]  # one record of USED
    min_max: NDArray[Any]  # one record of MIN_MAX
    nodes: NDArray[Any]  # records of NODE
    action: NDArray[np.uint16]
    child: NDArray[np.int32]  # a node, LEAF or AWAITED
    prior: NDArray[np.float32]
    visits: NDArray[np.int32]  # counts rollouts in flight too
    total: NDArray[np.float64]  # the sum of values, as the player who chose the edge sees them
    pending: NDArray[np.int32]  # the rollouts in flight; kept for chance nodes alone
    rave_visits: NDArray[np.float32]  # this and the next are empty without RAVE
    rave_total: NDArray[np.float32]
    exact: NDArray[np.float64]  # the proven value for player 0, or NaN; empty unless solving
    path_edges: NDArray[np.uint32]  # scratch: the edges of one path
    credit: NDArray[np.int8]  # scratch: the RAVE credit of one node's edges
    slot_of: NDArray[np.uint16]  # scratch: where each action is among them
    dice: Dice  # for Thompson sampling


def edge_bytes(shape: Shape, settings: Constants) -> int:
    return 22 + 4 * shape.chance + 8 * bool(settings.rave) + 8 * settings.solve


def new_tree(shape: Shape, settings: Constants, memory: int) -> Tree:
    """An empty tree of at most `memory` bytes, whose pages are taken only as it grows."""
    actions = shape.actions
    typical_width = min(max(1, actions // 8), 8)
    node_bytes = NODE.itemsize + typical_width * edge_bytes(shape, settings)
    nodes = min(memory // node_bytes, 2**31 // typical_width - 1)
    edges = nodes * typical_width
    if edges < 8 * actions:
        raise ValueError(f"{memory} bytes are too few for a tree with {actions} actions a node")
    tree = Tree(
        used=np.zeros(1, USED),
        min_max=new_min_max(shape.bounds),
        nodes=np.zeros(nodes, NODE),
        action=np.zeros(edges, np.uint16),
        child=np.zeros(edges, np.int32),
        prior=np.zeros(edges, np.float32),
        visits=np.zeros(edges, np.int32),
        total=np.zeros(edges, np.float64),
        pending=np.zeros(edges * shape.chance, np.int32),
        rave_visits=np.zeros(edges * bool(settings.rave), np.float32),
        rave_total=np.zeros(edges * bool(settings.rave), np.float32),
        exact=np.zeros(edges * settings.solve, np.float64),
        path_edges=np.zeros(MAX_DEPTH + 1, np.uint32),
        credit=np.zeros(actions, np.int8),
        slot_of=np.zeros(MAX_ACTIONS + 1, np.uint16),
        dice=new_dice(),
    )
    empty_tree(tree)
    return tree


def used_part(tree: Tree) -> Tree:
    nodes, edges = tree.used.item(0)
    names = "action", "child", "prior", "visits", "total", "pending", "rave_visits", "rave_total"
    cut = {name: getattr(tree, name)[:edges] for name in (*names, "exact")}
    return tree._replace(nodes=tree.nodes[:nodes], **cut)


@entry
def empty_tree(tree: Tree) -> None:
    tree.used[0].nodes, tree.used[0].edges = 0, 1
    tree.child[ROOT], tree.visits[ROOT], tree.total[ROOT] = LEAF, 0, 0
    tree.exact[:1] = np.nan
    forget_values(tree.min_max[0])


@kernel
def is_solved(tree: Tree, edge: Edge) -> bool:
    return len(tree.exact) > 0 and not np.isnan(tree.exact[edge])


@kernel
def has_room(tree: Tree, width: int) -> bool:
    used = tree.used[0]
    return bool(used.nodes < len(tree.nodes) and used.edges + width <= len(tree.child))


@kernel
def move_edge(tree: Tree, source: int, target: int) -> None:
    tree.action[target], tree.prior[target] = tree.action[source], tree.prior[source]
    tree.visits[target], tree.total[target] = tree.visits[source], tree.total[source]
    if len(tree.rave_visits):
        tree.rave_visits[target] = tree.rave_visits[source]
        tree.rave_total[target] = tree.rave_total[source]
    if len(tree.exact):
        tree.exact[target] = tree.exact[source]
    child, tree.child[source] = tree.child[source], LEAF
    tree.child[target] = child
    if child >= 0:
        tree.nodes[child].entry = target


@routine
def move_edges(tree: Tree, node: Node, first: int) -> None:
    """To a place that is lower in the arrays, or beyond all edges."""
    for slot in range(node.width):
        move_edge(tree, node.first + slot, first + slot)
        if node.kind == CHANCE_NODE:
            tree.pending[first + slot] = tree.pending[node.first + slot]
    node.first = first
