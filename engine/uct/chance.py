"""Chance nodes, by stratified sampling.

A node is worth its outcomes' means, weighted by their listed probabilities and not by their visits.
So a rare outcome counts for exactly its share from its first visit on, and the visits can go where
they teach most. Until each outcome has been tried, the move above keeps a share of its node's
visits, whatever its mean.

An outcome is chosen by no value, so it takes no virtual loss and no RAVE.
"""

import math

from optimistree.engine.kernels.jit import as_int, kernel, routine
from optimistree.engine.uct.jobs import CHANCE_NODE
from optimistree.engine.uct.min_max import view
from optimistree.engine.uct.settings import Constants
from optimistree.engine.uct.tree import Edge, Node, Tree, is_solved

NO_SLOT = -1
LEAST_SHARE = 0.5  # of an even share of its node's visits, for an edge with young outcomes below


@kernel
def is_young(tree: Tree, settings: Constants, edge: Edge) -> bool:
    return bool(tree.visits[edge] <= settings.expand_after and not is_solved(tree, edge))


@routine
def next_outcome(tree: Tree, settings: Constants, node: Node) -> int:
    """The young ones in turn, and then the unproven by the square roots of their probabilities."""
    best, best_claim = 0, 0.0
    for slot in range(as_int(node.width)):
        edge = Edge(node.first + slot)
        if tree.prior[edge] > 0 and not is_solved(tree, edge):
            weight = 1 if is_young(tree, settings, edge) else math.sqrt(tree.prior[edge])
            claim = is_young(tree, settings, edge) + weight / (1 + tree.visits[edge])
            if claim > best_claim:
                best, best_claim = slot, claim
    return best


@kernel
def has_young_outcomes(tree: Tree, settings: Constants, edge: Edge) -> bool:
    """Whether an edge leads, by chance alone, to an outcome that is too young to be expanded."""
    if tree.child[edge] < 0 or is_solved(tree, edge):
        return False
    node = tree.nodes[tree.child[edge]]
    if node.kind != CHANCE_NODE:
        return False
    rarest = as_int(node.first + node.width) - 1
    while tree.prior[rarest] == 0:
        rarest -= 1
    return bool(node.young_below or is_young(tree, settings, Edge(rarest)))


@routine
def neglected_slot(tree: Tree, settings: Constants, node: Node, visits: int) -> int:
    """An edge whose mean may yet be overturned by a rare outcome, and that is due a visit."""
    node.young_below = False
    for slot in range(as_int(node.width)):
        edge = Edge(node.first + slot)
        if has_young_outcomes(tree, settings, edge):
            node.young_below = True
            if tree.visits[edge] < LEAST_SHARE * visits / node.width:
                return slot
    return NO_SLOT


@routine
def note_young_outcomes(tree: Tree, depth: int) -> None:
    """The path ends in a new chance node. Mark the way to it from the last decision."""
    for step in range(depth - 1, -1, -1):
        node = tree.nodes[tree.child[tree.path_edges[step]]]
        node.young_below = True
        if node.kind != CHANCE_NODE:
            return


@routine
def reweigh(tree: Tree, node: Node) -> float:
    """Set the node's total to its visits times its expected value, and return the change."""
    visits, expected, known = 0.0, 0.0, 0.0
    for edge in range(as_int(node.first), as_int(node.first + node.width)):
        finished = tree.visits[edge] - tree.pending[edge]
        if finished > 0:
            mean = view(tree.min_max[0], node.mover, tree.total[edge] / finished, 1.0)
            expected += tree.prior[edge] * (
                tree.exact[edge] if is_solved(tree, Edge(edge)) else mean
            )
            visits, known = visits + finished, known + tree.prior[edge]
    before, node.value = node.value, visits * expected / known if known else 0.0
    return float(node.value - before)
