"""Adding evaluations to the graph, or taking back the jobs that asked for them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, entry, kernel, routine
from optimistree.engine.puct.averages import recompute, set_own_utility
from optimistree.engine.puct.graph import AWAITED, DROPPED, MAX_VISITS, Graph, Node, node_for
from optimistree.engine.puct.jobs import CHANCE, FAILED, Results
from optimistree.engine.puct.payoffs import observe
from optimistree.engine.puct.settings import Settings

Path = NDArray[np.int32]  # of edges
Values = NDArray[np.float64]


class Asked(NamedTuple):
    """What the root remembers of a batch."""

    edges: NDArray[np.int32]  # [job, step]
    depth: NDArray[np.int32]  # [job]
    root: NDArray[np.int32]  # [job] its place among the graph's roots


@kernel
def node_after(graph: Graph, root: int, path: Path, steps: int) -> int:
    return as_int(graph.edges[path[steps - 1]].child if steps else graph.roots[root].node)


@kernel
def add_pending(graph: Graph, root: int, path: Path, change: int) -> None:
    for steps in range(len(path) + 1):
        node = graph.nodes[node_after(graph, root, path, steps)]
        node.pending += change
        if steps == len(path) and node.visits:  # the job is to widen it
            node.widen_at = AWAITED if change > 0 else node.visits


@routine
def add_visit(graph: Graph, settings: Settings, root: int, path: Path) -> None:
    for step in range(len(path) - 1, -1, -1):
        graph.edges[path[step]].visits += 1
        recompute(graph, settings, node_after(graph, root, path, step))


@routine
def set_evaluation(graph: Graph, settings: Settings, number: int, values: Values) -> None:
    for i in range(len(values)):
        graph.own[number, i] = values[i]
    observe(graph, values)
    set_own_utility(graph, settings, number)
    recompute(graph, settings, number)


@kernel
def add_edges(
    graph: Graph, settings: Settings, node: Node, options: NDArray[np.void], endings: Values
) -> None:
    """An action that ends the game gets its node at once, and so needs no job."""
    for i in range(len(options)):
        edge, option = graph.edges[node.first + node.width], options[i]
        edge.key, edge.action, edge.prior = option.key, option.action, option.prior
        node.width += 1
        if len(endings) and not np.isnan(endings[i, 0]):
            edge.child, node.tried = node_for(graph, edge.key), node.width
            child = graph.nodes[edge.child]
            if not (child.visits or child.pending):
                child.own_weight = child.proven = 1
                set_evaluation(graph, settings, as_int(edge.child), endings[i])


@kernel
def describe(graph: Graph, settings: Settings, number: int, results: Results, job: int) -> None:
    """Give a new node all of its result but its values and options, and room for its edges."""
    node, leaf, state = graph.nodes[number], results.leaves[job], graph.state[0]
    node.first, node.mover = state.edges, leaf.mover
    node.own_weight, node.pattern = leaf.weight, leaf.pattern
    node.score, node.spread = leaf.score, leaf.spread
    for i in range(graph.details.shape[1]):
        graph.details[number, i] = results.details[job, i]
    if leaf.width:
        state.edges += max(leaf.width, state.widest)
    elif settings.solve:
        node.proven = DROPPED if leaf.mover == FAILED else 1


@kernel
def plan_widening(graph: Graph, node: Node, mover: int) -> None:
    """A node may have about the square root of its visits in actions (Couëtoux et al. 2011)."""
    if not graph.state[0].widest or mover in (CHANCE, FAILED) or not node.width:
        node.widen_at = 0
    elif node.width >= graph.state[0].widest:
        node.widen_at = MAX_VISITS
    else:
        node.widen_at = max(node.width * node.width, node.visits + 2 * node.width)


@kernel
def share_priors(graph: Graph, node: Node, before: int) -> None:
    """Each action that came later gets an even share."""
    for slot in range(node.width):
        edge = graph.edges[node.first + slot]
        edge.prior = (edge.prior * before if slot < before else 1.0) / node.width


@entry
def tell(graph: Graph, settings: Settings, asked: Asked, results: Results, endings: Values) -> int:
    """Return how many new positions were evaluated."""
    made = end = 0
    for job in range(len(asked.depth)):
        root, path = as_int(asked.root[job]), asked.edges[job, : asked.depth[job]]
        leaf, number = results.leaves[job], node_after(graph, root, path, len(path))
        node, start, end = graph.nodes[number], end, end + leaf.width
        add_pending(graph, root, path, -1)
        if not leaf.weight:
            continue
        before = as_int(node.width)
        if not before:
            describe(graph, settings, number, results, job)
        stop = min(end, start + graph.state[0].widest - before) if before else end
        add_edges(graph, settings, node, results.options[start:stop], endings[start:stop])
        plan_widening(graph, node, leaf.mover)
        if before:
            share_priors(graph, node, before)
            recompute(graph, settings, number)
        else:
            set_evaluation(graph, settings, number, results.values[job])
            add_visit(graph, settings, root, path)
            made += 1
    return made


@entry
def cancel(graph: Graph, asked: Asked) -> None:
    for job in range(len(asked.depth)):
        add_pending(graph, as_int(asked.root[job]), asked.edges[job, : asked.depth[job]], -1)
