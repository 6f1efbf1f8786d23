"""MCTS-Solver (Winands, Björnsson and Saito 2008), for any payoffs and with chance.

A node is proven when one move is proven to give its mover the best possible payoff, or when all
its edges are proven. The search then takes the proof as the value, and looks below it no more.
"""

import numpy as np

from optimistree.engine.jit import kernel, routine
from optimistree.engine.uct.jobs import CHANCE
from optimistree.engine.uct.tree import WHOLE, Node, Tree


@kernel
def proven_value(tree: Tree, node: Node) -> float:
    """Player 0's exact value at a node, or NaN."""
    sign, best, expected = 1.0 - 2 * node.mover, -np.inf, 0.0
    for edge in range(node.first, node.first + node.width):
        exact = tree.exact[edge]
        expected += tree.prior[edge] * exact  # NaN, if any is
        if sign * exact > best:
            best = sign * exact
    if node.kind == CHANCE:
        return expected
    all_proven = node.extent == WHOLE and not np.isnan(expected)
    return float(sign * best) if all_proven or sign * best == 1 - node.mover else np.nan


@routine
def prove_upwards(tree: Tree, depth: int) -> None:
    """The last edge in `tree.trail` is proven; see how far up that settles things."""
    for step in range(depth - 1, -1, -1):
        edge = tree.trail[step]
        tree.exact[edge] = proven_value(tree, tree.nodes[tree.child[edge]])
        if np.isnan(tree.exact[edge]):
            return
