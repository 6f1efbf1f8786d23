"""PUCT's tree, in which paths that reach one position share its node.

A node keeps its own evaluation, and its averages are computed afresh from that and its children's.
An edge counts the visits that went along it, which may be fewer than its child has had. See
"Monte-Carlo Graph Search for AlphaZero" (Czech, Korus and Kersting 2021).

Nodes that the root has left behind stay for as long as there is room, and so serve as a cache.
In self-play each game has a root, and all share the nodes below.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, entry, kernel
from optimistree.engine.puct.jobs import MAX_ACTIONS, MAX_DEPTH, NO_KEY, Shape

Node: TypeAlias = Any  # a record of NODE
Edge: TypeAlias = Any  # a record of EDGE

NO_NODE = 0  # a node that has no visits and is never evaluated
DROPPED = AWAITED = -1
MAX_VISITS = 2_000_000_000  # visits are 32-bit
CACHE_LINE = 64  # bytes
NODE = np.dtype(
    [
        # What a descent reads of each child fills one cache line:
        ("first", np.int32),  # its edges lie side by side, the likeliest first
        ("width", np.int32),
        ("tried", np.int32),  # the edges after these have never been chosen
        ("mover", np.int16),
        ("descent", np.uint16),  # the last one that passed through it
        ("visits", np.int32),  # 1 for its evaluation, and those of its edges
        ("pending", np.int32),  # the jobs in flight that go through it or end there
        # While one batch is chosen, the weight of the descents through it that found no job:
        ("collisions", np.float32),
        ("collided", np.int32),  # the number of that batch
        ("refreshed", np.int32),  # the `State.centring` that its utilities are for
        ("proven", np.int32),  # if its value is exact, 1 + the moves to the end; or DROPPED
        ("closed", np.int32),  # how many children were proven or dropped, when it was recomputed
        ("widen_at", np.int32),  # the visits at which to ask for more actions; 0, or AWAITED
        # Over its own evaluation and all those below it:
        ("weight", np.float64),  # their sum
        ("utility", np.float64),  # the mean, for player 0
        ("weight_square", np.float64),  # the sum of their squares
        ("utility_square", np.float64),
        # From its own evaluation:
        ("key", np.uint64),
        ("own_utility", np.float64),
        ("own_weight", np.float32),
        ("pattern", np.uint32),
        ("score", np.float32),
        ("spread", np.float32),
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
        ("nodes", np.int64),  # in use
        ("edges", np.int64),
        ("batches", np.int64),  # asked for so far
        ("centring", np.int64),  # how often the centre was set
        ("centre", np.float64),  # the score that is expected
        ("descents", np.int32),  # the number of the latest, in 16 bits
        ("players", np.int32),  # this and the next two are the shape's
        ("widest", np.int64),
        ("bounds", np.float64, 2),
        ("low", np.float64),  # of the payoffs that were seen
        ("high", np.float64),
        ("middle", np.float64),
        ("factor", np.float64),  # which brings them to a width of 2
    ]
)
ROOT = np.dtype(
    [
        ("node", np.int32),
        ("goal", np.int32),  # the visits at which its search ends; 0 if it is not in use
        ("considered", np.int32),  # under Gumbel's rule, its draws,
        ("asked", np.int32),  # and the visits that they were given
    ]
)
DRAW = np.dtype([("slot", np.int32), ("asked", np.int32), ("score", np.float64)])


class Graph(NamedTuple):
    state: NDArray[Any]  # one record of STATE
    roots: NDArray[Any]  # of ROOT
    draws: NDArray[Any]  # [root, i] of DRAW
    nodes: NDArray[Any]  # of NODE
    own: NDArray[np.float64]  # [node, value] its evaluation
    means: NDArray[np.float64]  # [node, value]
    details: NDArray[np.int8]  # [node, detail] of its evaluation
    edges: NDArray[Any]  # of EDGE
    table: NDArray[np.int32]  # nodes by their keys, with linear probing
    errors: NDArray[np.float64]  # [pattern, 2] the sums of `error` and `error_weight`
    stack: NDArray[np.int32]  # [depth, 2] scratch
    policy: NDArray[np.float64]  # [slot] scratch


def node_bytes(shape: Shape) -> int:
    return NODE.itemsize + 16 * shape.values + shape.details + 4 * (4 + 16)


def new_graph(shape: Shape, nodes: int, edges: int, roots: int, draws: int) -> Graph:
    slots = 2 << (nodes - 1).bit_length()
    graph = Graph(
        np.zeros(1, STATE),
        np.zeros(roots, ROOT),
        np.zeros((roots, draws), DRAW),
        _aligned_nodes(nodes),
        np.zeros((nodes, shape.values)),
        np.zeros((nodes, shape.values)),
        np.zeros((nodes, shape.details), np.int8),
        np.zeros(edges, EDGE),
        np.zeros(slots, np.int32),
        np.zeros((slots, 2)),
        np.zeros((MAX_DEPTH, 2), np.int32),
        np.zeros(MAX_ACTIONS),
    )
    state = graph.state[0]
    state["nodes"], state["players"], state["widest"] = NO_NODE + 1, shape.players, shape.widest
    state["bounds"] = shape.bounds
    known = shape.bounds == Shape().bounds
    state["low"], state["high"], state["factor"] = (-1, 1, 1) if known else (np.inf, -np.inf, 0)
    return graph


def _aligned_nodes(count: int) -> NDArray[Any]:
    room = np.zeros(count * NODE.itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(count, NODE, room.data, -room.ctypes.data % CACHE_LINE)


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
def is_shunned(graph: Graph, child: Node) -> bool:
    """Whether there is nothing to learn below it, or this descent has been there already."""
    return bool(child.proven != 0 or child.descent == graph.state[0].descents)


@kernel
def collisions_at(graph: Graph, node: Node) -> float:
    return float(node.collisions) if node.collided == graph.state[0].batches else 0.0


@kernel
def share_of(edge: Edge, child: Node) -> float:
    """The part of a child's weight that came along this edge."""
    return float(edge.visits / max(child.visits, 1))
