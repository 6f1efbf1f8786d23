"""PUCT's tree, in which paths that reach one position share its node.

A node keeps its own evaluation, and its averages are computed afresh from that and its children's.
An edge counts the visits that went along it, which may be fewer than its child has had. See
"Monte-Carlo Graph Search for AlphaZero" (Czech, Korus and Kersting 2021).

Nodes that the root has left behind stay for as long as there is room, and so serve as a cache.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, entry, kernel
from optimistree.engine.puct.jobs import MAX_DEPTH, NO_KEY, Shape

Node: TypeAlias = Any  # a record of NODE
Edge: TypeAlias = Any  # a record of EDGE

NO_NODE = 0  # a node that has no visits and is never evaluated
NODE = np.dtype(
    [
        ("key", np.uint64),
        ("first", np.int32),  # its edges lie side by side, the likeliest first
        ("width", np.int32),
        ("tried", np.int32),  # the edges after these have never been chosen
        ("mover", np.int32),
        ("visits", np.int32),  # 1 for its evaluation, and those of its edges
        ("pending", np.int32),  # the jobs in flight that go through it or end there
        # While one batch is chosen, the weight of the descents through it that found no job:
        ("collisions", np.float32),
        ("collided", np.int32),  # the number of that batch
        ("refreshed", np.int32),  # the `State.centring` that its utilities are for
        # From its own evaluation:
        ("pattern", np.uint32),
        ("own_weight", np.float32),
        ("own_utility", np.float32),
        ("score", np.float32),
        ("spread", np.float32),
        # Over that and all the evaluations below it:
        ("weight", np.float64),  # their sum
        ("weight_square", np.float64),  # the sum of their squares
        ("utility", np.float64),  # the mean, for player 0
        ("utility_square", np.float64),
        # What it has added to its pattern's errors:
        ("error", np.float64),
        ("error_weight", np.float64),
    ],
    align=True,
)
EDGE = np.dtype(
    [
        ("key", np.uint64),
        ("action", np.int32),
        ("prior", np.float32),
        ("child", np.int32),
        ("visits", np.int32),
        ("weight", np.float64),  # what its child counts for in its node's averages
    ],
    align=True,
)
STATE = np.dtype(
    [
        ("root", np.int64),
        ("nodes", np.int64),  # in use
        ("edges", np.int64),
        ("batches", np.int64),  # asked for so far
        ("centring", np.int64),  # how often the centre was set
        ("centre", np.float64),  # the score that is expected
    ]
)


class Graph(NamedTuple):
    state: NDArray[Any]  # one record of STATE
    nodes: NDArray[Any]  # of NODE
    own: NDArray[np.float32]  # [node, value] its evaluation
    means: NDArray[np.float64]  # [node, value]
    details: NDArray[np.int8]  # [node, detail] of its evaluation
    edges: NDArray[Any]  # of EDGE
    table: NDArray[np.int32]  # nodes by their keys, with linear probing
    errors: NDArray[np.float64]  # [pattern, 2] the sums of `error` and `error_weight`
    stack: NDArray[np.int32]  # [depth, 2] scratch


def node_bytes(shape: Shape) -> int:
    return NODE.itemsize + 12 * shape.values + shape.details + 4 * (4 + 16)


def new_graph(shape: Shape, nodes: int, edges: int) -> Graph:
    slots = 2 << (nodes - 1).bit_length()
    graph = Graph(
        np.zeros(1, STATE),
        np.zeros(nodes, NODE),
        np.zeros((nodes, shape.values), np.float32),
        np.zeros((nodes, shape.values)),
        np.zeros((nodes, shape.details), np.int8),
        np.zeros(edges, EDGE),
        np.zeros(slots, np.int32),
        np.zeros((slots, 2)),
        np.zeros((MAX_DEPTH, 2), np.int32),
    )
    graph.state["nodes"] = NO_NODE + 1
    return graph


@entry
def node_for(graph: Graph, key: np.uint64) -> int:
    """The node that has this key, or else a new one. There must be room for it."""
    mask, state = len(graph.table) - 1, graph.state[0]
    slot = as_int(key) & mask
    while key != NO_KEY and graph.table[slot] != NO_NODE:
        if graph.nodes[graph.table[slot]].key == key:
            return as_int(graph.table[slot])
        slot = (slot + 1) & mask
    if key != NO_KEY:
        graph.table[slot] = state.nodes
    graph.nodes[state.nodes].key = key
    state.nodes += 1
    return as_int(state.nodes - 1)


@kernel
def pattern_slot(graph: Graph, node: Node) -> int:
    return as_int(node.pattern) & (len(graph.errors) - 1)


@kernel
def add_error(graph: Graph, node: Node, error: float, weight: float) -> None:
    graph.errors[pattern_slot(graph, node), 0] += error
    graph.errors[pattern_slot(graph, node), 1] += weight


@kernel
def sign_of(node: Node) -> float:
    """Turns player 0's utility into the mover's."""
    return -1.0 if node.mover == 1 else 1.0


@kernel
def share_of(edge: Edge, child: Node) -> float:
    """The part of a child's weight that came along this edge."""
    return float(edge.visits / max(child.visits, 1))
