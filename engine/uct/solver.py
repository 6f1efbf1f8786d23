"""MCTS-Solver (Winands, Björnsson and Saito 2008), for any payoffs and with chance.

A node is proven when one move is proven to give its mover the best possible payoff, or when all
its edges are proven. The search then takes the proof as the value, and looks below it no more. Its
visits go to the unproven moves, and a node is worth at least its best proven one.
"""

import numpy as np

from optimistree.engine.kernels.jit import kernel, routine
from optimistree.engine.uct.jobs import CHANCE_NODE
from optimistree.engine.uct.min_max import view
from optimistree.engine.uct.tree import WHOLE, Edge, Node, Tree, is_solved


@kernel
def proven_mean(tree: Tree, node: Node) -> float:
    """The probabilities are in single precision, so only differences are weighed by them."""
    origin, shift, weight = np.nan, 0.0, 0.0
    for edge in range(node.first, node.first + node.width):
        if tree.prior[edge] > 0:
            origin = origin if weight else tree.exact[edge]
            shift += tree.prior[edge] * (tree.exact[edge] - origin)  # NaN, if any is
            weight += tree.prior[edge]
    return origin + shift / weight


@kernel
def proven_best(tree: Tree, node: Node) -> float:
    min_max, all_proven = tree.min_max[0], node.extent == WHOLE
    for edge in range(node.first, node.first + node.width):
        value = view(min_max, node.mover, tree.exact[edge], 1.0)
        all_proven &= not np.isnan(value)
        if value > node.value:
            node.value = value
    if all_proven or node.value >= min_max.best[node.mover]:
        return view(min_max, node.mover, node.value, 1.0)
    return np.nan


@routine
def prove(tree: Tree, edge: Edge) -> None:
    """Give an edge player 0's exact value, if the edges of its node settle that."""
    node = tree.nodes[tree.child[edge]]
    tree.exact[edge] = (
        proven_mean(tree, node) if node.kind == CHANCE_NODE else proven_best(tree, node)
    )


@routine
def prove_upwards(tree: Tree, depth: int) -> None:
    """The last edge in `tree.path_edges` is proven; see how far up that settles things."""
    for step in range(depth - 1, -1, -1):
        prove(tree, tree.path_edges[step])
        if not is_solved(tree, tree.path_edges[step]):
            return


@kernel
def at_least_proven(tree: Tree, node: Node, edge: Edge, total: float, count: int) -> float:
    """What a visit to an edge is worth to a mover who could take the best proven move instead."""
    min_max = tree.min_max[0]
    if is_solved(tree, edge) or tree.total[edge] < node.value * tree.visits[edge]:
        return float(count * node.value)
    # A chance node below may be correcting earlier visits, of which some never counted here.
    highest = min_max.mirror - min_max.worst[1 - node.mover]
    return float(min(max(total, count * min_max.worst[node.mover]), count * highest))
