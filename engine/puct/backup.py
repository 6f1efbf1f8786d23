"""Adding evaluations to the graph, or taking back the jobs that asked for them."""

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, entry, kernel, routine
from optimistree.engine.puct.averages import recompute, set_own_utility
from optimistree.engine.puct.graph import Graph
from optimistree.engine.puct.jobs import Results
from optimistree.engine.puct.settings import Settings

Path = NDArray[np.int32]  # of edges


@kernel
def node_after(graph: Graph, path: Path, steps: int) -> int:
    return as_int(graph.edges[path[steps - 1]].child if steps else graph.state[0].root)


@kernel
def add_pending(graph: Graph, path: Path, change: int) -> None:
    for steps in range(len(path) + 1):
        graph.nodes[node_after(graph, path, steps)].pending += change


@routine
def add_visit(graph: Graph, settings: Settings, path: Path) -> None:
    for step in range(len(path) - 1, -1, -1):
        graph.edges[path[step]].visits += 1
        recompute(graph, settings, node_after(graph, path, step))


@kernel
def expand(graph: Graph, number: int, results: Results, job: int, first_option: int) -> None:
    """Give a node its evaluation, and an edge for each option."""
    node, leaf, state = graph.nodes[number], results.leaves[job], graph.state[0]
    node.first, node.width, node.mover = state.edges, leaf.width, leaf.mover
    node.own_weight, node.pattern = leaf.weight, leaf.pattern
    node.score, node.spread = leaf.score, leaf.spread
    for i in range(graph.own.shape[1]):
        graph.own[number, i] = results.values[job, i]
    for i in range(graph.details.shape[1]):
        graph.details[number, i] = results.details[job, i]
    for i in range(leaf.width):
        edge, option = graph.edges[node.first + i], results.options[first_option + i]
        edge.key, edge.action, edge.prior = option.key, option.action, option.prior
    state.edges += leaf.width


@entry
def tell(
    graph: Graph, settings: Settings, edges: Path, depth: NDArray[np.int32], results: Results
) -> int:
    """Return how many of the jobs were evaluated."""
    made = option = 0
    for job in range(len(depth)):
        path = edges[job, : depth[job]]
        add_pending(graph, path, -1)
        if results.leaves[job].weight:
            leaf = node_after(graph, path, len(path))
            expand(graph, leaf, results, job, option)
            set_own_utility(graph, settings, leaf)
            recompute(graph, settings, leaf)
            add_visit(graph, settings, path)
            made += 1
        option += results.leaves[job].width
    return made


@entry
def cancel(graph: Graph, edges: Path, depth: NDArray[np.int32]) -> None:
    for job in range(len(depth)):
        add_pending(graph, edges[job, : depth[job]], -1)
